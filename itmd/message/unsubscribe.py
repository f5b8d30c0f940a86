"""A message's own way to unsubscribe. itmd shows it, and never calls it."""

from __future__ import annotations

import re
from urllib.parse import unquote

from itmd.message.headers import text_of
from itmd.message.limits import MAX_FIELD_BYTES
from itmd.message.parsed import Message
from itmd.message.verdicts import warnings_of

_LONGEST_LINK = 2000
_BRACKETED = re.compile(r"<([^<>]*)>")  # RFC 2369 §2
# The best first. A name before an @ would disguise the host, and browsers take a backslash for a slash.
_FORMS = (
    re.compile(r"https://[a-z0-9][a-z0-9.-]*(?::\d+)?(?:[/?#][!-~]*)?", re.IGNORECASE | re.ASCII),
    re.compile(r"mailto:(?=[^?@]+(?:@|%40)[^?@]+)[!-~]+", re.IGNORECASE | re.ASCII),
)


def unsubscribe_link(message: Message) -> str:
    """The https link of `List-Unsubscribe`, or else its mailto link. Empty if none is safe to show."""
    value = message.fields.get(b"list-unsubscribe", b"")[:MAX_FIELD_BYTES]
    # Some senders encode the field, against the rules. `text_of` reads that, but cuts a long one short.
    text = text_of(value) if value.startswith(b"=?") else value.decode("latin-1")
    links = [link for link in _BRACKETED.findall(text) if _is_sound(link)]
    best = next((link for form in _FORMS for link in links if form.fullmatch(link)), "")
    return best if best and not warnings_of(message) else ""


def _is_sound(link: str) -> bool:
    """Whether it is short, and hides no control character, by which a mailto link could add header fields."""
    return len(link) <= _LONGEST_LINK and unquote(link).isprintable()

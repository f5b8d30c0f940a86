"""How itmd knows its own mail, and answers to it, from any other."""

from __future__ import annotations

import re

from itmd.message.parsed import Message

_OWN_ID = re.compile(r"<itmd\.([a-z0-9]{20,40})[.@]")
_SUBJECT_TAG = re.compile(r"\[itmd\s+([a-z0-9]{20,40})\]")


def is_own(message: Message) -> bool:
    return bool(_OWN_ID.match(message.message_id))


def token_in(message: Message) -> str | None:
    """The token of the digest that this message claims to answer."""
    matches = [_SUBJECT_TAG.search(message.subject), *map(_OWN_ID.match, reversed(message.references))]
    return next((match[1] for match in matches if match), None)

"""The start of a message, as it is shown beside its subject."""

from __future__ import annotations

import re

from itmd.message.kinds.cues import lexicon_of, tokens_of
from itmd.message.parsed import Message
from itmd.text import shorten

_READ_PER_CHARACTER = 20  # of an excerpt, since quotes and white space don't count
_PREAMBLE_CHARACTERS = 2000
_PREAMBLE_LINES = 3  # that are kept, before the search ends. A logo or a menu may stand above what is left out.
_LONGEST_LINK_LINE = 120
_LINK = re.compile(r"[(<\[]? ?https?://\S+ ?[)>\]]?")
_LINE = re.compile(r"\S.*\n?")
_STOPS = ".!?:。！？ "


def excerpt(message: Message, length: int) -> str:
    """The start of the writer's own words on one line, or of what they quote if there are none."""
    lines = without_preamble(message, _READ_PER_CHARACTER * length).splitlines()
    own_words = ""
    for line in lines:
        if not line.startswith(">") and (more := line.split()):
            own_words += " " + " ".join(more)
            if len(own_words) > length + 1:
                break
    return shorten(own_words[1:] or " ".join(" ".join(lines).split()), length)


def without_preamble(message: Message, length: int) -> str:
    """So much of the text, without a hidden preheader, the subject said again, or a link to view it in a browser."""
    start = len(message.unseen) if message.text.startswith(message.unseen) else 0
    text = message.text[start : start + _PREAMBLE_CHARACTERS + length]
    subject = message.subject.strip(_STOPS).lower()
    may_link = not message.personal or "a" in message.tagged
    kept: list[str] = []
    end, follows_link = 0, False
    for found in _LINE.finditer(text):
        if len(kept) == _PREAMBLE_LINES or found.start() > _PREAMBLE_CHARACTERS:
            break
        words = _LINK.sub("", found[0]).strip() if "://" in found[0] else found[0].strip()
        follows_link = (follows_link and not words) or (may_link and _offers_web_version(words))
        if not follows_link and (rest := _after_subject(found[0], subject)):
            kept.append(text[end : found.start()] + rest)
        end = found.end()
    return ("".join(kept) + text[end:]).lstrip()[:length]


def _offers_web_version(line: str) -> bool:
    return len(line) <= _LONGEST_LINK_LINE and bool(lexicon_of("web_version").sentences(tokens_of(line)))


def _after_subject(line: str, subject: str) -> str:
    """The line without the subject, if that is its whole first sentence."""
    if not subject or line[: len(subject)].lower() != subject:
        return line
    rest = line[len(subject) :]
    if not rest.strip(_STOPS + "\r\n"):
        return ""
    return rest.lstrip(_STOPS) if rest.startswith((". ", "! ", "? ", "。", "！", "？")) else line

"""Values as the templates show them."""

from __future__ import annotations

import re
import time
import zlib
from datetime import date, datetime

from markupsafe import Markup, escape

from itmd.text import counted, local_time, percent, printable, shorten

_PREFIX_WORDS = {
    "domain": "from",
    "people": "among",
    "subject": "the subject",
    "list": "the list",
    "thread": "the thread",
}


def harmless(value: object) -> object:
    """Applied to all output before it is escaped: no text can reverse or hide what follows it."""
    return printable(value) if type(value) is str else value


def lines(text: str) -> Markup:
    """Text that keeps its line breaks and tabs."""
    return escape("".join(part if part in "\n\t" else printable(part) for part in re.split(r"([\n\t])", text)))


def sentence(text: str) -> Markup:
    """One of itmd's own sentences, with its commands shown as code. Other backticks stay as they are."""
    parts = re.split(r"`(itmd [^`]*)`", printable(text))
    return Markup().join(Markup("<code>{}</code>").format(p) if i % 2 else p for i, p in enumerate(parts))


def term(spelling: str) -> Markup:
    prefix, _, value = spelling.partition(":")
    if value:
        return Markup("<small>{}</small> <bdi>{}</bdi>").format(
            _PREFIX_WORDS.get(prefix, prefix), shorten(printable(value), 36)
        )
    return Markup("<bdi>{}</bdi>").format(printable(spelling))


def path(folder: str) -> Markup:
    """A folder's name, which breaks between its levels or words if it has to."""
    return Markup("<bdi>{}</bdi>").format(Markup("<wbr>").join(re.split(r"(?<=[/_.])(?=[^/_.])", printable(folder))))


def when(seconds: float) -> str:
    age, moment = time.time() - seconds, datetime.fromtimestamp(seconds)
    if 0 <= age < 60:
        return "just now"
    if 0 <= age < 3600:
        return f"{age // 60:.0f} min ago"
    if moment.date() == date.today():
        return f"{moment:%H:%M}"
    return f"{moment.day} {moment:%b}" + (f" {moment.year}" if moment.year != date.today().year else "")


def measured(share: float) -> str:
    """A share as a percentage, rounded down so that 100% means every one."""
    return f"{int(share * 100 + 1e-9)}%"


def quoted(subject: str) -> str:
    return f"“{shorten(subject or '(no subject)', 48)}”"


def capitalised(clause: str) -> str:
    return clause[:1].upper() + clause[1:]


FILTERS = {
    "counted": counted,
    "percent": percent,
    "measured": measured,
    "number": "{:,}".format,
    "when": when,
    "exactly": local_time,
    "lines": lines,
    "sentence": sentence,
    "term": term,
    "path": path,
    "quoted": quoted,
    "capitalised": capitalised,
    "checksum": lambda key: f"{zlib.crc32(key.encode()):x}",  # for an id
}

"""Small pieces of wording that every face of itmd shares."""

from __future__ import annotations

import re
from datetime import datetime

DAY = 24 * 3600  # seconds

# Control characters, line separators, lone surrogates, and the marks that reverse the direction of what follows.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line that can't steer a terminal or pose as a second line."""
    return _UNSAFE.sub(" ", text)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """Never 100%: an estimate is not a certainty."""
    return f"{min(share, 0.99):.0%}"


def local_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds).strftime("%Y-%m-%d %H:%M")

"""Bytes to text."""

from __future__ import annotations

import re

_SEVEN_BIT = re.compile(r"utf-?(7|16|32)|2022|hz|ucs|unicode", re.IGNORECASE)  # look like ASCII, but aren't
_MAIL_ONLY = ("utf-7", "iso-2022-kr", "hz-gb-2312")  # browsers refuse these
_SAYS_NOTHING = ("", "us-ascii", "ascii")  # what programs write when they don't know


def decode(data: bytes, charset: str = "") -> str:
    """Read as a browser would, which forgives the usual wrong labels and works out a missing one."""
    if data.isascii() and b"\x1b" not in data and not _SEVEN_BIT.search(charset):
        return data.decode("ascii")
    charset = charset.lower()
    if charset in _MAIL_ONLY:
        return data.decode(charset, "replace").encode(errors="replace").decode()  # UTF-7 can spell lone surrogates

    from w3lib.encoding import html_to_unicode

    return html_to_unicode(None if charset in _SAYS_NOTHING else f"text/plain; charset={charset}", data)[1]

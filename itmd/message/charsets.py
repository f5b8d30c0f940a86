"""Bytes to text."""

from __future__ import annotations

import re

_SEVEN_BIT = re.compile(r"utf-?(7|16|32)|2022|hz|ucs|unicode", re.IGNORECASE)  # look like ASCII, but aren't
_MAIL_ONLY = ("utf-7", "iso-2022-kr", "iso-2022-jp-2", "hz-gb-2312", "cp850", "ibm850")  # browsers refuse these
_SAYS_NOTHING = ("", "us-ascii", "ascii")  # what programs write when they don't know
_JIS = re.compile(r"(cs)?iso[-_]?2022[-_]?jp.*|(cp|windows-|x-windows-)5022\d")  # vendors' names for ISO-2022-JP
_VENDOR_MARKS = re.compile(r"^unicode-1-1-|(?<=^cp)-|-(ms|win)$")
_IDLE_SHIFT = re.compile(rb"\x1b\([BJ](?=\x1b)")  # where two pieces of it were joined; browsers call that an error


def decode(data: bytes, charset: str = "") -> str:
    """Decode text as a browser would, which forgives the usual wrong labels and works out a missing one."""
    if data.isascii() and b"\x1b" not in data and not _SEVEN_BIT.search(charset):
        return data.decode("ascii")
    charset = _VENDOR_MARKS.sub("", charset.lower()).replace("win-", "windows-")
    if charset in _MAIL_ONLY:
        return data.decode(charset, "replace").encode(errors="replace").decode()  # UTF-7 can spell lone surrogates
    if _JIS.fullmatch(charset) or (charset in _SAYS_NOTHING and b"\x1b$B" in data):
        data, charset = _IDLE_SHIFT.sub(b"", data), "iso-2022-jp" if b"\x1b" in data else "sjis"  # often mislabelled

    from w3lib.encoding import html_to_unicode

    return html_to_unicode(None if charset in _SAYS_NOTHING else f"text/plain; charset={charset}", data)[1]


def as_utf8(header: bytes, body_charset: str) -> bytes:
    """The header in UTF-8 (RFC 6532). One that is not is most likely in the charset of the body."""
    if b"\x1b" not in header and header.decode(errors="replace").encode() == header:
        return header
    if header.isascii():
        return decode(header, body_charset if "2022" in body_charset else "").encode()
    return decode(header, "" if _SEVEN_BIT.search(body_charset) or "utf" in body_charset else body_charset).encode()

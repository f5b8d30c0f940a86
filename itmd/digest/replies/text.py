"""A reply's text with its lines kept, and with > before what its HTML shows as quoted."""

from __future__ import annotations

import re

from itmd.message.entity import split_message
from itmd.message.markup import typed_lines
from itmd.message.mime import TextPart, inline_parts

NARROWEST_WRAP = 60  # bytes; clients wrap at 66 to 78 columns (RFC 3676 §4.2)
TOP_LINES = 20

_NUMBERED = re.compile(r"\d\d?(?!\d)")
_SOFT_BREAK = re.compile(r"^(?!-- $)([^>\n].*) \n(?=([^>\n]\S*))", re.MULTILINE)


def text_of(raw: bytes) -> str:
    """The plain part, unless it is empty or has lost its line breaks: then the HTML. Never what is attached."""
    parts = list(inline_parts(split_message(raw)))
    plain = "\n".join(_read_plain(part) for part in parts if part.media_type == b"text/plain")
    html = "\n".join(typed_lines(part.text) for part in parts if part.media_type == b"text/html")
    return html if not plain.strip() or _runs_lines_together(plain, html) else plain


def _read_plain(part: TextPart) -> str:
    if part.parameters.get("format", b"").lower() != b"flowed":
        return part.text
    gap = "" if part.parameters.get("delsp", b"").lower() == b"yes" else " "  # RFC 3676 §4.2

    def unwrap(match: re.Match[str]) -> str:
        """Keyboards leave a space after a word. If the next answer had room on that line, it was not wrapped."""
        has_room = len(f"{match[1]} {match[2]}".encode()) <= NARROWEST_WRAP
        return match[0] if has_room and _NUMBERED.match(match[2]) else match[1] + gap

    return _SOFT_BREAK.sub(unwrap, part.text)


def _runs_lines_together(plain: str, html: str) -> bool:
    """Whether a line at the top of the HTML is only the start of a line in the plain part."""
    lines = {"".join(line.split()) for line in plain.split("\n")}
    typed = ["".join(line.split()) for line in html.split("\n")[:TOP_LINES] if not line.startswith(">")]
    return any(line and line not in lines and any(other.startswith(line) for other in lines) for line in typed)

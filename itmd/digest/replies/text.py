"""A reply's text with its lines kept, and with > before what its HTML shows as quoted."""

from __future__ import annotations

import re
from html.parser import HTMLParser

from itmd.message.entity import split_message
from itmd.message.mime import TextPart, inline_parts

NARROWEST_WRAP = 60  # bytes; clients wrap at 66 to 78 columns (RFC 3676 §4.2)

_INLINE = frozenset("a abbr b bdi bdo big code em font i mark o:p s small span strong sub sup tt u wbr".split())  # noqa: SIM905
_UNSEEN = ("style", "script", "title")
_NUMBERED = re.compile(r"\d\d?(?!\d)")
_SOFT_BREAK = re.compile(r"^(?!-- $)([^>\n].*) \n(?=([^>\n]\S*))", re.MULTILINE)


def text_of(raw: bytes) -> str:
    """The plain part if it holds anything, else the HTML. Never an attachment or an enclosed message."""
    parts = list(inline_parts(split_message(raw)))
    for media_type, read in ((b"text/plain", _read_plain), (b"text/html", _read_html)):
        text = "\n".join(read(part) for part in parts if part.media_type == media_type)
        if text.strip():
            return text
    return ""


def _read_plain(part: TextPart) -> str:
    if part.parameters.get("format", b"").lower() != b"flowed":
        return part.text
    gap = "" if part.parameters.get("delsp", b"").lower() == b"yes" else " "  # RFC 3676 §4.2

    def unwrap(match: re.Match[str]) -> str:
        """Keyboards leave a space after a word. If the next answer had room on that line, it was not wrapped."""
        has_room = len(f"{match[1]} {match[2]}".encode()) <= NARROWEST_WRAP
        return match[0] if has_room and _NUMBERED.match(match[2]) else match[1] + gap

    return _SOFT_BREAK.sub(unwrap, part.text)


def _read_html(part: TextPart) -> str:
    reader = _Lines()
    reader.feed(part.text.replace("<![", "<!-"))  # HTMLParser fails on a marked section that it does not know
    reader.close()
    return "".join(reader.pieces)


class _Lines(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._open = dict.fromkeys(("blockquote", "pre", *_UNSEEN), 0)
        self._next_item: int | None = None
        self._bullet = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        # Editors turn a typed "1." into a list, whose numbers are then no part of the text.
        number = dict(attrs).get("start" if tag == "ol" else "value") or ""
        stated = int(number) if number.isdecimal() and len(number) < 4 else None
        if tag == "ol":
            self._next_item = stated or 1
        elif tag == "li" and self._next_item:
            self._bullet, self._next_item = f"{stated or self._next_item}. ", (stated or self._next_item) + 1
        self._boundary(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        if tag == "ol":
            self._next_item = None
        if tag in ("ol", "li"):
            self._bullet = ""
        self._boundary(tag, -1)

    def handle_data(self, data: str) -> None:
        if not any(self._open[tag] for tag in _UNSEEN):
            if data.strip():
                data, self._bullet = self._bullet + data.lstrip() if self._bullet else data, ""
            self.pieces.append(data.replace("\n", self._new_line() if self._open["pre"] else " "))

    def _boundary(self, tag: str, step: int) -> None:
        if tag in self._open:
            self._open[tag] = max(self._open[tag] + step, 0)
        if tag not in _INLINE:
            self.pieces.append(" " if tag in ("td", "th", "img") else self._new_line())

    def _new_line(self) -> str:
        return "\n> " if self._open["blockquote"] else "\n"

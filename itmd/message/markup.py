"""The text of an HTML page.

Tags are read in one pass and no tree is built: the standard's tree building takes quadratic time and memory on
deeply nested elements, and anyone can send those.
"""

from __future__ import annotations

import re
from html import unescape

TAGGED = ("title", "h1", "h2", "a")

# HTML Living Standard §13.2.5. Each branch also ends at the end of the input, so none is ever tried twice.
_MARKUP = re.compile(
    r"""<(?: !--(?:-?>|.*?(?:--!?>|\Z))
           | (?:script|style|xml)(?=[\s>]).*?(?:</(?:script|style|xml)\s*>|\Z)
           | (/?[a-z][^\s/>]*) [^>=]* (?:=\s*(?:"[^"]*"|'[^']*')?[^>=]*)* >?
           | [!?/][^>]*>? )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE | re.ASCII,
)
_WITHIN_WORDS = "abbr b big code em font i ins mark s small span strike strong sub sup tt u wbr"
_BESIDE_WORDS = "a img td th"
_GAPS = {
    slash + name: gap
    for names, gap in ((_WITHIN_WORDS, ""), (_BESIDE_WORDS, " "))
    for name in names.split()
    for slash in ("", "/")
}
_HEADING_ENDS = frozenset(f"/h{level}" for level in range(1, 7))
_ENDLESS_NUMBER = re.compile(r"&#\d{20,}")  # more than int() may agree to read
_PADDING = re.compile("[\u034f\u200b\ufeff]|(?<!\\w)[\u00ad\u200c]")  # newsletters fill their previews with these


def read_html(page: str) -> tuple[str, dict[str, str]]:
    """All of the text, and the share of it that stands in each of the `TAGGED` elements."""
    first, *rest = _MARKUP.split(_ENDLESS_NUMBER.sub("", page).replace("\n", " "))
    pieces = [first]
    tagged: dict[str, list[str]] = {name: [] for name in TAGGED}
    inside: set[str] = set()
    for tag, text in zip(rest[::2], rest[1::2], strict=True):
        if tag:
            tag = tag.lower()
            text = _GAPS.get(tag, "\n") + text
            if tag in tagged:
                inside.add(tag)
            elif tag in _HEADING_ENDS:  # any of them closes any heading (§13.2.6.4.7)
                inside -= {"h1", "h2"}
            elif tag == "body":
                inside.discard("title")
            elif tag[0] == "/":
                inside.discard(tag[1:])
        pieces.append(text)
        for name in inside:
            tagged[name].append(text)
    return _tidy(pieces), {name: text for name, within in tagged.items() if (text := _tidy(within))}


def _tidy(pieces: list[str]) -> str:
    text = unescape("".join(pieces))
    if not text.isascii():
        text = _PADDING.sub("", text)
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))

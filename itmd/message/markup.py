"""The text of an HTML page.

Tags are read in one pass and no tree is built: the standard's tree building takes quadratic time and memory on
deeply nested elements, and anyone can send those.
"""

from __future__ import annotations

import re
from html import unescape
from itertools import zip_longest

TAGGED = ("title", "h1", "h2", "a")

# HTML Living Standard §13.2.5. Each branch also ends at the end of the input, so none is ever tried twice.
_MARKUP = re.compile(
    r"""<(?: !--(?:-?>|.*?(?:--!?>|\Z))
           | (?:script|style|xml)(?=[\s>]).*?(?:</(?:script|style|xml)\s*>|\Z)
           | (/?[a-z][^\s/>]*) [^>=]* (?:=\s*(?:"[^"]*"|'[^']*')?[^>=]*)* >?
           | [!?/][^>]*>? )""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE | re.ASCII,
)
_WITHIN_WORDS = "abbr b bdi bdo big code em font i ins mark o:p s small span strike strong sub sup tt u wbr"
_BESIDE_WORDS = "a img td th"
_GAPS = {
    slash + name: gap
    for names, gap in ((_WITHIN_WORDS, ""), (_BESIDE_WORDS, " "))
    for name in names.split()
    for slash in ("", "/")
}
_HEADING_ENDS = frozenset(f"/h{level}" for level in range(1, 7))
_ENDLESS_NUMBER = re.compile(r"&#\d{20,}")  # more than int() may agree to read
_LIST_NUMBER = re.compile(r"\b(?:start|value)\s*=\s*[\"']?(\d{1,3})\b", re.IGNORECASE)

# Newsletters fill their previews with invisible characters. A single joiner or direction mark after a letter belongs
# to its word, as in Persian and in emoji.
_NEVER_SEEN = "\u00ad\u034f\u180e\u200b\u2060-\u2064\ufeff"
_INVISIBLE = f"[{_NEVER_SEEN}\u115f\u200c-\u200f\u2800\u3164]"
_PADDING = re.compile(rf"{_INVISIBLE}(?:{_INVISIBLE}+|(?<!\S.)|(?<=[{_NEVER_SEEN}]))")
_SPELLED_PADDING = re.compile(r"(?:&(?:zwnj|zwj|nbsp|shy|#\w{3,5});\s*){6,}")  # left in a plain version of HTML
_PREVIEW = 500  # characters, within which it begins
_LONG_GAP = re.compile(r"[^\S\n]{9,}")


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


def typed_lines(page: str) -> str:
    """The text as its writer would have typed it: with > before quoted lines, and with the numbers of lists."""
    page = _ENDLESS_NUMBER.sub("", page)
    tags = list(_MARKUP.finditer(page))
    pieces = [page[: tags[0].start() if tags else None].replace("\n", " ")]
    depth = dict.fromkeys(("blockquote", "pre", "title"), 0)
    number, bullet = None, ""
    for found, following in zip_longest(tags, tags[1:]):
        tag, text = (found[1] or "").lower(), page[found.end() : following.start() if following else None]
        if (name := tag.removeprefix("/")) in depth:
            depth[name] = max(depth[name] + (1 if tag == name else -1), 0)
        if tag == "ol" or (tag == "li" and number):  # editors turn a typed "1." into a list
            stated = _LIST_NUMBER.search(found[0])
            number = int(stated[1]) if stated else number if tag == "li" else 1
        if tag == "li" and number:
            bullet, number = f"{number}. ", number + 1
        elif tag in ("/li", "/ol"):
            bullet, number = "", number if tag == "/li" else None
        new_line = "\n> " if depth["blockquote"] else "\n"
        pieces.append(_GAPS.get(tag, new_line) if tag else "")
        if text.strip():
            text, bullet = bullet + text, ""
        if not depth["title"]:
            pieces.append(text.replace("\n", new_line if depth["pre"] else " "))
    return _tidy(pieces)


def without_padding(text: str) -> str:
    """Plain text without the invisible characters that would fill its excerpt."""
    if "&" in (top := text[:_PREVIEW]) and ("&zwnj;" in top or "&#847;" in top):
        text = _SPELLED_PADDING.sub(" ", text)
    if text.isascii():
        return text
    text, removed = _PADDING.subn("", text)
    return _LONG_GAP.sub(" ", text) if removed else text


def _tidy(pieces: list[str]) -> str:
    text = unescape("".join(pieces))
    if not text.isascii():
        text = _PADDING.sub("", text)
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))

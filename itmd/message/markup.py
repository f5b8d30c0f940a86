"""The text of an HTML page.

The page is only tokenised and no tree is built: the standard's tree building takes quadratic time and memory on
deeply nested elements, and anyone can send those.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from turbohtml import Token

TAGGED = ("title", "h1", "h2", "a")

_HIDDEN = ("script", "style", "xml")
_NESTING = ("blockquote", "pre")
_TRACKED = frozenset([*TAGGED, *_HIDDEN, *_NESTING])
_HEADINGS = frozenset(f"h{level}" for level in range(1, 7))
_WITHIN_WORDS = "abbr b bdi bdo big code em font i ins mark o:p s small span strike strong sub sup tt u wbr"
_GAPS = dict.fromkeys([*_WITHIN_WORDS.split(), *_HIDDEN], "") | dict.fromkeys(["a", "img", "td", "th"], " ")
# Within these, the standard takes tags for text (HTML Living Standard §13.2.6.2), so one <title/> would turn all of a
# page's markup into words. A dash after the name makes them ordinary elements.
_RAW_TEXT = re.compile(r"</?(?:title|textarea|iframe|no(?:script|frames|embed)|xmp|plaintext)\b", re.IGNORECASE)
_HIDING = frozenset(["div", "span", "p", "table", "tr", "td"])
_HIDING_STYLE = re.compile(r"display: ?none|visibility: ?hidden|(?:max-height|opacity): ?0(?![.\d])", re.IGNORECASE)
_LIST_NUMBER = re.compile(r"\d{1,3}")

# Newsletters fill their previews with invisible characters. A single joiner or direction mark after a letter belongs
# to its word, as in Persian and in emoji.
_NEVER_SEEN = "\u00ad\u034f\u180e\u200b\u2060-\u2064\ufeff"
_INVISIBLE = f"[{_NEVER_SEEN}\u115f\u200c-\u200f\u2800\u3164]"
_PADDING = re.compile(rf"{_INVISIBLE}(?:{_INVISIBLE}+|(?<!\S.)|(?<=[{_NEVER_SEEN}]))")
_SPELLED_PADDING = re.compile(r"(?:&(?:zwnj|zwj|nbsp|shy|#\w{3,5});\s*){6,}")  # left in a plain version of HTML
_PREVIEW = 500  # characters, within which it begins
_LONG_GAP = re.compile(r"[^\S\n]{9,}")


class Page(NamedTuple):
    text: str
    tagged: dict[str, str]  # the share of the text that stands in each of the `TAGGED` elements
    unseen: str = ""  # the start of the text that no reader sees: the title, and a preheader for the list of messages


class _Start:
    """Follows a page up to the first text that shows."""

    def __init__(self) -> None:
        from turbohtml import TokenType

        self._start_tag = TokenType.START_TAG
        self._hiding, self._depth = "", 0  # the tag that hides what comes, and how many of its name are open

    def shows(self, token: Token, text: str, inside: Collection[str]) -> bool:
        if not (tag := token.tag):
            return not (self._depth or "title" in inside or text.isspace()) and bool(_tidy([text]))
        is_start = token.type is self._start_tag
        if self._depth:
            self._depth += (tag == self._hiding) * (1 if is_start else -1)
        elif is_start and tag in _HIDING and _HIDING_STYLE.search(token.attr("style") or ""):
            self._hiding, self._depth = tag, 1
        return False


def read_html(page: str) -> Page:
    """All of the text, whether it shows or not."""
    pieces: list[str] = []
    start, unseen = _Start(), None
    tagged: dict[str, list[str]] = {name: [] for name in TAGGED}
    for token, text, inside in _walk(page.replace("\r", " ").replace("\n", " ")):
        if unseen is None and start.shows(token, text, inside):
            unseen = _tidy(pieces)
        pieces.append(text)
        for name in inside:
            if name in tagged:
                tagged[name].append(text)
    shares = {name: text for name, within in tagged.items() if (text := _tidy(within))}
    return Page(_tidy(pieces), shares, unseen or "")


def typed_lines(page: str) -> str:
    """The text as its writer would have typed it: with > before quoted lines, and with the numbers of lists."""
    from turbohtml import TokenType

    pieces, number, bullet = [], 0, ""  # editors turn a typed "1." into a list
    for token, text, inside in _walk(page):
        is_start = token.type is TokenType.START_TAG
        if token.tag == "ol":
            number, bullet = _number_in(token.attr("start"), 1) if is_start else 0, ""
        elif token.tag == "li" and is_start and number:
            number = _number_in(token.attr("value"), number)
            number, bullet = number + 1, f"{number}. "
        elif token.tag == "li":
            bullet = ""
        elif not token.tag:
            text = text if "pre" in inside else text.replace("\n", " ")
            if text.strip():
                text, bullet = bullet + text, ""
        if "title" not in inside:
            pieces.append(text.replace("\n", "\n> ") if "blockquote" in inside else text)
    return _tidy(pieces)


def _number_in(attribute: str | None, default: int) -> int:
    return int(attribute) if attribute and _LIST_NUMBER.fullmatch(attribute) else default


def _walk(page: str) -> Iterator[tuple[Token, str, Collection[str]]]:
    """Each tag and run of text that a reader sees: its token, the gap or text that it gives, and what it stands in."""
    from turbohtml import TokenType, tokenize  # slow to import, and much mail has no HTML

    inside: dict[str, int] = {}  # how deep, for each of the `_TRACKED` that is open
    for token in tokenize(_RAW_TEXT.sub(lambda tag: tag[0] + "-", page)):
        if tag := token.tag:
            tag = tag.removesuffix("-")
            if token.type is TokenType.START_TAG:
                _open(tag, inside)
            elif inside:
                _close(tag, inside)
            text = _GAPS.get(tag, "\n")
        elif token.type is TokenType.TEXT and token.data:
            text = token.data
        else:
            continue
        if not inside or inside.keys().isdisjoint(_HIDDEN):
            yield token, text, inside


def _open(tag: str, inside: dict[str, int]) -> None:
    if tag in _TRACKED:
        inside[tag] = inside.get(tag, 0) + 1 if tag in _NESTING else 1
    elif tag == "body":
        inside.pop("title", None)


def _close(tag: str, inside: dict[str, int]) -> None:
    for name in ("h1", "h2") if tag in _HEADINGS else (tag,):  # any heading's end closes any heading (§13.2.6.4.7)
        if (depth := inside.pop(name, 0)) > 1:
            inside[name] = depth - 1


def without_padding(text: str) -> str:
    """Plain text without the invisible characters that would fill its excerpt."""
    if "&" in (top := text[:_PREVIEW]) and ("&zwnj;" in top or "&#847;" in top):
        text = _SPELLED_PADDING.sub(" ", text)
    if text.isascii():
        return text
    text, removed = _PADDING.subn("", text)
    return _LONG_GAP.sub(" ", text) if removed else text


def _tidy(pieces: list[str]) -> str:
    text = "".join(pieces)
    if not text.isascii():
        text = _PADDING.sub("", text)
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))

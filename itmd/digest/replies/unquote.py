"""Gets the text of a reply, and tells what the user typed from what their client quoted.

Clients mark quotes in many ways or not at all, and wrap them anew, which can bring a stranger's words to the start of
a line. But itmd knows what it wrote. Lines whose letters and digits, run together, stand in that text are an *echo*,
however they are wrapped. Within an unmarked quote, other lines are the user's only if the echoes join up without a gap:
a line that the client has garbled, and that is therefore no echo, always leaves one.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, pairwise

from itmd.message.entity import split_message
from itmd.message.markup import typed_lines
from itmd.message.mime import TextPart, inline_parts

MAX_CHARACTERS = 100_000
MAX_LINES = 3000
LEAST_ECHO = 20  # letters and digits; less than that, the user may have typed too
CERTAIN_ECHO = 60
NARROWEST_WRAP = 60  # bytes; clients wrap at 66 to 78 columns (RFC 3676 §4.2)
TOP_LINES = 20

_NUMBERED = re.compile(r"\d\d?(?!\d)")
_SOFT_BREAK = re.compile(r"^(?!-- $)([^>\n].*) \n(?=([^>\n]\S*))", re.MULTILINE)
_MARK = re.compile(r"\s*(?:[>|]|[^\W\d]{1,12}>)")
_LINK = re.compile(r"<mailto:[^<>]{0,400}>|\[mailto:[^\[\]]{0,400}\]|\(mailto:[^()]{0,400}\)")
_WORD = re.compile(r"[^\W_]+")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ufffc]")
_HEADING = re.compile(r"[\s*]*\d\d?\.\*? ")
_SIGNATURE = re.compile(r"\s*(--|—|–)\s*")
_INTRODUCTION = re.compile(
    r"""  ^\W*[^\W\d][\w -]{0,20}\W{0,2}:.*(@|\bitmd\b)     # From: itmd, in any language
        | ^\W*[-_]{3,}\s*[^\W\d_].*[-_]{3,}\W*$             # ----- Original Message -----
        | ^\W*itmd\b                                        # how each of itmd's letters begins
        | \b(19|20)\d\d\b.*\b\d\d?[:.]\d\d\b                # a date with its time
        | (@|\bitmd\b|\bwrote\b).*[:<]\s*$ | <\S+@\S+>""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass
class Passage:
    """The user's own lines, from one quote to the next."""

    is_below_question: bool
    lines: list[str] = field(default_factory=list)


@dataclass
class Words:
    passages: list[Passage]
    doubtful: list[str] = field(default_factory=list)  # within a quote, yet no echo


@dataclass(frozen=True)
class _Echo:
    start: int  # in what itmd wrote
    end: int


def text_of(raw: bytes) -> str:
    """A reply's text: its plain part, or its HTML if that part is empty or has lost its line breaks."""
    parts = list(inline_parts(split_message(raw)))
    plain = "\n".join(_read_plain(part) for part in parts if part.media_type == b"text/plain")
    html = "\n".join(typed_lines(part.text) for part in parts if part.media_type == b"text/html")
    return html if not plain.strip() or _runs_lines_together(plain, html) else plain


def _read_plain(part: TextPart) -> str:
    if part.parameters.get("format", b"").lower() != b"flowed":
        return part.text
    gap = "" if part.parameters.get("delsp", b"").lower() == b"yes" else " "  # RFC 3676 §4.2

    def unwrap(match: re.Match[str]) -> str:
        """Join two lines, unless the second is an answer that had room on the first: keyboards add spaces too."""
        has_room = len(f"{match[1]} {match[2]}".encode()) <= NARROWEST_WRAP
        return match[0] if has_room and _NUMBERED.match(match[2]) else match[1] + gap

    return _SOFT_BREAK.sub(unwrap, part.text)


def _runs_lines_together(plain: str, html: str) -> bool:
    """Whether a line at the top of the HTML is only the start of a line in the plain part."""
    lines = {"".join(line.split()) for line in plain.split("\n")}
    typed = ["".join(line.split()) for line in html.split("\n")[:TOP_LINES] if not line.startswith(">")]
    return any(line and line not in lines and any(other.startswith(line) for other in lines) for line in typed)


def own_words(reply: str, written: Sequence[str]) -> Words:
    """What the user wrote in a reply, without the quotes. `written` holds each text that it may quote."""
    lines = _tidy(reply[:MAX_CHARACTERS]).split("\n")[:MAX_LINES]
    source = _Source(written)
    echoes = _find_echoes(lines, source)
    lacks_marks = any(
        echo and _WORD.search(line) and not _MARK.match(line) for line, echo in zip(lines, echoes, strict=True)
    )
    is_seamless = all(one.end == other.start for one, other in pairwise(dict.fromkeys(filter(None, echoes))))
    words, last = Words([Passage(is_below_question=False)]), None
    is_introduced = is_unmarked = in_signature = has_heading = False
    for index, (line, echo) in enumerate(zip(lines, echoes, strict=True)):
        if (mark := _MARK.match(line)) or echo:
            is_unmarked = lacks_marks
            last, is_introduced, in_signature = echo or last, False, False
            unmarked = line[mark.end() :].lstrip("> ") if mark else line
            has_heading = has_heading or bool(_HEADING.match(unmarked))
            words.passages.append(Passage(has_heading and not (last and last.end in source.text_ends)))
            if not echo:
                words.doubtful.append(unmarked)
        elif _SIGNATURE.fullmatch(line) or in_signature:
            in_signature = True
        elif _INTRODUCTION.search(line[:300]):
            is_introduced = True
            words.doubtful.append(line.strip())
        elif line.strip():
            is_inserted = last is not None and (is_seamless or not any(echoes[index:]))
            is_own = not is_introduced and (is_inserted or not is_unmarked)
            (words.passages[-1].lines if is_own else words.doubtful).append(line.strip())
    return words


def _tidy(text: str) -> str:
    return _LINK.sub("", _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)))


def _words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


class _Source:
    """What itmd wrote, as one string of letters and digits."""

    def __init__(self, written: Sequence[str]) -> None:
        lines = [line.strip() for text in written for line in _tidy(text).split("\n")]
        words = [_words_of(line) for line in lines]
        self.text = "".join(chain(*words))
        self.word_ends = set(accumulate(map(len, chain(*words))))
        self.text_ends = set(accumulate(len("".join(_words_of(_tidy(text)))) for text in written))
        self._line_ends = {0, *accumulate(len("".join(line)) for line in words)}
        # A heading or a snippet, whose frame gives it away however short it is.
        self.framed_lines = {line for line in lines if re.fullmatch(r'\d+\. .*[:·].*|".*"', line)}

    def find(self, run: str, position: int) -> int:
        found = self.text.find(run, position)
        return found if found >= 0 else self.text.find(run)

    def has_whole_line(self, start: int, end: int) -> bool:
        return sum(start <= offset <= end for offset in self._line_ends) > 1


def _find_echoes(lines: Sequence[str], source: _Source) -> list[_Echo | None]:
    """For each line, the run of echoed lines that it is part of."""
    marks = [_MARK.match(line) for line in lines]
    pieces = ["".join(_words_of(line[mark.end() if mark else 0 :])) for line, mark in zip(lines, marks, strict=True)]
    echoes: list[_Echo | None] = [None] * len(lines)
    first = position = 0
    in_unmarked_quote = False
    while first < len(lines):
        run, last = _longest_run(pieces, first, source)
        start = source.find(run, position)
        # "1 a", typed just above the question "1. Anna: ...", is not the start of that.
        if last > first and len(pieces[last]) <= 3 and start + len(run) not in source.word_ends:
            run, last = run.removesuffix(pieces[last]), last - 1
        end, is_marked = start + len(run), any(marks[first : last + 1])
        # A part of one line may be an answer after all: "1 Some Long Name" also stands in "Travel 1, Some Long Name 2".
        is_certain = is_marked or len(run) >= CERTAIN_ECHO or source.has_whole_line(start, end)
        is_in_order = in_unmarked_quote and start >= position and position not in source.text_ends
        is_framed = bool(run) and lines[first].strip() in source.framed_lines
        if is_framed or (len(run) >= LEAST_ECHO and (is_certain or is_in_order)):
            echoes[first : last + 1] = [_Echo(start, end)] * (last + 1 - first)
            first, position, in_unmarked_quote = last, end, in_unmarked_quote or not is_marked
        first += 1
    return echoes


def _longest_run(pieces: Sequence[str], first: int, source: _Source) -> tuple[str, int]:
    """The lines from `first` on that stand in the source, run together, and the last of them."""
    run, last = "", first
    for index in range(first, len(pieces) if pieces[first] else 0):
        if pieces[index]:
            if run + pieces[index] not in source.text:
                break
            run, last = run + pieces[index], index
    return run, last

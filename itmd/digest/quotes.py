"""Tells what the user typed from what their client quoted.

Clients mark quotes in many ways or not at all, and wrap them anew, which can bring a stranger's words to the start of
a line. But itmd knows what it wrote. Lines whose letters and digits, run together, stand in that text are an *echo*,
however they are wrapped. Within an unmarked quote, another line is the user's only if the echo goes on after it exactly
where it broke off: a line that the client has garbled leaves a gap.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

MAX_CHARACTERS = 100_000
MAX_LINES = 3000
LEAST_ECHO = 20  # letters and digits; less than that, the user may have typed too

_MARK = re.compile(r"\s*(?:[>|]|[^\W\d]{1,12}>)")
_LINK = re.compile(r"<mailto:[^<>]{0,400}>|\[mailto:[^\[\]]{0,400}\]|\(mailto:[^()]{0,400}\)")
_WORD = re.compile(r"[^\W_]+")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ufffc]")
_SIGNATURE = re.compile(r"\s*(--|—|–)\s*")
_INTRODUCTION = re.compile(
    r"""  ^\W*[^\W\d][\w -]{0,20}\W{0,2}:.*(@|\bitmd\b)     # From: itmd, in any language
        | ^\W*[-_]{3,}\s*[^\W\d_].*[-_]{3,}\W*$             # ----- Original Message -----
        | ^\W*itmd\s(filed|could)\b                         # how each of itmd's letters begins
        | \b(19|20)\d\d\b.*\b\d\d?[:.]\d\d\b                # a date with its time
        | (@|\bitmd\b|\bwrote\b).*[:<]\s*$ | <\S+@\S+>""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass
class Words:
    own: list[str] = field(default_factory=list)
    doubtful: list[str] = field(default_factory=list)  # within a quote, yet no echo


@dataclass(frozen=True)
class _Echo:
    start: int  # in what itmd wrote
    end: int


def own_words(reply: str, written: Sequence[str]) -> Words:
    """`written` holds each text that the reply may quote."""
    lines = _tidy(reply[:MAX_CHARACTERS]).split("\n")[:MAX_LINES]
    echoes = _find_echoes(lines, [_tidy(text) for text in written])
    lacks_marks = any(
        echo and _WORD.search(line) and not _MARK.match(line) for line, echo in zip(lines, echoes, strict=True)
    )
    words, last = Words(), None
    is_introduced = is_unmarked = in_signature = False
    for index, (line, echo) in enumerate(zip(lines, echoes, strict=True)):
        if _MARK.match(line) or echo:
            is_unmarked = lacks_marks
            last, is_introduced, in_signature = echo or last, False, False
        elif _SIGNATURE.fullmatch(line) or in_signature:
            in_signature = True
        elif _INTRODUCTION.search(line[:300]):
            is_introduced = True
        elif line.strip():
            after = next(filter(None, echoes[index:]), None)
            is_inserted = last is not None and (after is None or after.start == last.end)
            is_own = not is_introduced and (is_inserted or not is_unmarked)
            (words.own if is_own else words.doubtful).append(line.strip())
    return words


def _tidy(text: str) -> str:
    return _LINK.sub("", _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)))


def _words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _find_echoes(lines: Sequence[str], written: Sequence[str]) -> list[_Echo | None]:
    """For each line, the run of echoed lines that it is part of."""
    words = [word for text in written for word in [*_words_of(text), "\n"]]
    source, word_ends = "".join(words), set(accumulate(map(len, words)))
    headings = {line.strip() for text in written for line in text.split("\n") if re.match(r"\d+\. .*[:·]", line)}
    pieces = ["".join(_words_of(line[mark.end() :] if (mark := _MARK.match(line)) else line)) for line in lines]
    echoes: list[_Echo | None] = [None] * len(lines)
    first = position = 0
    while first < len(lines):
        run, last = "", first
        for index in range(first, len(lines) if pieces[first] else 0):
            if pieces[index]:
                if run + pieces[index] not in source:
                    break
                run, last = run + pieces[index], index
        start = source.find(run, position) if run in source[position:] else source.find(run)
        # "1 a", typed just above the question "1. Anna: ...", is not the start of that.
        if last > first and len(pieces[last]) <= 3 and start + len(run) not in word_ends:
            run, last = run.removesuffix(pieces[last]), last - 1
        if len(run) >= LEAST_ECHO or lines[first].strip() in headings:
            position = start + len(run)
            echoes[first : last + 1] = [_Echo(start, position)] * (last + 1 - first)
            first = last
        first += 1
    return echoes

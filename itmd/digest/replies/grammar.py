"""Answers as people type them: `1 a`, `2: travel`, `3-5 keep`, `1 new Taxes/2027, 2 skip`, `ok`, `sort`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from itmd.sorting.asking.choices import is_complete

MAX_LINE = 500

_NUMBER = r"#?(\d\d?)(?!\d)"
_FIRST = re.compile(
    rf"(?:[-*•]\s+|[(\"“„']|(?:q|question|no\.|nr\.?|and|but|except(?: for)?)\s*)?{_NUMBER}", re.IGNORECASE
)
_NEXT = re.compile(rf"\s*(?:([-‐–—−ー~〜]|\.\.|to\b)|[,、&+]|and\b)\s*{_NUMBER}", re.IGNORECASE)
_GAP = re.compile(r"(?:[\s.:)=、。,–—→-]|(?<=[-=])>)*")
_NUMBER_AHEAD = r"(?=#?\d\d?(?!\d))"
_WORD_AHEAD = r"(?=(?:ok(?:ay)?|sort)(?:\W*$|\s*[,;]| and ))"
_COMMA = re.compile(rf"\s*[,;、]\s*(?:{_NUMBER_AHEAD}|{_WORD_AHEAD})", re.IGNORECASE)
_SPACE = re.compile(rf"(?:\s+(?:and|/|&)\s+|\s+|(?<=[a-z])){_NUMBER_AHEAD}|\s+and\s+{_WORD_AHEAD}", re.IGNORECASE)
_FOR_ALL = re.compile(
    r"(?:and\s+)?[\"“„']?(?:(?:all )?(?:ok(?:ay)?|o\.k)|(sort)(?: it| them| all)?)\b[\s.,;!。\"”“']*", re.IGNORECASE
)
_COURTESY = re.compile(
    r"(?<=\S)(?:[\s.,;!]+(?:thanks|thank you|thx|please|sent from my .*)|\s*[👍🙂😊🙏][🏻-🏿]?)+[\s.!]*$", re.IGNORECASE
)


@dataclass(frozen=True)
class Statement:
    numbers: tuple[int, ...]  # none for "ok" and "sort", which are about the whole digest
    choice: str


OK = Statement((), "ok")
SORT = Statement((), "sort")


def without_courtesy(text: str) -> str:
    """Without the thanks, the smiley or the phone's signature at its end."""
    return _COURTESY.sub("", text)


def statements_in(line: str, is_folder: Callable[[str], bool]) -> Iterator[Statement]:
    """The answers in a line; none in prose. Names can hold digits and commas, so `is_folder` says where one ends."""
    rest = line.strip() if len(line) <= MAX_LINE else ""
    while rest:
        if word := _FOR_ALL.fullmatch(without_courtesy(rest)):
            yield SORT if word[1] else OK
            return
        if word := _FOR_ALL.match(rest):
            rest = rest[word.end() :]
            # "Sort 40 messages" and "sort 2 only" are not the word alone, so an answer must follow.
            following = list(statements_in(rest, is_folder))
            if word[1] and following and not _is_whole(following[0], word[0], is_folder):
                return
            yield from [SORT if word[1] else OK, *following] if following else []
            return
        numbers, rest = _take_numbers(rest, is_folder)
        if not numbers:
            return
        choice, rest = _take_choice(rest, is_folder)
        yield Statement(numbers, choice)


def _is_whole(statement: Statement, before: str, is_folder: Callable[[str], bool]) -> bool:
    return not statement.numbers or before.rstrip().endswith((",", ";")) or is_complete(statement.choice, is_folder)


def _take_numbers(text: str, is_folder: Callable[[str], bool]) -> tuple[tuple[int, ...], str]:
    match = _FIRST.match(text)
    if match is None:
        return (), text
    numbers, rest = [int(match[1])], text[match.end() :]
    while (more := _NEXT.match(rest)) and not is_folder(_after_gap(rest)):
        number = int(more[2])
        if more[1] and number <= numbers[-1]:
            break
        numbers += range(numbers[-1] + 1, number + 1) if more[1] else [number]
        rest = rest[more.end() :]
    return tuple(dict.fromkeys(numbers)), _after_gap(rest)


def _after_gap(text: str) -> str:
    gap = _GAP.match(text)
    return text[gap.end() :] if gap else text


def _take_choice(text: str, is_folder: Callable[[str], bool]) -> tuple[str, str]:
    """The longest choice that is complete, else what stands before the next comma and answer."""

    def cuts_at(pattern: re.Pattern[str]) -> list[tuple[str, str]]:
        cuts = ((text[: cut.start()], text[cut.end() :]) for cut in pattern.finditer(text, 1))
        return [(choice, rest) for choice, rest in cuts if _take_numbers(rest, is_folder)[1]]

    at_commas = cuts_at(_COMMA)
    cuts = [(text, ""), (without_courtesy(text), ""), *at_commas, *cuts_at(_SPACE)]
    complete = [cut for cut in cuts if is_complete(cut[0], is_folder)]
    return max(complete, key=lambda cut: len(cut[0]), default=None) or next(iter(at_commas), (text, ""))

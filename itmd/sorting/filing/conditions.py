"""What a rule asks of a message: conditions on its fields, each with patterns of which one must match.

Addresses and lists take shell patterns. Subjects and headers are full of `[` and `?`, so there only `*` is special.
Nothing backtracks over a star, so a match takes at most the pattern's length times the value's.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, partial
from operator import methodcaller

from itmd.config.schema import RuleSettings, values_of
from itmd.kinds import Kind
from itmd.store.messages import Summary
from itmd.text import shorten

Test = Callable[[str], bool]

HEADER = "header "  # the field of a header is this and its name in lower case
VALUES_NAMED = 3
ADDRESS_FIELDS = ("sender", "list", "to")
_ANYTHING = "\0"  # stands for a `*` when a pattern is compared with another; no header holds it
_FIELD_WORDS = {"sender": "from", "list": "from the list", "to": "to", "subject": "with the subject"}
KIND_WORDS = {
    Kind.CODE: "a code or a sign-in link",
    Kind.SECURITY: "a security alert",
    Kind.PROBLEM: "a problem that needs you",
    Kind.ACTION: "something that can't wait",
    Kind.INVITATION: "an invitation",
    Kind.PERSONAL: "personal mail",
    Kind.RECEIPT: "a receipt",
    Kind.SHIPPING: "a shipping notice",
    Kind.BOOKING: "a booking",
    Kind.NOTIFICATION: "a notification",
    Kind.NEWSLETTER: "a newsletter",
    Kind.PROMOTION: "an advert",
    Kind.LIST: "a post to a list",
    Kind.OTHER: "no kind in particular",
}


class Fields(dict[str, Sequence[str]]):
    """A message's values for each field, in the form in which they are compared. Each is worked out when first used."""

    def __init__(self, message: Summary) -> None:
        self.message = message

    def __missing__(self, field: str) -> Sequence[str]:
        self[field] = values = [value for value in self._values(field) if value]
        return values

    def _values(self, field: str) -> Iterable[str]:
        message = self.message
        match field:
            case "sender":
                return [message.sender]
            case "list":
                return [message.list_id]
            case "stream" | "firm":
                return [getattr(message, field)]
            case "to":
                return message.recipients
            case "kind":
                return [message.kind]
            case "subject":  # a long one is kept whole among the tested headers
                return map(_fold, message.tested.get("subject") or [message.subject])
        return map(_fold, message.tested.get(field.removeprefix(HEADER), ()))


@dataclass(frozen=True)
class Condition:
    field: str  # sender, list, to, subject, kind, or a header
    patterns: tuple[str, ...]
    is_literal: bool = False  # taken from a message, so nothing in it is a wildcard

    @cached_property
    def accepts(self) -> Test:
        """Tests one value of the field."""
        tests: list[Test] = [
            *_star_tests(self._starred),
            *(partial(fnmatchcase, pat=each) for each in self._shell_patterns),
        ]
        return tests[0] if len(tests) == 1 else lambda value: any(test(value) for test in tests)

    def covers(self, other: Condition) -> bool:
        """Whether this holds wherever `other` does. In doubt, no."""
        if self.field != other.field:
            return False
        # A `?` or a `[…]` takes one character, so it can't stand in for a wildcard.
        if self._shell_patterns and any(_ANYTHING in value for value in other._general_values):
            return set(other.patterns) <= set(self.patterns)
        return all(map(self.accepts, other._general_values))

    @cached_property
    def _starred(self) -> list[list[str]]:
        """The patterns whose only wildcards are stars, each as the text before, between and after them."""
        if self.is_literal or self.field == "kind":
            return [[pattern] for pattern in self.patterns]
        if self.field in ADDRESS_FIELDS:
            return [each.split("*") for each in self._addresses if each not in self._shell_patterns]
        return list(map(_pieces, self.patterns))

    @cached_property
    def _shell_patterns(self) -> frozenset[str]:
        """The patterns for addresses and lists that hold a `?` or a `[…]`."""
        is_shell = self.field in ADDRESS_FIELDS and not self.is_literal
        return frozenset(each for each in self._addresses if is_shell and ("?" in each or "[" in each))

    @property
    def _addresses(self) -> Sequence[str]:
        """The patterns, with a bare domain written out as every address in it."""
        if self.field == "list":
            return self.patterns
        return [each if "@" in each[1:] else f"*@{each.lstrip('@')}" for each in self.patterns]

    @cached_property
    def _general_values(self) -> list[str]:
        """Its patterns as sample values for `covers`. Each wildcard becomes a character that only a star matches."""
        others = (re.sub(r"\[.*\]|[*?]", _ANYTHING, pattern) for pattern in self._shell_patterns)
        return [*map(_ANYTHING.join, self._starred), *others]

    def __str__(self) -> str:
        """What follows "mail", as in "from ada@example.org"."""
        values = [shorten(pattern, 80) for pattern in self.patterns]
        if self.field == "kind":
            return f"that looks like {' or '.join(KIND_WORDS[Kind(value)] for value in values)}"
        if self.field not in ADDRESS_FIELDS:
            values = [f'"{value}"' for value in values]
        if len(values) > VALUES_NAMED + 1:
            values[VALUES_NAMED:] = [f"{len(values) - VALUES_NAMED} more"]
        words = _FIELD_WORDS.get(self.field) or f"with the header {self.field.removeprefix(HEADER).title()}:"
        return f"{words} {' or '.join(values)}"


def conditions_of(rule: RuleSettings) -> tuple[Condition, ...]:
    found = [Condition(field, tuple(map(_bare, values_of(getattr(rule, field))))) for field in ADDRESS_FIELDS]
    found.append(Condition("subject", values_of(rule.subject)))
    found += (Condition(HEADER + name.lower(), values_of(value)) for name, value in rule.header.items())
    found.append(Condition("kind", values_of(rule.kind)))
    return tuple(condition for condition in found if condition.patterns)


def literal_text(text: str) -> str:
    """The pattern for a subject or header that matches just this text."""
    return re.sub(r"[*\\]", r"\\\g<0>", text)


def literal_address(address: str) -> str:
    return re.sub(r"[*?[]", r"[\g<0>]", address)


def _bare(typed: str) -> str:
    """The address or id alone, since people paste a whole header: `Python users <python-list.python.org>`."""
    return typed.rpartition("<")[2].strip("> ").lower()


def _fold(text: str) -> str:
    """The same for any letter case, composed or decomposed accents, and wide or narrow letters."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def _pieces(pattern: str) -> list[str]:
    pieces = [""]
    for escaped, character in re.findall(r"\\([*\\])|(.)", " ".join(pattern.split())):
        if character == "*":
            pieces.append("")
        else:
            pieces[-1] += escaped or character
    return list(map(_fold, pieces))


def _star_tests(patterns: Sequence[Sequence[str]]) -> Iterator[Test]:
    """Tests of which a value must pass one. For speed, all whole values share a test, and so do all endings."""
    exact, endings = set(), []
    for pieces in patterns:
        match pieces:
            case [whole]:
                exact.add(whole)
            case ["", ending]:
                endings.append(ending)
            case ["", part, ""]:
                yield methodcaller("__contains__", part)
            case _:
                yield partial(_has_in_order, pieces)
    if exact:
        yield exact.__contains__
    if endings:
        yield methodcaller("endswith", tuple(endings))


def _has_in_order(pieces: Sequence[str], value: str) -> bool:
    first, *middle, last = pieces
    start, end = len(first), len(value) - len(last)
    if start > end or not value.startswith(first) or not value.endswith(last):
        return False
    for piece in middle:
        if (found := value.find(piece, start, end)) < 0:
            return False
        start = found + len(piece)
    return True

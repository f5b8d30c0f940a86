"""What a rule asks of a message: conditions on its fields, each with patterns of which one must match.

Addresses and lists take shell patterns. Subjects and headers are full of `[` and `?`, so there only `*` is special.
`fnmatch` never backtracks over a star, so a match takes at most the pattern's length times the value's.
"""

from __future__ import annotations

import fnmatch
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from itmd.config.schema import RuleSettings, values_of
from itmd.kinds import Kind
from itmd.message.headers import addresses_of, sender_of
from itmd.store.messages import Summary
from itmd.text import shorten

HEADER = "header "  # the field of a header is this and its name in lower case
VALUES_NAMED = 3
ADDRESS_FIELDS = ("sender", "list", "to")
_ADDRESS_HEADERS = ("from", "sender", "reply-to", "to", "cc", "bcc", "resent-from", "resent-to")
_WILDCARD = re.compile(r"[*?[]")
_ANYTHING = "\0"  # stands for a `*` when a pattern is compared with another; no header holds it
_FIELD_WORDS = {"sender": "from", "list": "from the list", "to": "to", "subject": "with the subject"}
_KIND_WORDS = {
    Kind.CODE: "a code or a sign-in link",
    Kind.SECURITY: "a security alert",
    Kind.PROBLEM: "word of a problem",
    Kind.INVITATION: "an invitation",
    Kind.PERSONAL: "personal mail",
    Kind.RECEIPT: "a receipt",
    Kind.SHIPPING: "a shipping notice",
    Kind.BOOKING: "a booking",
    Kind.NOTIFICATION: "a notification",
    Kind.NEWSLETTER: "a newsletter",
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
        message, name = self.message, field.removeprefix(HEADER)
        match field:
            case "sender":
                return [message.sender]
            case "list":
                return [message.list_id]
            case "to":
                return message.recipients
            case "kind":
                return [message.kind]
            case "subject":  # a long one is kept whole among the tested headers
                return map(_fold, message.tested.get("subject") or [message.subject])
        values = list(message.tested.get(name, ()))
        if name in _ADDRESS_HEADERS:
            for raw in [value.encode() for value in values]:
                values += *addresses_of(raw), sender_of(raw)[1]
        return map(_fold, values)


@dataclass(frozen=True)
class Condition:
    field: str  # sender, list, to, subject, kind, or a header
    patterns: tuple[str, ...]
    is_literal: bool = False  # taken from a message, so nothing in it is a wildcard

    @cached_property
    def accepts(self) -> Callable[[str], object]:
        """Tests one value of the field."""
        if self.is_literal or self.field == "kind":
            return frozenset(self.patterns).__contains__
        if self.field in ADDRESS_FIELDS:
            return _shell_matcher(self._shell_patterns)
        return _text_matcher(self.patterns)

    @property
    def _shell_patterns(self) -> tuple[str, ...]:
        """A domain stands for every address in it."""
        if self.field == "list":
            return self.patterns
        return tuple(each if "@" in each[1:] else f"*@{each.lstrip('@')}" for each in self.patterns)

    def covers(self, other: Condition) -> bool:
        """Whether this holds wherever `other` does. In doubt, no."""
        return self.field == other.field and all(map(self._covers, other._general_values))

    @cached_property
    def _general_values(self) -> Sequence[str]:
        """Its patterns as values that only a pattern at least as wide can match."""
        if self.is_literal or self.field == "kind":
            return self.patterns
        if self.field in ADDRESS_FIELDS:
            return [pattern.replace("*", _ANYTHING) for pattern in self._shell_patterns]
        return [_ANYTHING.join(_pieces(pattern)) for pattern in self.patterns]

    def _covers(self, value: str) -> bool:
        if self.is_literal or self.field not in ADDRESS_FIELDS or not re.search(f"[?[{_ANYTHING}]", value):
            return bool(self.accepts(value))
        # A `?` or a `[…]` takes one character, so it can't stand in for a wildcard.
        starred = tuple(pattern for pattern in self._shell_patterns if not re.search(r"[][?]", pattern))
        is_same = value.replace(_ANYTHING, "*") in self._shell_patterns
        return is_same or bool(_shell_matcher(starred)(re.sub(r"\[.*\]", _ANYTHING, value)))

    def __str__(self) -> str:
        """What follows "mail", as in "from ada@example.org"."""
        values = [shorten(pattern, 80) for pattern in self.patterns]
        if self.field == "kind":
            return f"that looks like {' or '.join(_KIND_WORDS[Kind(value)] for value in values)}"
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
    return _WILDCARD.sub(r"[\g<0>]", address)


def _bare(typed: str) -> str:
    """People paste a whole header: `Python users <python-list.python.org>`."""
    return typed.rpartition("<")[2].strip("> ").lower()


def _fold(text: str) -> str:
    """The same for any letter case, composed or decomposed accents, and wide or narrow letters."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def _pieces(pattern: str) -> list[str]:
    """The text before, between and after its stars."""
    pieces = [""]
    for escaped, character in re.findall(r"\\([*\\])|(.)", " ".join(pattern.split())):
        if character == "*":
            pieces.append("")
        else:
            pieces[-1] += escaped or character
    return list(map(_fold, pieces))


# Rules are built anew for each batch of mail, and compiling is the slow part.
@lru_cache(maxsize=4096)
def _shell_matcher(patterns: tuple[str, ...]) -> Callable[[str], object]:
    exact = frozenset(pattern for pattern in patterns if not _WILDCARD.search(pattern))
    wild = [fnmatch.translate(pattern) for pattern in patterns if pattern not in exact]
    if not wild:
        return exact.__contains__
    match = re.compile("|".join(wild)).match
    return (lambda value: value in exact or match(value)) if exact else match


@lru_cache(maxsize=4096)
def _text_matcher(patterns: tuple[str, ...]) -> Callable[[str], object]:
    # The same engine, with `[` and `?` made plain.
    return _shell_matcher(tuple("*".join(map(literal_address, _pieces(pattern))) for pattern in patterns))

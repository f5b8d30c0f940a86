"""Tells when a question about one message would feel like a question about another."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from itmd.model.data import Reader
from itmd.terms import Field

SAME_TEXT = 0.7  # of the words of two messages, the share that both have
SIMILAR_TEXT = 0.5

# Also a reference such as 7f06c or INV204, but no word with a digit in it, such as python3.
_NUMBER = re.compile(r"(?<![A-Za-z\d])[A-Za-f]*\d[A-Za-f\d]*(?![A-Za-z\d])")


def form_of(subject: str, start: str) -> str:
    """A message's subject and the start of its text, without the numbers. In a short notice they are most terms."""
    return _NUMBER.sub("0", f"{subject}\n{start}") if start or _NUMBER.search(subject) else ""


class Phrasing(NamedTuple):
    """A message's terms, without their weights, by which a rare order number would outweigh all that is the same."""

    text: frozenset[int]
    subject: frozenset[int]
    whole_subject: frozenset[int]
    sender: frozenset[int]
    form: str  # empty if it is not known

    @classmethod
    def of(cls, message: int, read: Reader, form: Callable[[int], str]) -> Phrasing:
        terms = read(np.array([message])).terms
        fields = Field.BODY, Field.SUBJECT, Field.WHOLE_SUBJECT, Field.SENDER
        text, subject, whole, sender = (frozenset(terms["key"][terms["field"] == field].tolist()) for field in fields)
        return cls(text, subject, whole, sender, form(message))

    def is_twin_of(self, other: Phrasing) -> bool:
        """One form letter, with another number or name filled in."""
        if self._has_form_of(other):
            return True
        is_headed_alike = self.sender == other.sender and (
            self.subject == other.subject or self._has_subject_like(other)
        )
        return is_headed_alike and self._overlap(other) >= SIMILAR_TEXT

    def resembles(self, other: Phrasing) -> bool:
        """Whether it is a twin, of one thread, or much the same in its text or, from one sender, in its subject."""
        if self.whole_subject & other.whole_subject or self._has_form_of(other):
            return True
        if self.sender and self.sender == other.sender:
            return self._has_subject_like(other) or self._overlap(other) >= SIMILAR_TEXT
        return self._overlap(other) >= SAME_TEXT

    def _has_form_of(self, other: Phrasing) -> bool:
        return bool(self.form) and self.form == other.form

    def _has_subject_like(self, other: Phrasing) -> bool:
        shared = len(self.subject & other.subject)
        longest = max(len(self.subject), len(other.subject))
        return shared >= max(1, longest - 1 - longest // 5)

    def _overlap(self, other: Phrasing) -> float:
        shared = len(self.text & other.text)
        return shared / max(1, len(self.text) + len(other.text) - shared)

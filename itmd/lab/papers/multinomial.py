"""Multinomial Naive Bayes on raw word counts, as in Balog (2004), section 2.4.1."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from itmd.model.data import Floats


@dataclass(frozen=True)
class Multinomial:
    word_counts: Floats  # words by folders
    message_counts: Floats  # by folder

    @classmethod
    def train(cls, documents: sparse.csr_array, memberships: Floats) -> Multinomial:
        """Learn from messages by words and messages by folders. A membership may be a fraction, as in EM."""
        return cls(documents.T @ memberships, memberships.sum(axis=0))

    def __add__(self, other: Multinomial) -> Multinomial:
        """The model of both sets of messages."""
        return Multinomial(self.word_counts + other.word_counts, self.message_counts + other.message_counts)

    def log_prior(self) -> Floats:
        with np.errstate(divide="ignore"):  # a folder without messages is impossible
            return np.asarray(np.log(self.message_counts / self.message_counts.sum()))

    def word_probabilities(self) -> Floats:
        """P(word | folder) as words by folders (equation 2.6)."""
        return np.asarray((self.word_counts + 1) / (self.word_counts.sum(axis=0) + len(self.word_counts)))

    def scores(self, documents: sparse.csr_array) -> Floats:
        """log P(folder, message) as messages by folders (equation 2.16)."""
        return np.asarray(documents @ np.log(self.word_probabilities()) + self.log_prior())

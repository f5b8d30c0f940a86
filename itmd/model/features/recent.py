"""The labels that are kept message by message: the latest, and a few of every folder."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from itmd.model.data import NO_IDS, Basis, Ids, Labels, Mask
from itmd.model.features.vectors import NO_VECTORS, Vectors

MAX_STRONG = 3000  # ridge regression is cubic in this
MAX_LEFT = 1500
RESERVED = 1000  # of the strong places, shared out among the folders, so that quiet ones are not forgotten
CORRECTION_AGE = 100  # a correction is fresh news, however old its message is


@dataclass(frozen=True)
class RecentExamples:
    labels: Labels
    age: Ids  # how many strong labels came after each
    vectors: Vectors

    @property
    def strong(self) -> RecentExamples:
        """The examples but for mail that was merely left in the inbox."""
        return self._strong_part or self

    @cached_property
    def _strong_part(self) -> RecentExamples | None:
        """The strong examples, or None if all are: caching `self` would keep every outdated model in memory."""
        is_strong = self.labels.basis != Basis.LEFT
        return None if is_strong.all() else self.take(is_strong)

    def take(self, rows: Ids | Mask | slice) -> RecentExamples:
        return RecentExamples(self.labels.take(rows), self.age[rows], self.vectors.take(rows))


NO_EXAMPLES = RecentExamples(Labels(NO_IDS, NO_IDS, NO_IDS, np.empty(0)), NO_IDS, NO_VECTORS)


def ages(labels: Labels, corrected: Ids) -> Ids:
    """For each label, how many strong ones came after it. Those of `corrected` messages count as recent."""
    strong = labels.basis != Basis.LEFT
    age: Ids = strong.sum() - np.cumsum(strong)
    return np.where(np.isin(labels.message, corrected) & strong, np.minimum(age, CORRECTION_AGE), age)


def choose(labels: Labels, age: Ids, size: int = MAX_STRONG) -> Ids:
    """The rows of `labels` that are kept as examples, in their order."""
    left = np.flatnonzero(labels.basis == Basis.LEFT)
    strong = np.flatnonzero(labels.basis != Basis.LEFT)
    strong = strong[np.lexsort((age[strong], labels.folder[strong]))]
    folder_starts = np.searchsorted(labels.folder[strong], labels.folder[strong])
    place_in_folder = np.arange(len(strong)) - folder_starts
    priority = age[strong].copy()
    priority[np.lexsort((priority, place_in_folder))[: min(RESERVED, size // 3)]] = -1
    return np.sort(np.concatenate([strong[np.argsort(priority, kind="stable")[:size]], left[-MAX_LEFT:]]))

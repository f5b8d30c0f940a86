"""The labels that are kept message by message: the latest, and a few of every folder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from itmd.model.data import NO_IDS, Basis, Ids, Labels, Mask
from itmd.model.features.vectors import NO_VECTORS, Vectors, find, stack

MAX_FIRM = 3000  # ridge regression is cubic in this
MAX_LEFT = 1500
RESERVED = 1000  # of the strong places, shared out among the folders, so that quiet ones are not forgotten
CORRECTION_AGE = 100  # a correction is fresh news, however old its message is


@dataclass(frozen=True)
class RecentExamples:
    labels: Labels
    age: Ids  # how many strong labels came after each
    vectors: Vectors

    @property
    def strong(self) -> Mask:
        return np.asarray(self.labels.basis != Basis.LEFT)

    def take(self, rows: Ids | Mask | slice) -> RecentExamples:
        return RecentExamples(self.labels.take(rows), self.age[rows], self.vectors.take(rows))

    def moved_to(self, labels: Labels, age: Ids, fetch: Callable[[Ids], Vectors]) -> RecentExamples:
        """The window of these labels. Only the vectors that this one lacks are fetched."""
        missing = np.setdiff1d(labels.message, self.labels.message)
        held = np.concatenate([self.labels.message, missing])
        order = np.argsort(held)
        rows = order[find(labels.message, held[order])[0]]
        return RecentExamples(labels, age, stack([self.vectors, fetch(missing)]).take(rows).compact())


NO_WINDOW = RecentExamples(Labels(NO_IDS, NO_IDS, NO_IDS, np.empty(0)), NO_IDS, NO_VECTORS)


def ages(labels: Labels, corrected: Ids) -> Ids:
    strong = labels.basis != Basis.LEFT
    age: Ids = strong.sum() - np.cumsum(strong)
    return np.where(np.isin(labels.message, corrected) & strong, np.minimum(age, CORRECTION_AGE), age)


def choose(labels: Labels, age: Ids, size: int = MAX_FIRM) -> Ids:
    """The rows of `labels` that belong in the window, in their order."""
    left = np.flatnonzero(labels.basis == Basis.LEFT)
    strong = np.flatnonzero(labels.basis != Basis.LEFT)
    strong = strong[np.lexsort((age[strong], labels.folder[strong]))]
    folder_starts = np.searchsorted(labels.folder[strong], labels.folder[strong])
    place_in_folder = np.arange(len(strong)) - folder_starts
    priority = age[strong].copy()
    priority[np.lexsort((priority, place_in_folder))[: min(RESERVED, size // 3)]] = -1
    return np.sort(np.concatenate([strong[np.argsort(priority, kind="stable")[:size]], left[-MAX_LEFT:]]))

"""The lessons that are kept message by message: the latest, and a few of every folder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from itmd.model.data import NO_IDS, Basis, Ids, Lessons, Mask
from itmd.model.features.vectors import NO_VECTORS, Vectors, find, stack

MAX_FIRM = 3000  # ridge regression is cubic in this
MAX_LEFT = 1500
RESERVED = 1000  # of the firm places, shared out among the folders, so that quiet ones are not forgotten
CORRECTION_AGE = 100  # a correction is fresh news, however old its message is


@dataclass(frozen=True)
class Window:
    lessons: Lessons
    age: Ids  # how many firm lessons came after each
    vectors: Vectors

    @property
    def firm(self) -> Mask:
        return np.asarray(self.lessons.basis != Basis.LEFT)

    def take(self, rows: Ids | Mask | slice) -> Window:
        return Window(self.lessons.take(rows), self.age[rows], self.vectors.take(rows))

    def moved_to(self, lessons: Lessons, age: Ids, fetch: Callable[[Ids], Vectors]) -> Window:
        """The window of these lessons. Only the vectors that this one lacks are fetched."""
        missing = np.setdiff1d(lessons.message, self.lessons.message)
        held = np.concatenate([self.lessons.message, missing])
        order = np.argsort(held)
        rows = order[find(lessons.message, held[order])[0]]
        return Window(lessons, age, stack([self.vectors, fetch(missing)]).take(rows).compact())


NO_WINDOW = Window(Lessons(NO_IDS, NO_IDS, NO_IDS, np.empty(0)), NO_IDS, NO_VECTORS)


def ages(lessons: Lessons, corrected: Ids) -> Ids:
    firm = lessons.basis != Basis.LEFT
    age: Ids = firm.sum() - np.cumsum(firm)
    return np.where(np.isin(lessons.message, corrected) & firm, np.minimum(age, CORRECTION_AGE), age)


def choose(lessons: Lessons, age: Ids, size: int = MAX_FIRM) -> Ids:
    """The rows of `lessons` that belong in the window, in their order."""
    left = np.flatnonzero(lessons.basis == Basis.LEFT)
    firm = np.flatnonzero(lessons.basis != Basis.LEFT)
    firm = firm[np.lexsort((age[firm], lessons.folder[firm]))]
    folder_starts = np.searchsorted(lessons.folder[firm], lessons.folder[firm])
    place_in_folder = np.arange(len(firm)) - folder_starts
    priority = age[firm].copy()
    priority[np.lexsort((priority, place_in_folder))[: min(RESERVED, size // 3)]] = -1
    return np.sort(np.concatenate([firm[np.argsort(priority, kind="stable")[:size]], left[-MAX_LEFT:]]))

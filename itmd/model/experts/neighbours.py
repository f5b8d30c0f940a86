"""Compares messages with the lessons of the window, one by one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.model.data import Ids, Singles
from itmd.model.experts.naive_bayes import Tally
from itmd.model.features.recent import Window
from itmd.model.features.similarity import Index, nearest
from itmd.model.features.vectors import Block, Vectors, block_of

NEIGHBOURS = 10


@dataclass(frozen=True)
class Neighbours:
    """For each message, its nearest lessons, nearest first. A cosine of 0 pads the rows."""

    pair: Ids  # as `Lessons.pairs`
    folder: Ids
    cosine: Singles


class Neighbourhood:
    def __init__(self, window: Window) -> None:
        self._lessons, self._index = window.lessons, Index(window.vectors)

    def compare(
        self, vectors: Vectors, ids: Ids | None, coefficients: Singles | None = None
    ) -> tuple[Neighbours, Singles | None]:
        """The neighbours, and the ridge scores, which come from the same products. No message is its own neighbour."""
        scores = []
        near = np.zeros((len(vectors), NEIGHBOURS), np.int64)
        closeness = np.zeros(near.shape, np.float32)
        if not len(self._lessons):
            return Neighbours(near, near, closeness), None
        for rows, products in self._index.products(vectors):
            if coefficients is not None:
                scores.append(products @ coefficients)
            if ids is not None:
                products[ids[rows, None] == self._lessons.message] = 0
            products /= self._index.lengths
            near[rows], closeness[rows] = nearest(products, NEIGHBOURS)
        cosine = closeness / vectors.lengths()[:, None]
        neighbours = Neighbours(self._lessons.pairs()[near], self._lessons.folder[near], cosine)
        return neighbours, np.vstack(scores) if scores else None


class Precedents:
    """Where the lessons went that have a feature of one block: the same list, say."""

    def __init__(self, window: Window, block: Block, folders: Ids) -> None:
        self._features = window.vectors.features[block_of(window.vectors.features) == block]
        tally = Tally.of(Vectors(self._features, window.vectors.over(self._features).sign()), window.lessons.folder)
        self._counts = (tally.spread(folders) @ tally.sums.matrix).T.tocsr()

    def count(self, vectors: Vectors) -> Singles:
        """Messages by folders."""
        return np.asarray((vectors.over(self._features).sign() @ self._counts).toarray())

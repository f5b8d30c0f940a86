"""Compares messages with the labels of the window, one by one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.model.data import Ids, Singles
from itmd.model.experts.naive_bayes import ClassCounts
from itmd.model.features.recent import RecentExamples
from itmd.model.features.similarity import Index, nearest
from itmd.model.features.vectors import Block, Vectors, block_of

NEIGHBOURS = 10


@dataclass(frozen=True)
class Neighbours:
    """For each message, its nearest labels, nearest first. A cosine of 0 pads the rows."""

    pair: Ids  # as `Labels.pairs`
    folder: Ids
    cosine: Singles


class Neighbourhood:
    def __init__(self, window: RecentExamples) -> None:
        self._labels, self._index = window.labels, Index(window.vectors)

    def compare(
        self, vectors: Vectors, ids: Ids | None, coefficients: Singles | None = None
    ) -> tuple[Neighbours, Singles | None]:
        """The neighbours, and the ridge scores, which come from the same products. No message is its own neighbour."""
        scores = []
        near = np.zeros((len(vectors), NEIGHBOURS), np.int64)
        closeness = np.zeros(near.shape, np.float32)
        if not len(self._labels):
            return Neighbours(near, near, closeness), None
        for rows, products in self._index.products(vectors):
            if coefficients is not None:
                scores.append(products @ coefficients)
            if ids is not None:
                products[ids[rows, None] == self._labels.message] = 0
            products /= self._index.lengths
            near[rows], closeness[rows] = nearest(products, NEIGHBOURS)
        cosine = closeness / vectors.lengths()[:, None]
        neighbours = Neighbours(self._labels.pairs()[near], self._labels.folder[near], cosine)
        return neighbours, np.vstack(scores) if scores else None


class Precedents:
    """Where the labels went that have a feature of one block: the same list, say."""

    def __init__(self, window: RecentExamples, block: Block, folders: Ids) -> None:
        self._features = window.vectors.features[block_of(window.vectors.features) == block]
        tally = ClassCounts.of(
            Vectors(self._features, window.vectors.over(self._features).sign()), window.labels.folder
        )
        self._counts = (tally.spread(folders) @ tally.sums.matrix).T.tocsr()

    def count(self, vectors: Vectors) -> Singles:
        """Messages by folders."""
        return np.asarray((vectors.over(self._features).sign() @ self._counts).toarray())

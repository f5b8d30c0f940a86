"""Dot products of many messages with many others."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from itmd.model.data import Ids, Singles
from itmd.model.features.tfidf import chunks
from itmd.model.features.vectors import Vectors

COMMON_SHARE = 0.03  # from here on a feature is quicker in a dense product than in a sparse one
MAX_COMMON = 450
MAX_DENSE_CELLS = 2_100_000  # common features times messages
BLOCK_CELLS = 150_000  # products of two messages that are in memory at once,
MAX_SPELLED_OUT = 300_000  # and products of two features


class Index:
    """Messages, arranged to be compared with."""

    def __init__(self, vectors: Vectors) -> None:
        usage = vectors.usage()
        most = min(MAX_COMMON, 1 + MAX_DENSE_CELLS // max(1, len(vectors)))
        least = max(COMMON_SHARE * len(vectors), np.sort(usage)[:-most].max(initial=0))
        common, rare = vectors.columns(usage > least), vectors.columns((usage <= least) & (usage > 0))
        self._common, self._dense = common.features, common.matrix.T.toarray("C")
        self._rare, self._sparse = rare.features, rare.matrix.T.tocsr()
        self._usage, self.lengths = np.diff(self._sparse.indptr), vectors.lengths()

    def products(self, vectors: Vectors, cells: int = BLOCK_CELLS) -> Iterator[tuple[slice, Singles]]:
        """The dot products of `vectors` with all messages of the index, a few rows at a time."""
        common, rare = vectors.over(self._common), vectors.over(self._rare)
        for rows in chunks(len(vectors), max(1, cells // max(1, len(self.lengths)))):
            block = common[rows] @ self._dense
            self._add_rare_products(rare[rows], block)
            yield rows, block

    def _add_rare_products(self, rare: sparse.csr_array, block: Singles) -> None:
        """Spell out each feature's products and add them up, in half the time of a sparse product."""
        sizes = self._usage[rare.indices]
        if sizes.sum() > MAX_SPELLED_OUT and len(block) > 1:
            for half in chunks(len(block), (len(block) + 1) // 2):
                self._add_rare_products(rare[half], block[half])
        else:
            users = self._sparse[rare.indices]
            users.data *= np.repeat(rare.data, sizes)
            row_starts = np.repeat(np.arange(len(block)) * block.shape[1], np.diff(users.indptr[rare.indptr]))
            np.add.at(block.reshape(-1), np.add(row_starts, users.indices, out=row_starts), users.data)


def nearest(similarities: Singles, count: int) -> tuple[Ids, Singles]:
    """Each row's highest columns and their values, highest first. Takes them out of `similarities`.

    With too few columns the values are padded with 0. For a small `count` this is quicker than a partition.
    """
    columns = np.zeros((len(similarities), count), np.int64)
    values = np.zeros(columns.shape, np.float32)
    rows = np.arange(len(similarities))
    for place in range(min(count, similarities.shape[1])):
        best = columns[:, place] = similarities.argmax(axis=1)
        values[:, place] = similarities[rows, best]
        similarities[rows, best] = -np.inf
    return columns, np.maximum(values, 0)

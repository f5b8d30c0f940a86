"""From raw term counts to weighted vectors: blocks of log-scaled tf-idf, each normalised on its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy import sparse

from itmd.model.data import Ids, Mask, Settings, Singles
from itmd.terms import Documents, Field


class Block(IntEnum):
    TEXT = 0
    SUBJECT = 1
    SENDER = 2
    RECIPIENT = 3
    WHOLE_SUBJECT = 4
    LIST = 5
    THREAD = 6
    KIND = 7
    NAMES = 8


BLOCK_BITS = 4  # a feature is a term's key followed by its block
BLOCK_WEIGHTS = np.array([1.0, 0.4, 0.4, 0.4, 0.25, 0.4, 0.3, 0.15, 0.3], np.float32)
_POSITION_BITS = 63 - 32 - BLOCK_BITS

_BLOCK_OF_FIELD = np.zeros(256, np.int64)
for _block in list(Block)[Block.SENDER :]:
    _BLOCK_OF_FIELD[Field[_block.name]] = _block


def term_of(features: Ids) -> Ids:
    return features >> BLOCK_BITS


def block_of(features: Ids) -> Ids:
    return features & (1 << BLOCK_BITS) - 1


def features_of(keys: Sequence[int], block: Block) -> Ids:
    """These terms as features of one block, ascending."""
    return distinct(np.array(keys, np.int64) << BLOCK_BITS | block)


def find(wanted: Ids, ascending: Ids) -> tuple[Ids, Mask]:
    """Where each wanted value stands, and whether it is there at all."""
    if not len(ascending):
        return np.zeros(len(wanted), np.int64), np.zeros(len(wanted), np.bool_)
    places = np.minimum(np.searchsorted(ascending, wanted), len(ascending) - 1)
    return places, ascending[places] == wanted


@dataclass(frozen=True)
class Vectors:
    """Sparse rows that carry the names of their columns, so that new words need no shared vocabulary."""

    features: Ids  # ascending
    matrix: sparse.csr_array

    def __len__(self) -> int:
        return int(self.matrix.shape[0])

    def take(self, rows: Ids | Mask | slice) -> Vectors:
        return Vectors(self.features, self.matrix[rows])

    def over(self, features: Ids) -> sparse.csr_array:
        """The same rows with these columns instead. Not to be changed in place: it may share their values."""
        if features is self.features:
            return self.matrix
        if len(features) < len(self.features):
            places, found = find(features, self.features)
            old, new = places[found], np.flatnonzero(found)
        else:
            places, found = find(self.features, features)
            old, new = np.flatnonzero(found), places[found]
        kept = self.matrix if len(old) == len(self.features) else self.matrix[:, old]
        columns = kept.indices if len(new) == len(features) else new.astype(np.int32)[kept.indices]
        return sparse.csr_array((kept.data, columns, kept.indptr), (len(self), len(features)))

    def columns(self, kept: Mask) -> Vectors:
        return self if kept.all() else Vectors(self.features[kept], self.matrix[:, np.flatnonzero(kept)])

    def within(self, *blocks: Block) -> Vectors:
        """The same rows with the features of these blocks alone."""
        return self.columns(np.array([block in blocks for block in Block])[block_of(self.features)])

    def usage(self) -> Ids:
        """How many rows use each column."""
        return np.bincount(self.matrix.indices, minlength=len(self.features))

    def compact(self, least_usage: int = 1) -> Vectors:
        return self.columns(self.usage() >= least_usage)

    def lengths(self) -> Singles:
        """The length of each vector. It is never zero, so that it can be divided by."""
        squares = sparse.csr_array((self.matrix.data**2, self.matrix.indices, self.matrix.indptr), self.matrix.shape)
        return np.asarray(np.sqrt(squares.sum(axis=1) + 1e-12), np.float32)


NO_VECTORS = Vectors(np.empty(0, np.int64), sparse.csr_array((0, 0), dtype=np.float32))


def keep_entries(matrix: sparse.csr_array, kept: Mask) -> sparse.csr_array:
    places = np.flatnonzero(kept)
    starts = np.searchsorted(places, matrix.indptr).astype(np.int32)
    return sparse.csr_array((matrix.data[places], matrix.indices[places], starts), matrix.shape)


def rows_of(matrix: sparse.csr_array) -> Ids:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def stack(parts: Sequence[Vectors]) -> Vectors:
    features = distinct(np.concatenate([part.features for part in parts]))
    return Vectors(features, sparse.vstack([part.over(features) for part in parts], format="csr"))


def distinct(values: Ids) -> Ids:
    """The different values, ascending. `np.unique` hashes, which is several times slower at these sizes."""
    ordered = np.sort(values)
    return np.asarray(ordered[np.diff(ordered, prepend=ordered[:1] - 1) != 0])


def count_features(documents: Documents, settings: Settings) -> Vectors:
    """Counts by feature. The subject's words count in the text, by their weight, and again in a block of their own."""
    field_weights = np.ones(256, np.float32)
    field_weights[Field.SUBJECT] = settings.subject_weight
    # The body has counted these once already.
    field_weights[[Field.TITLE, Field.H1, Field.H2, Field.LINK]] = np.array(settings.html_weights) - 1
    fields, counts = documents.terms["field"], documents.terms["count"].astype(np.float32)
    rows = np.repeat(np.arange(len(documents), dtype=np.int32), np.diff(documents.offsets))
    features = documents.terms["key"].astype(np.int64) << BLOCK_BITS | _BLOCK_OF_FIELD[fields]
    again = np.flatnonzero((fields == Field.SUBJECT) & (settings.subject_weight > 0))
    features = np.concatenate([features, features[again] | Block.SUBJECT])
    rows = np.concatenate([rows, rows[again]])
    counts = np.concatenate([counts * field_weights[fields], counts[again]])

    # One plain sort of feature and position together is several times quicker than an argsort.
    ordered = np.sort(features << _POSITION_BITS | np.arange(len(features)))
    order, features = ordered & (1 << _POSITION_BITS) - 1, ordered >> _POSITION_BITS
    starts = np.flatnonzero(np.diff(features, prepend=-1))
    bounds = np.append(starts, len(features)).astype(np.int32)
    matrix = sparse.csc_array((counts[order], rows[order], bounds), (len(documents), len(starts))).tocsr()
    matrix.sum_duplicates()
    np.maximum(matrix.data, 0, out=matrix.data)
    matrix.eliminate_zeros()
    return Vectors(features[starts], matrix)


def weigh(counts: Vectors, idf: Singles) -> Vectors:
    """Turn counts into tf-idf. `idf` has a value for each column; 0 leaves that feature out."""
    matrix = counts.matrix
    if not idf.all():
        matrix = keep_entries(matrix, idf[matrix.indices] > 0)
    values = np.log1p(matrix.data) * idf[matrix.indices]
    blocks = block_of(counts.features)[matrix.indices]
    cells = rows_of(matrix) << BLOCK_BITS | blocks
    values *= BLOCK_WEIGHTS[blocks] / np.sqrt(np.bincount(cells, values * values)).astype(np.float32)[cells]
    return Vectors(counts.features, sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape))

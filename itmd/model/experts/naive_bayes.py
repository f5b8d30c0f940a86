"""Multinomial Naive Bayes, tuned for mail: tf-idf in place of counts, and the same mass for every folder."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from itmd.model.data import Floats, Ids, Singles
from itmd.model.features.tfidf import chunks
from itmd.model.features.vectors import NO_VECTORS, Vectors, distinct, find, rows_of, stack

# A folder's word probabilities are smoothed with a flat floor and with the word's probability in all mail
# (Jelinek-Mercer). The second keeps a folder of one message from claiming everything that has common words.
FLAT_SMOOTHING = 1e-4
BACKGROUND_SMOOTHING = 0.3
DENSE_CELLS = 2_000_000  # features times folders that are spelled out at once
_ROUNDING = 1e-6  # what is left of a count when its label is taken back


@dataclass(frozen=True)
class ClassCounts:
    """The weighted sum of each folder's vectors. Tallies add up, and a negative weight takes a label back."""

    folders: Ids  # ascending
    sums: Vectors
    mass: Floats  # the total of each row

    @classmethod
    def of(cls, vectors: Vectors, folders: Ids, weights: Floats | float = 1) -> ClassCounts:
        present, rows = np.unique(folders, return_inverse=True)
        entries = np.broadcast_to(weights, len(rows)).astype(np.float32)
        places = np.array([rows, np.arange(len(rows))], np.int32)
        sums = sparse.csr_array((entries, tuple(places)), (len(present), len(rows))) @ vectors.matrix
        return cls(present, Vectors(vectors.features, sums), sums.sum(axis=1, dtype=np.float64))

    @classmethod
    def merge(cls, tallies: Sequence[ClassCounts]) -> ClassCounts:
        return cls.of(stack([tally.sums for tally in tallies]), np.concatenate([tally.folders for tally in tallies]))

    def spread(self, folders: Ids) -> sparse.csr_array:
        """The matrix that takes its rows to those of `folders`."""
        places, found = find(self.folders, folders)
        entries = np.ones(found.sum(), np.float32)
        cells = np.array([places[found], np.flatnonzero(found)], np.int32)
        return sparse.csr_array((entries, tuple(cells)), (len(folders), len(found)))


NO_COUNTS = ClassCounts(np.empty(0, np.int64), NO_VECTORS, np.empty(0))


@dataclass(frozen=True)
class NaiveBayes:
    """Adds its tallies up only for the features that it is asked about, so a big one is never copied."""

    folders: Ids
    tallies: tuple[ClassCounts, ...]

    def counts(self, features: Ids) -> sparse.csr_array:
        """Folders by features."""
        counts = sparse.csr_array((len(self.folders), len(features)), dtype=np.float32)
        for tally in self.tallies:
            counts = counts + tally.spread(self.folders) @ tally.sums.over(features)
        counts.data[counts.data < _ROUNDING] = 0
        counts.eliminate_zeros()
        return counts

    def mass(self) -> Floats:
        masses = [tally.spread(self.folders) @ tally.mass for tally in self.tallies]
        return np.asarray(np.maximum(np.sum(masses, axis=0), _ROUNDING))

    def weights(self, features: Ids) -> sparse.csr_array:
        """Folders by features: the log of how much likelier a feature is than in a folder that never had it."""
        counts, mass = self.counts(features), self.mass().astype(np.float32)
        floor = FLAT_SMOOTHING + BACKGROUND_SMOOTHING * counts.sum(axis=0) / max(mass.sum(), _ROUNDING)
        counts.data = np.log1p(counts.data / mass[rows_of(counts)] / floor[counts.indices])
        return counts

    def scores(self, vectors: Vectors) -> Singles:
        """Messages by folders. Words are not independent, so the evidence grows only with the root of the length."""
        weights = self.weights(vectors.features)
        step = max(1, DENSE_CELLS // max(1, len(vectors.features)))
        sums = np.hstack([vectors.matrix @ weights[some].T.toarray("C") for some in chunks(len(self.folders), step)])
        return np.asarray(sums / np.sqrt(vectors.matrix.sum(axis=1) + _ROUNDING)[:, None], np.float32)

    def telling_features(self, folder: int) -> tuple[Ids, Floats]:
        """A folder's features, each with its part in the Kullback-Leibler divergence from all other mail."""
        rows = [tally.sums.take(tally.folders == folder) for tally in self.tallies]
        features = distinct(np.concatenate([row.features[row.matrix.indices] for row in rows]))
        counts, mass, own = self.counts(features), self.mass(), self.folders == folder
        inside = counts[own].sum(axis=0) / max(mass[own].sum(), _ROUNDING)
        outside = counts[~own].sum(axis=0) / max(mass[~own].sum(), _ROUNDING)
        return features, inside * np.log((inside + FLAT_SMOOTHING) / (outside + FLAT_SMOOTHING))

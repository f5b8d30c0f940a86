"""Places each message at a point near those on the same subject, so that a few answers can be spread to the rest."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from itmd.model.data import Ids, Singles
from itmd.model.features.kmeans import kmeans
from itmd.model.features.similarity import Index, nearest
from itmd.model.features.tfidf import chunks
from itmd.model.features.vectors import Block, Vectors, block_of, find

MAX_MESSAGES = 12_000  # finding neighbours is quadratic in this
HEADERS_WEIGHT = 0.3  # at their full weight the main directions are single threads and senders rather than topics
DIMENSIONS = 200
SPARE_DIMENSIONS = 20
POWER_ITERATIONS = 3
NEIGHBOURS = 15
SMOOTHING_ROUNDS = 5
NEIGHBOURS_SHARE = 0.85
UNSMOOTHED_WEIGHT = 0.7  # keeps apart what smoothing would blur, such as a small folder beside a big one
DENSE_BLOCK_CELLS = 2_000_000  # cosines of points that are in memory at once
CLUSTERS = 100
MESSAGES_PER_CLUSTER = 5  # at least, on average


@dataclass(frozen=True)
class Embedding:
    message: Ids  # ascending
    vectors: Vectors
    points: Singles  # smoothed coordinates, then as many unsmoothed ones
    cluster: Ids

    @classmethod
    def fit(cls, message: Ids, vectors: Vectors) -> Embedding:
        rng = np.random.default_rng(0)
        shared = vectors.compact(least_usage=2)
        about = np.isin(block_of(shared.features), [Block.TEXT, Block.LIST])
        scaled = Vectors(
            shared.features, shared.matrix @ sparse.diags_array(np.where(about, 1, HEADERS_WEIGHT), dtype=np.float32)
        )
        plain = _unit(_latent(sparse.diags_array(1 / scaled.lengths()) @ scaled.matrix, rng))
        smooth = _unit(_smoothed(plain))
        points = np.hstack([smooth, UNSMOOTHED_WEIGHT * plain])
        # Uncentred, all points lean one way, and the vague ones end up in a few huge clusters.
        cluster = kmeans(points - points.mean(axis=0), min(CLUSTERS, 1 + len(message) // MESSAGES_PER_CLUSTER), rng)
        return cls(message, shared, points, cluster)

    def locate(self, message: Ids, vectors: Vectors) -> Singles:
        """The points of any messages. One that came later lies amid those that are most like it."""
        places, known = find(message, self.message)
        points = self.points[places]
        if not known.all():
            index, later = self._index, np.flatnonzero(~known)
            for rows, products in index.products(vectors.take(later)):
                near, likeness = nearest(products / index.lengths, NEIGHBOURS)
                weights = likeness**2 / ((likeness**2).sum(axis=1, keepdims=True) + 1e-12)
                points[later[rows]] = np.einsum("mn,mnd->md", weights, self.points[near])
        return points

    def clusters_of(self, message: Ids, vectors: Vectors) -> Ids:
        """The cluster of any messages. One that is not among the points has that of the most similar one."""
        places, known = find(message, self.message)
        if len(others := np.flatnonzero(~known)):
            for rows, products in self._index.products(vectors.take(others)):
                places[others[rows]] = (products / self._index.lengths).argmax(axis=1)
        return self.cluster[places]

    @cached_property
    def _index(self) -> Index:
        return Index(self.vectors)


def smoothed_part(points: Singles) -> Singles:
    return points[:, : points.shape[1] // 2]


def _latent(matrix: sparse.csr_array, rng: np.random.Generator) -> Singles:
    """The rows in their main directions: a randomised truncated SVD (Halko, Martinsson and Tropp 2011)."""
    transposed = matrix.T.tocsr()
    basis = rng.standard_normal((matrix.shape[0], DIMENSIONS + SPARE_DIMENSIONS), np.float32)
    for _ in range(POWER_ITERATIONS):
        basis = matrix @ (transposed @ basis)
        variances, axes = _axes(basis)
        basis = basis @ (axes / np.sqrt(variances))
    variances, axes = _axes(transposed @ basis)
    return np.asarray(basis @ (axes * np.sqrt(variances))[:, -DIMENSIONS:])


def _axes(points: Singles) -> tuple[Singles, Singles]:
    """The principal axes, least important first, without those that are only rounding."""
    variances, axes = np.linalg.eigh((points.T @ points).astype(np.float64))
    real = variances > 1e-7 * variances.max(initial=0)
    return variances[real].astype(np.float32), axes[:, real].astype(np.float32)


def _smoothed(points: Singles) -> Singles:
    """Each point drawn towards its neighbours, theirs, and so on."""
    count = len(points)
    near, likeness = np.empty((count, NEIGHBOURS), np.int64), np.empty((count, NEIGHBOURS), np.float32)
    for rows in chunks(count, max(1, DENSE_BLOCK_CELLS // count)):
        similarities = points[rows] @ points.T
        np.fill_diagonal(similarities[:, rows], 0)
        near[rows], likeness[rows] = nearest(similarities, NEIGHBOURS)
    graph = sparse.csr_array((likeness.ravel(), near.ravel(), np.arange(count + 1) * NEIGHBOURS), (count, count))
    graph = graph + graph.T
    graph = sparse.diags_array(NEIGHBOURS_SHARE / (graph.sum(axis=1) + 1e-12)) @ graph
    smooth = points
    for _ in range(SMOOTHING_ROUNDS):
        smooth = graph @ smooth + (1 - NEIGHBOURS_SHARE) * points
    return smooth


def _unit(points: Singles) -> Singles:
    return np.asarray(points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12), np.float32)

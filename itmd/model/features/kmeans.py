"""k-means by cosine, to find messages that stand for many others (Balog 2004, section 3.1.2).

Points are the rows of a dense or sparse array, of any length. Clusters are numbered from 0 without gaps. There are
fewer than `k` of them where the points don't differ enough.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from itmd.model.data import Ids

Points: TypeAlias = "NDArray[np.floating[Any]] | sparse.csr_array"

MAX_ITERATIONS = 25
SAME_DIRECTION = 1e-5  # a cosine distance that is only rounding


def kmeans(points: Points, k: int, rng: np.random.Generator) -> Ids:
    """The cluster of each point (figure 3.1), started by k-means++ (Arthur and Vassilvitskii 2007)."""
    return _kmeans(_directions(points), k, rng)


def bisecting_kmeans(points: Points, k: int, rng: np.random.Generator) -> Ids:
    """The cluster of each point, by splitting the largest cluster in two until there are `k` (figure 3.2)."""
    directions = _directions(points)
    clusters = np.zeros(points.shape[0], np.int64)
    divisible = [points.shape[0]]  # each cluster's size, or 0 once it has failed to split
    while len(divisible) < k and max(divisible) > 1:
        largest = int(np.argmax(divisible))
        members = np.flatnonzero(clusters == largest)
        moved = members[_kmeans(directions[members], 2, rng) == 1]
        if len(moved):
            clusters[moved] = len(divisible)
            divisible.append(len(moved))
        divisible[largest] = len(members) - len(moved) if len(moved) else 0
    return clusters


def central_members(points: Points, clusters: Ids) -> Ids:
    """For each cluster in turn, the row of its member that is nearest to its centre."""
    if not len(clusters):
        return clusters
    directions = _directions(points)
    closeness = (directions @ _centres(directions, clusters).T)[np.arange(len(clusters)), clusters]
    order = np.lexsort((-closeness, clusters))
    return order[np.unique(clusters[order], return_index=True)[1]]


def _kmeans(directions: Points, k: int, rng: np.random.Generator) -> Ids:
    clusters = _seed(directions, k, rng)
    if not clusters.any():
        return clusters
    for _ in range(MAX_ITERATIONS):
        nearest = (directions @ _centres(directions, clusters).T).argmax(axis=1)
        previous, clusters = clusters, np.unique(nearest, return_inverse=True)[1]
        if np.array_equal(previous, clusters):
            break
    return clusters


def _seed(directions: Points, k: int, rng: np.random.Generator) -> Ids:
    """Clusters around seeds, each drawn by its distance from those before it. A point of zeros is never a seed."""
    clusters = np.zeros(directions.shape[0], np.int64)
    distance = np.where(_lengths(directions) > 0, 2.0, 0.0)
    for cluster in range(k):
        odds = np.where(distance > SAME_DIRECTION, distance, 0)
        if not odds.any():
            break
        to_seed = 1 - directions @ _dense(directions[[rng.choice(len(odds), p=odds / odds.sum())]])[0]
        clusters[to_seed < distance] = cluster
        distance = np.minimum(distance, to_seed)
    return clusters


def _centres(directions: Points, clusters: Ids) -> Points:
    membership = sparse.csr_array((np.ones(len(clusters), np.float32), (clusters, np.arange(len(clusters)))))
    return _directions(_dense(membership @ directions))


def _directions(points: Points) -> Points:
    """Rows of unit length. Sparse ones lose their empty columns, because centres are dense."""
    lengths = _lengths(points)
    scale = (1 / np.where(lengths > 0, lengths, 1)).astype(np.float32)
    if isinstance(points, np.ndarray):
        return points.astype(np.float32) * scale[:, None]
    rows = sparse.csr_array(points, dtype=np.float32)
    return sparse.diags_array(scale) @ rows[:, np.flatnonzero(np.bincount(rows.indices))]


def _lengths(points: Points) -> NDArray[np.floating[Any]]:
    squares = points * points if isinstance(points, np.ndarray) else points.multiply(points)
    return np.asarray(np.sqrt(squares.sum(axis=1))).ravel()


def _dense(points: Points) -> NDArray[np.floating[Any]]:
    return points if isinstance(points, np.ndarray) else np.asarray(points.toarray())

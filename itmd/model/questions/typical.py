"""Messages that stand for many others: the first questions, before there is a model to be unsure."""

from __future__ import annotations

import numpy as np

from itmd.model.data import ChosenMessage, Floats, Ids, Mask, Purpose
from itmd.model.features.kmeans import Points, central_members, kmeans
from itmd.model.features.vectors import Block, Vectors, block_of, term_of
from itmd.model.unlabelled.embedding import Embedding

NAMING_TERMS = 8
_NAMING_BLOCKS = [Block.TEXT, Block.SENDER, Block.LIST]


def from_embedding(
    embedding: Embedding, askable: Ids, labelled: Ids, pool_size: int, count: int
) -> list[ChosenMessage]:
    """The centres of the biggest clusters that have no label yet. So one at a time gives the same as all at once."""
    covered = embedding.cluster[np.isin(embedding.message, labelled)]
    open_rows = np.flatnonzero(np.isin(embedding.message, askable) & ~np.isin(embedding.cluster, covered))
    clusters = np.unique(embedding.cluster[open_rows], return_inverse=True)[1]
    points = embedding.points[open_rows]
    scale = max(1, pool_size / len(embedding.message))
    return _centres(embedding.message, embedding.vectors, open_rows, points, clusters, scale, count)


def from_scratch(
    message: Ids, vectors: Vectors, points: Points, count: int, rng: np.random.Generator
) -> list[ChosenMessage]:
    return _centres(message, vectors, np.arange(len(message)), points, kmeans(points, count, rng), 1, count)


def biggest_centres(points: Points, clusters: Ids, count: int) -> Ids:
    """The central row of each of the biggest clusters."""
    return central_members(points, clusters)[np.argsort(-np.bincount(clusters), kind="stable")[:count]]


def _centres(
    message: Ids, vectors: Vectors, rows: Ids, points: Points, clusters: Ids, scale: float, count: int
) -> list[ChosenMessage]:
    if not len(rows) or not count:
        return []
    overall = vectors.usage() / len(vectors)
    naming = np.isin(block_of(vectors.features), _NAMING_BLOCKS)
    questions = []
    for centre in biggest_centres(points, clusters, count):
        members = rows[clusters == clusters[centre]]
        terms = _distinctive(vectors.take(members), overall, naming)
        questions.append(ChosenMessage(int(message[rows[centre]]), Purpose.TYPICAL, round(len(members) * scale), terms))
    return questions


def _distinctive(members: Vectors, overall: Floats, naming: Mask) -> tuple[int, ...]:
    """Terms that are frequent and heavy in a cluster, and rare elsewhere."""
    used, places, counts = np.unique(members.matrix.indices, return_inverse=True, return_counts=True)
    lift = np.log(counts / len(members) / overall[used])
    scores = np.bincount(places, members.matrix.data, len(used)) * lift * naming[used]
    best = np.argsort(-scores, kind="stable")[:NAMING_TERMS]
    return tuple(term_of(members.features[used[best[scores[best] > 0]]]).tolist())

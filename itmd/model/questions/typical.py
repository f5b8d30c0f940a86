"""Messages that stand for many others: the first questions, before there is a model to be unsure."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from itmd.model.data import ChosenMessage, Ids, Mask, Purpose
from itmd.model.features.kmeans import Points, central_members, kmeans
from itmd.model.features.vectors import Block, Vectors, block_of, term_of
from itmd.model.unlabelled.embedding import Embedding

BIG_LIST = 0.01  # of the mail
SMALLEST_BIG_LIST = 5
NAMING_TERMS = 8
SMALLEST_TO_NAME = 4  # messages in a cluster
USUAL_IN_CLUSTER = 0.6  # a word that names a cluster is in this share of its messages,
RARE_ELSEWHERE = 0.03  # and in at most this share of the others


def from_embedding(
    embedding: Embedding, askable: Ids, labelled: Ids, pool_size: int, chosen: list[ChosenMessage]
) -> Iterator[ChosenMessage]:
    """One message of each kind, then of each big list, then of each cluster, that has no label. The biggest first.

    What the caller adds to `chosen` meanwhile counts as labelled. So one at a time gives the same as all at once.
    """
    is_askable, scale = np.isin(embedding.message, askable), max(1, pool_size / len(embedding.message))
    namer, cluster = _Namer(embedding.vectors), embedding.cluster

    def covered() -> Mask:
        return np.isin(embedding.message, np.append(labelled, [question.message for question in chosen]))

    def centre_of(rows: Ids) -> ChosenMessage:
        centre = rows[central_members(embedding.points[rows], np.zeros(len(rows), np.int64))[0]]
        return ChosenMessage(
            int(embedding.message[centre]), Purpose.TYPICAL, round(len(rows) * scale), namer.words(rows)
        )

    least_of_a_list = max(SMALLEST_BIG_LIST, BIG_LIST * np.count_nonzero(is_askable))
    for block, least in ((Block.KIND, 1), (Block.LIST, least_of_a_list)):
        for members in _groups(embedding.vectors.within(block), is_askable, least):
            if not covered()[members].any():
                rows = members[is_askable[members]]
                yield centre_of(rows[cluster[rows] == np.bincount(cluster[rows]).argmax()])
    sizes = np.bincount(cluster[is_askable])
    for number in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
        if not covered()[cluster == number].any():
            yield centre_of(np.flatnonzero(is_askable & (cluster == number)))


def from_scratch(
    message: Ids, vectors: Vectors, points: Points, count: int, rng: np.random.Generator
) -> Iterator[ChosenMessage]:
    """The centres of `count` clusters, the biggest first."""
    clusters, namer = kmeans(points, count, rng), _Namer(vectors)
    for centre in biggest_centres(points, clusters, count):
        rows = np.flatnonzero(clusters == clusters[centre])
        yield ChosenMessage(int(message[centre]), Purpose.TYPICAL, len(rows), namer.words(rows))


def biggest_centres(points: Points, clusters: Ids, count: int) -> Ids:
    """The central row of each of the biggest clusters."""
    return central_members(points, clusters)[np.argsort(-np.bincount(clusters), kind="stable")[:count]]


def _groups(vectors: Vectors, is_askable: Mask, least: float) -> Iterator[Ids]:
    """For each feature that so many askable rows have, all rows with it. The commonest first."""
    sizes, columns = vectors.take(is_askable).usage(), vectors.matrix.tocsc()
    for column in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes >= least)]:
        yield columns.indices[columns.indptr[column] : columns.indptr[column + 1]].astype(np.int64)


class _Namer:
    def __init__(self, vectors: Vectors) -> None:
        self._vectors, self._usage = vectors, vectors.usage()

    def words(self, rows: Ids) -> tuple[int, ...]:
        """The words that are usual in these messages and rare elsewhere, the heaviest first."""
        if len(rows) < SMALLEST_TO_NAME:
            return ()
        members, features = self._vectors.take(rows).matrix, self._vectors.features
        used, places, counts = np.unique(members.indices, return_inverse=True, return_counts=True)
        # Its subject may fill a few other clusters too.
        is_rare = self._usage[used] - counts <= np.maximum(RARE_ELSEWHERE * len(self._vectors), counts)
        is_rare &= 2 * self._usage[used] <= len(self._vectors)
        is_apt = is_rare & (counts >= USUAL_IN_CLUSTER * len(rows)) & (block_of(features[used]) == Block.TEXT)
        best = np.argsort(-np.bincount(places, members.data, len(used))[is_apt], kind="stable")[:NAMING_TERMS]
        return tuple(term_of(features[used[is_apt][best]]).tolist())

"""Features from comparing a message with the recent examples, and with new mail that nobody has checked."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from itmd.model.data import STAYS, Basis, Floats, Ids, Singles
from itmd.model.features.recent import RecentExamples
from itmd.model.features.similarity import Index
from itmd.model.features.vectors import Block, Vectors

DAY = 24 * 3600
WEEK = 7 * DAY
MAX_WEEKS = 30  # beyond this, time counts no more
CELLS = 300_000  # cosines at once; there are several arrays of them
VOTE_HALF_LIFE = 300  # in labels
SAME_MESSAGE = 0.999  # a cosine
RUN_MARGIN = 0.1  # messages of one run are more like each other than like any label, by this much

_ASPECTS = {
    "text": (Block.TEXT,),
    "subject": (Block.SUBJECT, Block.WHOLE_SUBJECT, Block.THREAD),
    "people": (Block.SENDER, Block.RECIPIENT, Block.NAMES, Block.LIST, Block.KIND),
}


@dataclass(frozen=True)
class MessageBatch:
    """Messages to be judged."""

    vectors: Vectors
    time: Floats
    message: Ids  # -1 for one that is not stored

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: Ids | slice) -> MessageBatch:
        return MessageBatch(self.vectors.take(rows), self.time[rows], self.message[rows])

    @cached_property
    def index(self) -> Index:
        return Index(self.vectors)


class Neighbours:
    """The examples in groups: one for each folder, and a last one for mail that was left in the inbox."""

    def __init__(self, examples: RecentExamples, folders: Ids) -> None:
        labels = examples.labels
        group = np.where(labels.basis == Basis.LEFT, len(folders), np.searchsorted(folders, labels.folder))
        examples = examples.take(np.argsort(group, kind="stable"))
        self._groups, self._starts = np.unique(np.sort(group), return_index=True)
        self._stays = np.append(folders == STAYS, True)
        self._message, self._lengths = examples.labels.message, examples.vectors.lengths()
        self._latest = examples.labels.time.max(initial=0)
        self._weeks = self._in_weeks(examples.labels.time)
        self._recency = (0.2 + 0.5 ** (examples.age / VOTE_HALF_LIFE)).astype(np.float32)
        self._indexes = [Index(examples.vectors.within(*blocks)) for blocks in _ASPECTS.values()]

    def describe(self, batch: MessageBatch, candidates: Ids) -> dict[str, Singles]:
        """How like each candidate's examples the messages are. `candidates` has places in the folders."""
        found = self._compare(batch)
        nearest, vote, close_vote, lately = (found.pop(name) for name in ("nearest", "vote", "close vote", "lately"))

        def own(values: Singles) -> Singles:
            return np.take_along_axis(values, candidates, axis=1)

        def total(values: Singles) -> Singles:
            return np.asarray(values[:, :-1].sum(axis=1, keepdims=True) + 1e-9)

        def staying(values: Singles) -> Singles:
            stays = values[:, self._stays].sum(axis=1, keepdims=True)
            return np.asarray(stays / (values.sum(axis=1, keepdims=True) + 1e-9))

        return {f"nearest by {aspect}": own(values) for aspect, values in found.items()} | {
            "nearest": own(nearest),
            "nearest of all": nearest[:, :-1].max(axis=1, keepdims=True),
            "vote": own(vote) / total(vote),
            "close vote": own(close_vote) / total(close_vote),
            "support": np.log(own(vote) + 1e-3),
            "lately": np.log(own(lately) + 1e-3),
            "share lately": own(lately) / (total(lately) + 1e-2),
            "nearest staying": nearest[:, self._stays].max(axis=1, keepdims=True),
            "vote to stay": staying(vote),
            "close vote to stay": staying(close_vote),
        }

    def _compare(self, batch: MessageBatch) -> dict[str, Singles]:
        """Messages by groups: the highest cosines, and sums of powers of them."""
        found: dict[str, Singles] = defaultdict(lambda: np.zeros((len(batch), len(self._stays)), np.float32))
        aspects = [batch.vectors.within(*blocks) for blocks in _ASPECTS.values()]
        aspect_lengths, lengths = [vectors.lengths() for vectors in aspects], batch.vectors.lengths()
        weeks, is_example = self._in_weeks(batch.time), np.isin(batch.message, self._message)

        def keep(name: str, rows: slice, how: np.ufunc, values: Singles) -> None:
            found[name][rows, self._groups] = how.reduceat(values, self._starts, axis=1)

        products = (index.products(vectors, CELLS) for index, vectors in zip(self._indexes, aspects, strict=True))
        for blocks in zip(*products, strict=True):
            rows = blocks[0][0]
            cosine = np.zeros_like(blocks[0][1])
            for name, index, (_, block) in zip(_ASPECTS, self._indexes, blocks, strict=True):
                if is_example[rows].any():  # no message is its own neighbour
                    block[batch.message[rows, None] == self._message] = 0
                cosine += block
                keep(name, rows, np.maximum, np.divide(block, index.lengths, out=block))
            cosine /= self._lengths
            cosine /= lengths[rows, None]
            keep("nearest", rows, np.maximum, cosine)
            power = cosine * cosine
            keep("lately", rows, np.add, _faded(power, weeks[rows], self._weeks))
            power *= cosine
            weighted = power * self._recency
            keep("vote", rows, np.add, weighted)
            keep("close vote", rows, np.add, np.multiply(weighted, power, out=power))
        for name, length in zip(_ASPECTS, aspect_lengths, strict=True):
            found[name] /= length[:, None]
        return found

    def _in_weeks(self, time: Floats) -> Singles:
        return np.asarray((time - self._latest) / WEEK, np.float32)


def _faded(values: Singles, weeks: Singles, other_weeks: Singles) -> Singles:
    """Halve each value for each week between its row's message and its column's. No column's week is above 0."""
    if weeks.min(initial=0) >= 0:  # new mail, for which the distance is a sum, and the power a quick product
        return np.asarray(values * _halved(weeks)[:, None] * _halved(other_weeks))
    return np.asarray(values * _halved(weeks[:, None] - other_weeks))


def _halved(weeks: Singles) -> Singles:
    return np.asarray(np.exp(np.abs(weeks).clip(0, MAX_WEEKS) * -log(2)))


def compare_with_unchecked(batch: MessageBatch, unchecked: MessageBatch, nearest_label: Singles) -> dict[str, Singles]:
    """How much each message is like earlier new mail that has no label. That is how a new subject shows itself."""
    cosine = _cosines_with_earlier(batch, unchecked)
    nearest = cosine.max(axis=1, initial=0, keepdims=True)
    run = np.sum(cosine > nearest_label + RUN_MARGIN, axis=1, keepdims=True)
    return {"novelty": np.maximum(nearest - nearest_label, 0), "nearest unchecked": nearest, "run": np.log1p(run)}


def _cosines_with_earlier(batch: MessageBatch, unchecked: MessageBatch) -> Singles:
    """Messages by unchecked ones, with 0 for the message itself and those that came later."""
    if not len(unchecked):
        return np.zeros((len(batch), 0), np.float32)
    cosine = np.vstack([products for _, products in unchecked.index.products(batch.vectors)])
    cosine /= unchecked.index.lengths * batch.vectors.lengths()[:, None]
    time, message = batch.time[:, None], batch.message[:, None]
    is_earlier = (unchecked.time < time) | (unchecked.time == time) & ((unchecked.message < message) | (message < 0))
    return np.asarray(cosine * (is_earlier & (cosine < SAME_MESSAGE)))

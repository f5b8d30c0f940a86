"""Puts the models' scores together into a guess for each message."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from itmd.model import clues
from itmd.model.booster import Booster
from itmd.model.clues import Clue, Neighbours, Readings
from itmd.model.data import NO_FOLDER, STAYS, Floats, Ids, Predictions, Singles
from itmd.model.features import BLOCK_BITS, Block, Vectors, block_of, distinct
from itmd.model.naive_bayes import NaiveBayes, Tally
from itmd.model.selection import posteriors
from itmd.model.similarity import Index, nearest
from itmd.model.window import Window

SUGGESTIONS = 4
MADE_UP_LABELS = 3  # what a folder's keywords weigh against the lessons that have those words
MAX_NUDGE = 0.9  # the most belief that keywords or a correction can take from the models
LASTING_WEIGHT = 0.1  # of a lesson in Naive Bayes. A new one weighs 1 more,
HALF_LIFE = 300  # which halves with this many lessons after it
ACTIVITY_HALF_LIFE = 100


class Mix(NamedTuple):
    """What each score adds to a folder's log-odds. Fitted by conditional logit on the Enron mailboxes."""

    ridge: float
    bayes: float
    size: float  # per logarithm of the folder's lessons. The models favour big folders, and this takes that back
    activity: float  # the same, of its recent lessons


BLEND = Mix(ridge=7, bayes=1.15, size=-0.24, activity=0.16)
BAYES_ALONE = Mix(ridge=0, bayes=2.2, size=-0.1, activity=0.25)
FROM_POOL = Mix(ridge=0, bayes=1.5, size=0, activity=0)  # in addition, when Naive Bayes has learned from the pool
MIN_BLEND_SHARE = 0.5


def recent_tally(window: Window) -> Tally:
    return Tally.of(window.vectors, window.lessons.folder, window.firm * 0.5 ** (window.age / HALF_LIFE))


@dataclass(frozen=True)
class Classifier:
    bayes: NaiveBayes  # its folders are the columns of all scores: those with lessons or keywords, perhaps STAYS
    sizes: Ids
    window: Window
    coefficients: Singles | None  # of ridge regression: the window's firm lessons by folders
    booster: Booster | None
    keywords: Mapping[int, tuple[int, ...]]
    pool_trust: float

    @property
    def folders(self) -> Ids:
        return self.bayes.folders

    @property
    def _mix(self) -> Mix:
        """The more lessons there are that only Naive Bayes knows, the more it is trusted."""
        share = 0.0
        if self.coefficients is not None:
            share = max(MIN_BLEND_SHARE, (len(self.coefficients) / self.sizes.sum()) ** 0.5)
        return Mix(*np.array([share, 1 - share, self.pool_trust]) @ np.array([BLEND, BAYES_ALONE, FROM_POOL]))

    @cached_property
    def _firm(self) -> tuple[Ids, Index]:
        return np.flatnonzero(self.window.firm), Index(self.window.vectors.take(self.window.firm))

    @cached_property
    def _left(self) -> tuple[Ids, Index]:
        return np.flatnonzero(~self.window.firm), Index(self.window.vectors.take(~self.window.firm))

    def predict(self, vectors: Vectors, ids: Ids | None = None) -> Predictions:
        return self.assess(vectors, ids)[0]

    def assess(self, vectors: Vectors, ids: Ids | None = None) -> tuple[Predictions, Floats]:
        """The predictions, and the belief in each of `folders` that they come from."""
        folders, shares = np.full((len(vectors), SUGGESTIONS), NO_FOLDER), np.zeros((len(vectors), SUGGESTIONS))
        targets = np.flatnonzero(self.folders != STAYS)
        if not len(targets):
            nothing = np.zeros((len(vectors), len(Clue)), np.float32)
            return Predictions(folders, shares, nothing), np.ones((len(vectors), len(self.folders)))

        readings = self._read(vectors, ids)
        if self.booster is None:
            beliefs = self._beliefs(
                self._mix.ridge * readings.ridge + self._mix.bayes * readings.bayes + self._priors()
            )
        else:
            beliefs = self._beliefs(self.booster.scores(vectors, self.folders))
            beliefs = _nudged(beliefs, self._newer_than_rules(self.booster, readings.firm))
        if self.keywords:
            beliefs = _nudged(beliefs, self._keyword_claims(vectors))

        best = targets[np.argsort(-beliefs[:, targets], axis=1, kind="stable")[:, :SUGGESTIONS]]
        folders[:, : best.shape[1]] = self.folders[best]
        shares[:, : best.shape[1]] = np.take_along_axis(beliefs, best, axis=1)
        evidence = clues.gather(readings, beliefs, best[:, 0])
        evidence[:, Clue.FOLDER_SIZE] = np.log1p(self.sizes[best[:, 0]])
        evidence[:, Clue.POOL_TRUST] = self.pool_trust
        return Predictions(folders, shares, evidence), beliefs

    def pulls(self, vector: Vectors) -> Floats:
        """Folders by the features of one message: what each adds to the log-odds."""
        values = vector.matrix.toarray()[0].astype(np.float64)
        if self.booster is not None:
            return np.asarray(self.booster.pulls(vector.features, self.folders) * (values > 0))
        weights = self._mix.bayes * self.bayes.weights(vector.features).toarray() / np.sqrt(values.sum() + 1e-6)
        if self.coefficients is not None:
            weights += (
                self._mix.ridge * (self.window.vectors.over(vector.features)[self.window.firm].T @ self.coefficients).T
            )
        return np.asarray(weights * values)

    def _read(self, vectors: Vectors, ids: Ids | None) -> Readings:
        ridge, firm = self._compare(self._firm, vectors, ids, self.coefficients)
        _, left = self._compare(self._left, vectors, ids, None)
        same_list, same_thread = self._sharing(vectors, Block.LIST), self._sharing(vectors, Block.THREAD)
        return Readings(self.folders, ridge, self.bayes.scores(vectors), same_list, same_thread, firm, left)

    def _sharing(self, vectors: Vectors, block: Block) -> Singles:
        """Messages by folders: how often a firm lesson there has one of the message's features of this block."""
        features, firm = vectors.features[block_of(vectors.features) == block], self.window.firm
        tally = Tally.of(
            Vectors(features, self.window.vectors.over(features)[firm].sign()), self.window.lessons.folder[firm]
        )
        counts = tally.spread(self.folders) @ tally.sums.matrix
        return np.asarray((vectors.over(features).sign() @ counts.T).toarray())

    def _compare(
        self, lessons: tuple[Ids, Index], vectors: Vectors, ids: Ids | None, coefficients: Singles | None
    ) -> tuple[Singles, Neighbours]:
        """Ridge scores and neighbours come from the same products. No message is its own neighbour."""
        members, index = lessons
        ridge = np.zeros((len(vectors), len(self.folders)), np.float32)
        near = np.zeros((len(vectors), clues.NEIGHBOURS), np.int64)
        closeness = np.zeros(near.shape, np.float32)
        if not len(members):
            return ridge, Neighbours(near, near, closeness)
        for rows, products in index.products(vectors):
            if coefficients is not None:
                ridge[rows] = products @ coefficients
            if ids is not None:
                products[ids[rows, None] == self.window.lessons.message[members]] = 0
            products /= index.lengths
            near[rows], closeness[rows] = nearest(products, clues.NEIGHBOURS)
        near = members[near]
        return ridge, Neighbours(near, self.window.lessons.folder[near], closeness / vectors.lengths()[:, None])

    def _priors(self) -> Floats:
        firm = self.window.firm
        recency = 0.5 ** (self.window.age[firm] / ACTIVITY_HALF_LIFE)
        activity = np.bincount(
            np.searchsorted(self.folders, self.window.lessons.folder[firm]), recency, len(self.folders)
        )
        return np.asarray(self._mix.size * np.log(self.sizes + 0.1) + self._mix.activity * np.log(activity + 0.05))

    def _beliefs(self, scores: Floats) -> Floats:
        """A folder that has only keywords gets nothing from the models."""
        return posteriors(np.where((self.sizes > 0) | (not self.sizes.any()), scores, -np.inf))

    def _keyword_claims(self, vectors: Vectors) -> Floats:
        claims = np.zeros((len(vectors), len(self.folders)))
        for folder, keys in self.keywords.items():
            features = distinct(np.array(keys, np.int64) << BLOCK_BITS)
            real_labels = np.bincount(
                self.window.vectors.over(features)[self.window.firm].indices, minlength=len(features)
            )
            say = MADE_UP_LABELS / (MADE_UP_LABELS + real_labels)
            claims[:, np.searchsorted(self.folders, folder)] = (vectors.over(features) > 0) @ say
        return claims

    def _newer_than_rules(self, booster: Booster, near: Neighbours) -> Floats:
        """Boosting is too slow to repeat for each correction. Until then a lesson claims the mail that is like it."""
        claims = np.zeros((len(near.row), len(self.folders)))
        unknown = np.flatnonzero(~np.isin(self.window.lessons.pairs(), booster.known))
        rows, places = np.nonzero(np.isin(near.row, unknown) & (near.cosine > 0))
        columns = np.searchsorted(self.folders, near.folder[rows, places])
        np.add.at(claims, (rows, columns), 2 * near.cosine[rows, places] ** 2 / 2**places)
        return claims


def _nudged(beliefs: Floats, claims: Floats) -> Floats:
    """Beliefs after each folder has taken the share that it claims."""
    total = claims.sum(axis=1, keepdims=True)
    taken = np.minimum(total, MAX_NUDGE)
    return np.asarray((1 - taken) * beliefs + claims * taken / (total + 1e-12))

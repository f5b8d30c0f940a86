"""Puts the models' scores together into a guess for each message."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from itmd.model.data import NO_FOLDER, STAYS, Floats, Ids, Predictions, Singles
from itmd.model.experts import keywords as overrides
from itmd.model.experts.boostexter import Booster
from itmd.model.experts.naive_bayes import ClassCounts, NaiveBayes
from itmd.model.experts.neighbours import Neighbourhood, Precedents
from itmd.model.experts.ridge import Ridge
from itmd.model.features.recent import RecentExamples
from itmd.model.features.vectors import Block, Vectors
from itmd.model.gate import features as gate_features
from itmd.model.gate.features import ExpertScores, GateFeature
from itmd.model.questions.measures import posteriors
from itmd.model.unlabelled.embedding import Embedding
from itmd.model.unlabelled.pseudo_labels import guess_pool

SUGGESTIONS = 4
LASTING_WEIGHT = 0.1  # of a label in Naive Bayes. A new one weighs 1 more,
HALF_LIFE = 300  # which halves with this many labels after it
ACTIVITY_HALF_LIFE = 100


class Mix(NamedTuple):
    """What each score adds to a folder's log-odds. Fitted by conditional logit on the Enron mailboxes."""

    ridge: float
    bayes: float
    size: float  # per logarithm of the folder's labels. The models favour big folders, and this takes that back
    activity: float  # the same, of its recent labels


BLEND = Mix(ridge=7, bayes=1.15, size=-0.24, activity=0.16)
BAYES_ALONE = Mix(ridge=0, bayes=2.2, size=-0.1, activity=0.25)
FROM_POOL = Mix(ridge=0, bayes=1.5, size=0, activity=0)  # in addition, when Naive Bayes has learned from the pool
MIN_BLEND_SHARE = 0.5


def recent_tally(window: RecentExamples) -> ClassCounts:
    return ClassCounts.of(window.vectors, window.labels.folder, window.strong * 0.5 ** (window.age / HALF_LIFE))


@dataclass(frozen=True)
class Classifier:
    bayes: NaiveBayes  # its folders are the columns of all scores: those with labels or keywords, perhaps STAYS
    sizes: Ids
    window: RecentExamples
    coefficients: Singles | None  # of ridge regression: the window's strong labels by folders
    booster: Booster | None
    keywords: Mapping[int, tuple[int, ...]]
    pool_trust: float

    @property
    def folders(self) -> Ids:
        return self.bayes.folders

    @property
    def _mix(self) -> Mix:
        """The more labels there are that only Naive Bayes knows, the more it is trusted."""
        share = 0.0
        if self.coefficients is not None:
            share = max(MIN_BLEND_SHARE, (len(self.coefficients) / self.sizes.sum()) ** 0.5)
        return Mix(*np.array([share, 1 - share, self.pool_trust]) @ np.array([BLEND, BAYES_ALONE, FROM_POOL]))

    @cached_property
    def _strong(self) -> RecentExamples:
        return self.window.take(self.window.strong)

    @cached_property
    def _neighbourhoods(self) -> tuple[Neighbourhood, Neighbourhood]:
        """Apart, so that a heap of mail left in the inbox does not crowd the strong labels out."""
        return Neighbourhood(self._strong), Neighbourhood(self.window.take(~self.window.strong))

    @cached_property
    def _precedents(self) -> list[Precedents]:
        return [Precedents(self._strong, block, self.folders) for block in (Block.LIST, Block.THREAD)]

    def predict(self, vectors: Vectors, ids: Ids | None = None) -> Predictions:
        return self.assess(vectors, ids)[0]

    def assess(self, vectors: Vectors, ids: Ids | None = None) -> tuple[Predictions, Floats]:
        """The predictions, and the belief in each of `folders` that they come from."""
        folders, shares = np.full((len(vectors), SUGGESTIONS), NO_FOLDER), np.zeros((len(vectors), SUGGESTIONS))
        targets = np.flatnonzero(self.folders != STAYS)
        if not len(targets):
            nothing = np.zeros((len(vectors), len(GateFeature)), np.float32)
            return Predictions(folders, shares, nothing), np.ones((len(vectors), len(self.folders)))

        readings = self._read(vectors, ids)
        beliefs = self._believe(vectors, readings)
        best = targets[np.argsort(-beliefs[:, targets], axis=1, kind="stable")[:, :SUGGESTIONS]]
        folders[:, : best.shape[1]] = self.folders[best]
        shares[:, : best.shape[1]] = np.take_along_axis(beliefs, best, axis=1)
        evidence = gate_features.gather(readings, beliefs, best[:, 0])
        evidence[:, GateFeature.FOLDER_SIZE] = np.log1p(self.sizes[best[:, 0]])
        evidence[:, GateFeature.POOL_TRUST] = self.pool_trust
        return Predictions(folders, shares, evidence), beliefs

    def contributions(self, vector: Vectors) -> Floats:
        """Folders by the features of one message: what each adds to the log-odds."""
        features, values = vector.features, vector.matrix.toarray()[0].astype(np.float64)
        if self.booster is not None:
            contributions = self.booster.contributions(features, self.folders) * (values > 0)
        else:
            contributions = (
                self._mix.bayes * self.bayes.weights(features).toarray() * values / np.sqrt(values.sum() + 1e-6)
            )
        if self.coefficients is not None:
            contributions += self._mix.ridge * (self._strong.vectors.over(features).T @ self.coefficients).T * values
        for folder, keys in self.keywords.items():
            named = np.isin(features, overrides.keyword_features(keys))
            share = overrides.MAX_CLAIMED * overrides.keyword_say(features[named], self._strong.vectors)
            contributions[np.searchsorted(self.folders, folder), named] -= np.log1p(-share)
        return np.asarray(contributions)

    def _read(self, vectors: Vectors, ids: Ids | None) -> ExpertScores:
        strong, left = self._neighbourhoods
        near_strong, ridge = strong.compare(vectors, ids, self.coefficients)
        near_left, _ = left.compare(vectors, ids)
        same_list, same_thread = (precedents.count(vectors) for precedents in self._precedents)
        bayes = self.bayes.scores(vectors)
        return ExpertScores(
            self.folders,
            np.zeros_like(bayes) if ridge is None else ridge,
            bayes,
            same_list,
            same_thread,
            near_strong,
            near_left,
        )

    def _believe(self, vectors: Vectors, readings: ExpertScores) -> Floats:
        if self.booster is None:
            scores = self._mix.ridge * readings.ridge + self._mix.bayes * readings.bayes + self._priors()
        else:
            scores = self.booster.scores(vectors, self.folders)
        only_keywords = (self.sizes == 0) & self.sizes.any()
        beliefs = posteriors(np.where(only_keywords, -np.inf, scores))
        if self.booster is not None:
            beliefs = overrides.granted(
                beliefs, overrides.by_new_labels(readings.strong, self.folders, self.booster.known)
            )
        return overrides.granted(
            beliefs, overrides.by_keywords(vectors, self.folders, self.keywords, self._strong.vectors)
        )

    def _priors(self) -> Floats:
        columns = np.searchsorted(self.folders, self._strong.labels.folder)
        activity = np.bincount(columns, 0.5 ** (self._strong.age / ACTIVITY_HALF_LIFE), len(self.folders))
        return np.asarray(self._mix.size * np.log(self.sizes + 0.1) + self._mix.activity * np.log(activity + 0.05))


def assemble(
    filed_in: Ids,
    tallies: tuple[ClassCounts, ...],
    window: RecentExamples,
    keywords: Mapping[int, tuple[int, ...]],
    booster: Booster | None,
) -> Classifier:
    """Naive Bayes or BoosTexter, ready to use. `filed_in` has the folder of each strong label."""
    folders = np.union1d(filed_in, np.fromiter(keywords, np.int64))
    sizes = np.bincount(np.searchsorted(folders, filed_in), minlength=len(folders))
    return Classifier(NaiveBayes(folders, (*tallies, recent_tally(window))), sizes, window, None, booster, keywords, 0)


def with_ridge(classifier: Classifier, ridge: Ridge | None = None) -> Classifier:
    """`ridge` must start with the window's strong labels."""
    window = classifier.window
    if not (strong := window.strong).any():
        return classifier
    ridge = ridge or Ridge(window.vectors.take(strong), window.age[strong])
    coefficients = ridge.coefficients(window.labels.folder[strong], window.age[strong], classifier.folders)
    return replace(classifier, coefficients=coefficients)


def with_pool(classifier: Classifier, embedding: Embedding | None, trust: float) -> Classifier:
    if embedding is None or not trust or np.count_nonzero(classifier.sizes) < 2:
        return classifier
    bayes, window = classifier.bayes, classifier.window
    guessed = guess_pool(
        embedding, window.take(window.strong), replace(bayes, folders=bayes.folders[classifier.sizes > 0]), trust
    )
    return replace(classifier, bayes=replace(bayes, tallies=(*bayes.tallies, guessed)), pool_trust=trust)

"""BoosTexter on the learner's features and folders."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from itmd.model.data import NO_IDS, BoostingRound, Floats, Ids, Singles
from itmd.model.experts.adaboost import BoosTexter
from itmd.model.experts.base import Training
from itmd.model.features import recent
from itmd.model.features.recent import RecentExamples
from itmd.model.features.similarity import Index, nearest
from itmd.model.features.vectors import Vectors, distinct, find, term_of
from itmd.model.odds import posteriors
from itmd.model.overrides import overridden

MAX_LABELS = 12_000
MAX_CELLS = 1_000_000  # labels times folders; each round visits them all
NEIGHBOURS = 5
NEW_LABEL_SHARE = 2  # times the squared cosine, so from a cosine of 0.5 on it decides


@dataclass(frozen=True)
class Booster:
    """Boosting is too slow to repeat for each correction. Until it is, a new label wins the mail that is like it."""

    name: ClassVar[str] = "boostexter"

    features: Ids  # ascending; the rules' words are places in this
    rule_folders: Ids  # the columns of the rules' votes
    rules: BoosTexter
    known: Ids  # ascending: the pairs of all strong labels at the time of training
    folders: Ids
    lag: int

    @classmethod
    def fit(cls, training: Training, previous: Self | None) -> Self:
        if previous is not None:
            lag = previous.lag + len(training.added) + len(training.retracted)
            if lag <= training.max_lag:
                return replace(previous, folders=training.folders, lag=lag)
        every = training.labels
        capacity = min(MAX_LABELS, MAX_CELLS // max(1, len(training.folders)))
        labels = every.take(recent.choose(every, recent.ages(every, NO_IDS), capacity))
        messages, first, row = np.unique(labels.message, return_index=True, return_inverse=True)
        folders, column = np.unique(labels.folder, return_inverse=True)
        membership = np.zeros((len(messages), len(folders)), np.bool_)
        membership[row, column] = True
        shared = training.vectors(messages).compact(least_usage=2)
        rounds = training.settings.boosting_rounds
        trained = BoosTexter.train(shared.matrix, membership, rounds, weights=labels.weights()[first])
        chosen = shared.features[trained.words]
        features = distinct(chosen)
        rules = BoosTexter(np.searchsorted(features, chosen), trained.absent, trained.present)
        return cls(features, folders, rules, np.sort(every.pairs()), training.folders, 0)

    def scores(self, vectors: Vectors, examples: RecentExamples) -> Singles:
        """The rules' votes for each folder. One that is newer than the rules gets the lowest."""
        votes = self.rules.scores(vectors.over(self.features))
        places, found = find(self.folders, self.rule_folders)
        scores = np.repeat(votes.min(axis=1, initial=0, keepdims=True), len(self.folders), axis=1)
        scores[:, found] = votes[:, places[found]]
        if self.lag and len(examples.labels):
            # The best vote stays what it was, so that the ranker sees scores of the usual size.
            beliefs = overridden(posteriors(scores), self._overrides(vectors, examples)) + 1e-30
            scores = np.log(beliefs / beliefs.max(axis=1, keepdims=True)) + scores.max(axis=1, keepdims=True)
        return np.asarray(scores, np.float32)

    def contributions(self, vector: Vectors, examples: RecentExamples) -> Floats:
        return np.asarray(self.votes_for(vector.features, self.folders) * (vector.matrix.toarray()[0] > 0))

    def votes_for(self, features: Ids, folders: Ids) -> Floats:
        """Folders by features: what each adds by being present."""
        votes = np.zeros((len(features), len(self.rule_folders)))
        places, found = find(self.features[self.rules.words], features)
        np.add.at(votes, places[found], (self.rules.present - self.rules.absent)[found])
        return np.asarray((folders[:, None] == self.rule_folders) @ votes.T)

    def listed(self) -> list[BoostingRound]:
        """The rules in the order of their rounds, for the folders that still have labels."""
        kept = np.isin(self.rule_folders, self.folders)
        terms = term_of(self.features[self.rules.words]).tolist()
        return [
            BoostingRound(term, self.rule_folders[kept], present[kept], absent[kept])
            for term, present, absent in zip(terms, self.rules.present, self.rules.absent, strict=True)
        ]

    def _overrides(self, vectors: Vectors, examples: RecentExamples) -> Floats:
        """Messages by folders: the share of the belief that new labels among the nearest examples take."""
        shares, index = np.zeros((len(vectors), len(self.folders))), Index(examples.vectors)
        is_new = ~find(examples.labels.pairs(), self.known)[1]
        columns, lengths = np.searchsorted(self.folders, examples.labels.folder), vectors.lengths()
        for rows, products in index.products(vectors):
            near, cosine = nearest(products / index.lengths / lengths[rows, None], NEIGHBOURS)
            strength = NEW_LABEL_SHARE * is_new[near] * cosine**2 / 2 ** np.arange(NEIGHBOURS)
            np.add.at(shares[rows], (np.arange(len(near))[:, None], columns[near]), strength)
        return shares

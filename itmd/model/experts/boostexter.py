"""BoosTexter on the learner's features and folders."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.model.data import BoostingRound, Floats, Ids, Labels
from itmd.model.experts.adaboost import BoosTexter
from itmd.model.features.vectors import Vectors, distinct, find, term_of

MAX_LABELS = 12_000
MAX_CELLS = 1_000_000  # labels times folders; each round visits them all


def capacity(folders: int) -> int:
    """How many labels it can be trained on."""
    return min(MAX_LABELS, MAX_CELLS // max(1, folders))


@dataclass(frozen=True)
class Booster:
    features: Ids  # ascending; the rules' words are places in this
    folders: Ids
    rules: BoosTexter
    known: Ids  # ascending: the pairs of all strong labels at the time of training

    @classmethod
    def train(cls, labels: Labels, vectors: Vectors, rounds: int, known: Ids) -> Booster:
        _, first, message = np.unique(labels.message, return_index=True, return_inverse=True)
        folders, folder = np.unique(labels.folder, return_inverse=True)
        membership = np.zeros((len(first), len(folders)), np.bool_)
        membership[message, folder] = True
        shared = vectors.take(first).compact(least_usage=2)
        trained = BoosTexter.train(shared.matrix, membership, rounds)
        chosen = shared.features[trained.words]
        features = distinct(chosen)
        rules = BoosTexter(np.searchsorted(features, chosen), trained.absent, trained.present)
        return cls(features, folders, rules, np.sort(known))

    def scores(self, vectors: Vectors, folders: Ids) -> Floats:
        """Messages by `folders`. A folder that is newer than the rules gets the lowest score."""
        votes = self.rules.scores(vectors.over(self.features))
        places, found = find(folders, self.folders)
        scores = np.repeat(votes.min(axis=1, initial=0, keepdims=True), len(folders), axis=1)
        scores[:, found] = votes[:, places[found]]
        return scores

    def contributions(self, features: Ids, folders: Ids) -> Floats:
        """Folders by features: what each adds by being present."""
        contributions = np.zeros((len(features), len(self.folders)))
        places, found = find(self.features[self.rules.words], features)
        np.add.at(contributions, places[found], (self.rules.present - self.rules.absent)[found])
        return np.asarray((folders[:, None] == self.folders) @ contributions.T)

    def listed(self, folders: Ids) -> list[BoostingRound]:
        """The rules in the order of their rounds, for those of their folders that are still among `folders`."""
        kept = np.isin(self.folders, folders)
        terms = term_of(self.features[self.rules.words]).tolist()
        return [
            BoostingRound(term, self.folders[kept], present[kept], absent[kept])
            for term, present, absent in zip(terms, self.rules.present, self.rules.absent, strict=True)
        ]

"""The model of one tree of folders."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from itmd.model.confidence import Gate
from itmd.model.data import NO_FOLDER, STAYS, Ids, Mask, Material, Outcomes, Pool, Predictions, Rule, Settings
from itmd.model.features import Vectors, count_features, term_of, weigh
from itmd.terms import Documents

VERSION = 0
SUGGESTIONS = 4


def recipe(settings: Settings) -> str:
    """Snapshots and stored evidence are comparable only under the same recipe."""
    return f"{VERSION} {settings.model} {settings.subject_weight}"


def _vectors(documents: Documents, settings: Settings) -> Vectors:
    counts = count_features(documents, settings)
    return weigh(counts, np.ones(len(counts.features), np.float32))


@dataclass(frozen=True)
class Learner:
    settings: Settings
    folders: Ids
    weights: Vectors
    pool: Pool | None = None
    stale: bool = False

    @classmethod
    def build(cls, material: Material, settings: Settings, previous: Learner | None = None) -> Learner:
        filed = material.lessons.folder != STAYS
        folders, rows = np.unique(material.lessons.folder[filed], return_inverse=True)
        vectors = _vectors(material.read(material.lessons.message[filed]), settings)
        age = np.arange(len(rows))[::-1]
        member = sparse.csr_array((0.1 + 0.5 ** (age / 300), (rows, np.arange(len(rows)))), (len(folders), len(rows)))
        counts = member @ vectors.matrix
        counts.data = np.log1p(counts.data * np.repeat(1e5 / (counts.sum(1) + 1), np.diff(counts.indptr)))
        return cls(settings, folders, Vectors(vectors.features, counts), material.pool)

    def updated(self, material: Material) -> Learner:
        return Learner.build(material, self.settings)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"folders": self.folders}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], settings: Settings) -> Learner:
        return cls(settings, arrays["folders"][:0], _vectors(Documents.unpack([]), settings))

    def predict(self, documents: Documents, ids: Ids | None = None) -> Predictions:
        scores = (_vectors(documents, self.settings).over(self.weights.features) @ self.weights.matrix.T).toarray()
        scores = np.hstack([scores, np.full((len(scores), SUGGESTIONS), -50.0)])
        best = np.argsort(-scores, axis=1)[:, :SUGGESTIONS]
        top = np.take_along_axis(scores, best, 1)
        shares = np.exp((top - top[:, :1]) / 2)
        shares /= shares.sum(1, keepdims=True)
        folders = np.append(self.folders, [NO_FOLDER] * SUGGESTIONS)[best]
        return Predictions(folders, shares, shares[:, :1].astype(np.float32))

    def gate(self, outcomes: Outcomes, backlog: bool) -> Gate:
        return Gate(None if len(outcomes.message) else "It has no evidence yet.", len(outcomes.message))

    def explain(self, documents: Documents, folder: int) -> list[tuple[int, float]]:
        return []

    def top_terms(self, folder: int, count: int) -> list[tuple[int, float]]:
        return []

    def rules(self) -> list[Rule]:
        return []

    def vocabulary(self) -> tuple[Ids, Ids, Mask]:
        keys = np.unique(term_of(self.weights.features))
        return keys, np.ones(len(keys), np.int64), np.ones(len(keys), np.bool_)

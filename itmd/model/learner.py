"""The model of one tree of folders, as the rest of itmd uses it."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from itmd.model import cross_validation
from itmd.model.arrays import Arrays, flatten, restore
from itmd.model.data import (
    NO_FOLDER,
    Basis,
    BoostingRound,
    Floats,
    Ids,
    Labels,
    Mask,
    Outcomes,
    Predictions,
    Settings,
    TrainingData,
)
from itmd.model.features.tfidf import chunks
from itmd.model.features.vectors import Vectors, term_of
from itmd.model.gate.features import GateFeature
from itmd.model.gate.threshold import Gate
from itmd.model.snapshot import Snapshot
from itmd.model.vectoriser import Vectoriser
from itmd.terms import Documents

VERSION = 3  # of the snapshot's layout and the evidence's meaning
SAMPLE = 1000  # messages of the pool that show how much of it would be sorted


def signature(settings: Settings) -> str:
    """Snapshots and stored evidence are comparable only under the same signature."""
    weights = [float(weight) for weight in (settings.subject_weight, *settings.html_weights)]
    limits = settings.min_frequency, settings.max_frequency, settings.max_words
    rounds = settings.boosting_rounds if settings.model == "boostexter" else None
    return f"{VERSION}-{settings.model}-{zlib.crc32(repr((weights, limits, rounds)).encode()):08x}"


@dataclass(frozen=True)
class Learner:
    """Never changes, so threads can share it."""

    settings: Settings
    snapshot: Snapshot
    training_data: TrainingData | None = None  # None from loading until the first update
    _held_out: list[tuple[Labels, Predictions]] = field(default_factory=list)  # costly, and passed on while it holds

    @classmethod
    def build(cls, training_data: TrainingData, settings: Settings, previous: Learner | None = None) -> Learner:
        """The heavy step. What still serves is taken over from `previous`."""
        return cls(
            settings, Snapshot.build(training_data, settings, previous.snapshot if previous else None), training_data
        )

    def updated(self, training_data: TrainingData) -> Learner:
        """`training_data` is the whole current state. Every difference to what has been learned counts at once."""
        snapshot = self.snapshot.updated(training_data, self.settings)
        return Learner(self.settings, snapshot, training_data, self._held_out if snapshot is self.snapshot else [])

    @cached_property
    def stale(self) -> bool:
        """Whether building anew would be worth its cost."""
        return self.training_data is not None and self.snapshot.is_stale(self.training_data)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return flatten(self.snapshot, "snapshot")

    @classmethod
    def from_arrays(cls, arrays: Arrays, settings: Settings) -> Learner:
        return cls(settings, restore(Snapshot, arrays, "snapshot"))

    def predict(self, documents: Documents, ids: Ids | None = None) -> Predictions:
        """`ids` are given for stored messages, which may be among the labels themselves."""
        parts = []
        for rows in chunks(len(documents)):
            vectors = self.snapshot.weighting.vectors(documents.take(np.arange(len(documents))[rows]), self.settings)
            parts.append(self.assess(vectors, None if ids is None else ids[rows])[0])
        return Predictions.join(parts)

    def assess(self, vectors: Vectors, ids: Ids | None) -> tuple[Predictions, Floats]:
        """The predictions, and the belief in each of the classifier's folders."""
        predictions, beliefs = self.snapshot.classifier.assess(vectors, ids)
        if ids is not None:
            labels = self.snapshot.labels
            predictions.evidence[:, GateFeature.LEFT] = np.isin(ids, labels.message[labels.basis == Basis.LEFT])
        return predictions, beliefs

    def vectors(self, messages: Ids) -> Vectors:
        assert self.training_data is not None
        return Vectoriser(self.training_data, self.settings, self.snapshot.weighting).vectors(messages)

    def gate(self, outcomes: Outcomes, backlog: bool) -> Gate:
        """The gate for new mail, or for sorting what is in the inbox already."""
        outcomes = usable(outcomes)
        from_answers = cross_validation.applies(self.snapshot.labels)
        if from_answers:
            if not self._held_out:
                self._held_out.append(cross_validation.cross_validate(self.snapshot, self.settings))
            outcomes = cross_validation.merged(outcomes, *self._held_out[0])
        outcomes = outcomes.take(outcomes.guess != NO_FOLDER)
        sample = self._sample(backlog) if backlog or from_answers else None
        gate = Gate.measure(outcomes, self.settings.precision_target, sample)
        if len(np.unique(self.snapshot.labels.folder)) < 2:
            reason = "It has not yet seen mail go to two different places. File mail or answer questions."
            return Gate(gate.calibration, 1, reason, gate.checked)
        return gate

    def explain(self, documents: Documents, folder: int) -> list[tuple[int, float]]:
        """The terms of one message that pull it to `folder` rather than to its strongest rival, strongest first."""
        classifier = self.snapshot.classifier
        own = classifier.folders == folder
        if not own.any():
            return []
        vector = self.snapshot.weighting.vectors(documents, self.settings)
        contributions, beliefs = classifier.contributions(vector), classifier.assess(vector)[1][0]
        rival = 0 if own.all() else contributions[np.where(own, -1, beliefs).argmax()]
        return _by_term(vector.features, contributions[own][0] - rival)

    def top_terms(self, folder: int, count: int) -> list[tuple[int, float]]:
        classifier = self.snapshot.classifier
        if booster := classifier.booster:
            return _by_term(booster.features, booster.contributions(booster.features, np.array([folder]))[0], count)
        return _by_term(*classifier.bayes.telling_features(folder), count)

    def rules(self) -> list[BoostingRound]:
        classifier = self.snapshot.classifier
        return classifier.booster.listed(classifier.folders) if classifier.booster else []

    def vocabulary(self) -> tuple[Ids, Ids, Mask]:
        """The keys of all words, how often each occurs, and whether it is within the limits."""
        return self.snapshot.weighting.vocabulary()

    def _sample(self, backlog: bool) -> Predictions | None:
        if self.training_data is None:
            return None
        pool = self.training_data.pool
        mail = pool.message[pool.askable & (pool.filed_in == NO_FOLDER)] if backlog else pool.message
        if not len(mail):
            return None
        mail = mail[:: 1 + len(mail) // SAMPLE]
        predictions = self.assess(self.vectors(mail), mail)[0]
        predictions.evidence[:, GateFeature.LEFT] *= backlog  # new mail is like it, but has not been left
        return predictions


def usable(outcomes: Outcomes) -> Outcomes:
    """No outcomes come with evidence of no width."""
    return replace(outcomes, evidence=outcomes.evidence.reshape(len(outcomes), len(GateFeature)))


def _by_term(features: Ids, values: Floats, count: int | None = None) -> list[tuple[int, float]]:
    """The positive sums, highest first. A word of the subject is two features."""
    terms, places = np.unique(term_of(features), return_inverse=True)
    sums = np.bincount(places, values, len(terms))
    best = np.argsort(-sums, kind="stable")[: np.count_nonzero(sums > 0)][:count]
    return list(zip(terms[best].tolist(), sums[best].tolist(), strict=True))

"""All that has been learned. Building it is slow; bringing it up to date is quick."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import inf

import numpy as np

from itmd.model.data import NO_IDS, Basis, Ids, Labels, Settings, TrainingData
from itmd.model.ensemble import Classifier, fit, with_words
from itmd.model.features import recent
from itmd.model.features.recent import RecentExamples
from itmd.model.features.tfidf import Weighting
from itmd.model.features.vectors import distinct
from itmd.model.unlabelled import embedding
from itmd.model.unlabelled.embedding import Embedding
from itmd.model.unlabelled.pseudo_labels import trust_in_pool
from itmd.model.vectoriser import Vectoriser

MAX_CORRECTED = 200
FEW_LABELS = 300  # up to here there is an embedding even if no label is spread, to find typical messages
MIN_EMBEDDED = 10
EMBEDDING_COVERAGE = 0.8  # an embedding serves while it knows this share of the mail that a new one would

# When to build anew. Shares keep that rare for a big mailbox.
STALE_GROWTH = 0.15  # more messages than the weighting knows
STALE_LABELS = 0.05  # of the labels have changed, and every command must catch up with them
MIN_STALE = 20
STALE_LAG = 0.02  # the same for changes that an expert has not learned
MAX_LAG = 200


@dataclass(frozen=True)
class Snapshot:
    weighting: Weighting
    measured: int  # how many messages the weighting was measured on
    changes: int  # how many labels have been added or taken back since it was built
    corrected: Ids  # the old messages that the user has labelled last
    embedding: Embedding | None
    classifier: Classifier

    @property
    def labels(self) -> Labels:
        return self.classifier.labels

    @classmethod
    def build(cls, data: TrainingData, settings: Settings, previous: Snapshot | None) -> Snapshot:
        messages = _all_messages(data)
        weighting = Weighting.measure(messages, data.read, settings, _keyword_keys(data))
        vectoriser = Vectoriser(data, settings, weighting)
        corrected = previous._corrected_by(data.labels) if previous else NO_IDS
        embedded = previous.embedding if previous else None
        if not len(wanted := _embedding_messages(data)):
            embedded = None
        elif not _covers(embedded, wanted):
            embedded = Embedding.fit(wanted, vectoriser.vectors(wanted))
        examples = _examples(vectoriser, corrected)
        classifier = fit(replace(vectoriser, held=examples), data.labels, examples, embedded)
        return cls(weighting, len(messages), 0, corrected, embedded, classifier)

    def updated(self, data: TrainingData, settings: Settings) -> Snapshot:
        labels, old = data.labels, self.classifier
        unchanged = all(
            np.array_equal(getattr(labels, column), getattr(self.labels, column))
            for column in ("message", "folder", "basis")
        )
        if unchanged and (with_words(data.keywords), with_words(data.names)) == (old.keywords, old.names):
            return self
        vectoriser, corrected = Vectoriser(data, settings, self.weighting, old.examples), self._corrected_by(labels)
        classifier = fit(vectoriser, labels, _examples(vectoriser, corrected), self.embedding, old, inf)
        before, after = self.labels.strong(), labels.strong()
        changes = self.changes + len(after.without(before)) + len(before.without(after))
        return replace(self, changes=changes, corrected=corrected, classifier=classifier)

    def is_stale(self, data: TrainingData) -> bool:
        strong, wanted = self.classifier.sizes.sum(), _embedding_messages(data)
        return bool(
            self.changes > max(STALE_LABELS * strong, MIN_STALE)
            or any(expert.lag > min(STALE_LAG * strong, MAX_LAG) for expert in self.classifier.experts)
            or len(_all_messages(data)) > (1 + STALE_GROWTH) * self.measured
            or (len(wanted) and not _covers(self.embedding, wanted))
            or self.weighting.bans(_keyword_keys(data))
        )

    def _corrected_by(self, labels: Labels) -> Ids:
        added = labels.strong().without(self.labels.strong())
        by_user = added.message[(added.basis == Basis.MOVED) | (added.basis == Basis.ANSWERED)]
        if len(by_user) > MAX_CORRECTED:  # a reorganisation, which says nothing of what is current
            return self.corrected
        old = by_user[~np.isin(by_user, labels.strong().message[-recent.CORRECTION_AGE :])]
        return np.concatenate([self.corrected, old])[-MAX_CORRECTED:]


def _all_messages(data: TrainingData) -> Ids:
    return distinct(np.concatenate([data.labels.message, data.pool.message]))


def _embedding_messages(data: TrainingData) -> Ids:
    """What an embedding should hold: some labels and the latest of the pool. Nothing if none is needed."""
    strong, pool = data.labels.strong(), data.pool.message
    if len(pool) < MIN_EMBEDDED or (len(strong) > FEW_LABELS and not trust_in_pool(data.labels, len(pool))):
        return NO_IDS
    labelled = strong.message[-recent.MAX_STRONG :]
    return distinct(np.concatenate([labelled, pool[len(labelled) - embedding.MAX_MESSAGES :]]))


def _covers(embedded: Embedding | None, wanted: Ids) -> bool:
    return embedded is not None and bool(np.isin(wanted, embedded.message).mean() >= EMBEDDING_COVERAGE)


def _keyword_keys(data: TrainingData) -> Ids:
    return np.array([key for keys in data.keywords.values() for key in keys], np.int64)


def _examples(vectoriser: Vectoriser, corrected: Ids) -> RecentExamples:
    labels = vectoriser.training_data.labels
    age = recent.ages(labels, corrected)
    rows = recent.choose(labels, age)
    return RecentExamples(labels.take(rows), age[rows], vectoriser.vectors(labels.message[rows]))

"""All that has been learned. Building it is slow; bringing it up to date is quick."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from itmd.model.data import NO_IDS, Basis, Ids, Labels, Settings, TrainingData
from itmd.model.ensemble import LASTING_WEIGHT, Classifier, assemble, with_pool, with_ridge
from itmd.model.experts.boostexter import Booster
from itmd.model.experts.naive_bayes import NO_COUNTS, ClassCounts
from itmd.model.features import recent
from itmd.model.features.recent import NO_WINDOW, RecentExamples
from itmd.model.features.tfidf import Weighting
from itmd.model.features.vectors import distinct, find
from itmd.model.unlabelled import embedding
from itmd.model.unlabelled.embedding import Embedding
from itmd.model.unlabelled.pseudo_labels import trust_in_pool
from itmd.model.vectoriser import Vectoriser

MAX_CORRECTED = 200
FEW_LABELS = 300  # up to here the embedding is surveyed even if no label is spread, to find typical messages
MIN_LANDSCAPE = 10
LANDSCAPE_COVERAGE = 0.8  # a embedding serves while it knows this share of the mail that a new one would

# When to build anew. Shares keep that rare for a big mailbox.
STALE_GROWTH = 0.15  # more messages than the weighting knows
STALE_LABELS = 0.05  # of the labels have changed, and every command must catch up with them
MIN_STALE = 20
STALE_RULES = 0.02  # the same for BoosTexter, whose rules know nothing of a change
MAX_UNBOOSTED = 200


@dataclass(frozen=True)
class Snapshot:
    weighting: Weighting
    measured: int  # how many messages the weighting was measured on
    changes: int  # how many labels have been added or taken back since it was built
    corrected: Ids  # the messages that the user has labelled last
    labels: Labels
    embedding: Embedding | None
    classifier: Classifier

    @property
    def lasting(self) -> tuple[ClassCounts, ClassCounts]:
        """The tally of the strong labels when it was built, and that of the changes since."""
        built, since, *_ = self.classifier.bayes.tallies
        return built, since

    @classmethod
    def build(cls, training_data: TrainingData, settings: Settings, previous: Snapshot | None) -> Snapshot:
        labels, strong = training_data.labels, training_data.labels.strong()
        messages = _all_messages(training_data)
        weighting = Weighting.measure(messages, training_data.read, settings, _keyword_keys(training_data))
        vectoriser = Vectoriser(training_data, settings, weighting)
        corrected = previous._corrected_by(labels) if previous else NO_IDS
        surveyed = previous.embedding if previous else None
        if not len(wanted := _embedding_messages(training_data)):
            surveyed = None
        elif not _covers(surveyed, wanted):
            surveyed = Embedding.fit(wanted, vectoriser.vectors(wanted))
        built = vectoriser.tally(strong)
        fitted = _fit(
            vectoriser,
            (built, NO_COUNTS),
            _window(vectoriser, NO_WINDOW, corrected),
            vectoriser.booster(strong),
            surveyed,
        )
        return cls(weighting, len(messages), 0, corrected, labels, surveyed, fitted)

    def updated(self, training_data: TrainingData, settings: Settings) -> Snapshot:
        labels, old = training_data.labels, self.classifier
        unchanged = all(
            np.array_equal(getattr(labels, column), getattr(self.labels, column))
            for column in ("message", "folder", "basis")
        )
        if unchanged and _keywords(training_data) == old.keywords:
            return self
        vectoriser = Vectoriser(training_data, settings, self.weighting)
        before, after = self.labels.strong(), labels.strong()
        added, retracted = _not_in(after, before), _not_in(before, after)
        built, since = self.lasting
        since = ClassCounts.merge([since, vectoriser.tally(added), vectoriser.tally(retracted, -LASTING_WEIGHT)])
        corrected = self._corrected_by(labels)
        fitted = _fit(
            vectoriser, (built, since), _window(vectoriser, old.window, corrected), old.booster, self.embedding
        )
        changes = self.changes + len(added) + len(retracted)
        return replace(self, changes=changes, corrected=corrected, labels=labels, classifier=fitted)

    def is_stale(self, training_data: TrainingData) -> bool:
        strong = np.count_nonzero(self.labels.basis != Basis.LEFT)
        if self.classifier.booster and self.changes > min(STALE_RULES * strong, MAX_UNBOOSTED):
            return True
        wanted = _embedding_messages(training_data)
        return bool(
            self.changes > max(STALE_LABELS * strong, MIN_STALE)
            or len(_all_messages(training_data)) > (1 + STALE_GROWTH) * self.measured
            or (len(wanted) and not _covers(self.embedding, wanted))
            or self.weighting.bans(_keyword_keys(training_data))
        )

    def _corrected_by(self, labels: Labels) -> Ids:
        added = _not_in(labels.strong(), self.labels.strong())
        by_user = added.message[(added.basis == Basis.MOVED) | (added.basis == Basis.ANSWERED)]
        if len(by_user) > MAX_CORRECTED:  # a reorganisation, which says nothing of what is current
            return self.corrected
        return np.concatenate([self.corrected, by_user])[-MAX_CORRECTED:]


def _all_messages(training_data: TrainingData) -> Ids:
    return distinct(np.concatenate([training_data.labels.message, training_data.pool.message]))


def _embedding_messages(training_data: TrainingData) -> Ids:
    """What a embedding should hold: some labels and the latest of the pool. Nothing if none is needed."""
    strong, pool = training_data.labels.strong(), training_data.pool.message
    if len(pool) < MIN_LANDSCAPE or (len(strong) > FEW_LABELS and not trust_in_pool(training_data.labels, len(pool))):
        return NO_IDS
    labelled = strong.message[-recent.MAX_FIRM :]
    return distinct(np.concatenate([labelled, pool[len(labelled) - embedding.MAX_MESSAGES :]]))


def _covers(surveyed: Embedding | None, wanted: Ids) -> bool:
    return surveyed is not None and bool(np.isin(wanted, surveyed.message).mean() >= LANDSCAPE_COVERAGE)


def _not_in(labels: Labels, others: Labels) -> Labels:
    return labels.take(~find(labels.pairs(), np.sort(others.pairs()))[1])


def _keywords(training_data: TrainingData) -> Mapping[int, tuple[int, ...]]:
    return {folder: tuple(keys) for folder, keys in training_data.keywords.items() if keys}


def _keyword_keys(training_data: TrainingData) -> Ids:
    return np.array([key for keys in training_data.keywords.values() for key in keys], np.int64)


def _window(vectoriser: Vectoriser, old: RecentExamples, corrected: Ids) -> RecentExamples:
    labels = vectoriser.training_data.labels
    age = recent.ages(labels, corrected)
    rows = recent.choose(labels, age)
    return old.moved_to(labels.take(rows), age[rows], vectoriser.vectors)


def _fit(
    vectoriser: Vectoriser,
    tallies: tuple[ClassCounts, ...],
    kept: RecentExamples,
    rules: Booster | None,
    surveyed: Embedding | None,
) -> Classifier:
    training_data = vectoriser.training_data
    classifier = assemble(training_data.labels.strong().folder, tallies, kept, _keywords(training_data), rules)
    if vectoriser.settings.model != "blend":
        return classifier
    return with_pool(
        with_ridge(classifier), surveyed, trust_in_pool(training_data.labels, len(training_data.pool.message))
    )

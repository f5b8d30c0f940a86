"""Predicts recent labels from the ones before them, so that the gate has evidence from the first day."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from itmd.model.data import NO_FOLDER, NO_IDS, Ids, Predictions, Settings, TrainingData
from itmd.model.ensemble import LASTING_WEIGHT, Classifier, assemble, with_ridge
from itmd.model.experts.naive_bayes import ClassCounts
from itmd.model.experts.ridge import Ridge
from itmd.model.features import recent
from itmd.model.features.recent import RecentExamples
from itmd.model.features.tfidf import Weighting
from itmd.model.vectoriser import Vectoriser

MAX_FIRM_REPLAYED = 2000
MAX_REPLAYED = 4000  # with the mail that was left in the inbox
EARLIER_WINDOW = 2000  # labels from before those
WEIGHTING_SAMPLE = 20_000
STEPS = 20  # how often it stops to learn what it has predicted
STEPS_PER_BOOSTING = 7


def replay(training_data: TrainingData, settings: Settings) -> tuple[Ids, Predictions]:
    """Each message once, in the order of time. Those that came before any folder are left out."""
    sample = training_data.labels.message[:: -(1 + len(training_data.labels) // WEIGHTING_SAMPLE)]
    vectoriser = Vectoriser(training_data, settings, Weighting.measure(sample, training_data.read, settings, NO_IDS))
    messages, parts = [], []
    for classifier, coming in _steps(vectoriser):
        messages.append(coming.labels.message)
        parts.append(classifier.predict(coming.vectors.compact()))
    predictions = Predictions.join(parts)
    guessed = predictions.folders[:, 0] != NO_FOLDER
    return np.concatenate(messages)[guessed], predictions.take(guessed)


def _steps(vectoriser: Vectoriser) -> Iterator[tuple[Classifier, RecentExamples]]:
    """The classifier as it would have been at each step, and the labels that came next."""
    labels = vectoriser.training_data.labels
    age = recent.ages(labels, NO_IDS)
    start = max(int(np.sum(age >= MAX_FIRM_REPLAYED)), len(labels) - MAX_REPLAYED)
    earlier = labels.take(slice(start))
    lasting = vectoriser.tally(earlier.strong())

    # One window and one factorisation serve every step, each of which sees a leading part of them.
    rows = np.concatenate([recent.choose(earlier, age[:start], EARLIER_WINDOW), np.arange(start, len(labels))])
    whole = RecentExamples(labels.take(rows), age[rows], vectoriser.vectors(labels.message[rows]))
    ridge = (
        Ridge(whole.vectors.take(whole.strong), whole.age[whole.strong])
        if vectoriser.settings.model == "blend"
        else None
    )
    is_first_label = np.isin(rows, np.unique(labels.message, return_index=True)[1])

    booster = None
    for step, (begin, end) in enumerate(pairwise(np.linspace(start, len(labels), STEPS + 1).astype(np.int64))):
        known, future = labels.take(slice(begin)).strong(), labels.take(slice(begin, None)).strong()
        if step % STEPS_PER_BOOSTING == 0:
            booster = vectoriser.booster(known)
        learned = whole.take(whole.strong & (start <= rows) & (rows < begin))
        tallies = lasting, ClassCounts.of(learned.vectors, learned.labels.folder, LASTING_WEIGHT)
        past = whole.take(rows < begin)
        classifier = assemble(known.folder, tallies, replace(past, age=past.age - len(future)), {}, booster)
        coming = whole.take((begin <= rows) & (rows < end) & is_first_label)
        yield with_ridge(classifier, ridge) if ridge else classifier, coming

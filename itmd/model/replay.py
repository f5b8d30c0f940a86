"""Predicts recent labels from the ones before them, so that the gate has outcomes from the first day."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np

from itmd.model.data import NO_FOLDER, NO_IDS, Basis, Ids, Predictions
from itmd.model.ensemble import fit
from itmd.model.features import recent
from itmd.model.features.recent import RecentExamples
from itmd.model.learner import Learner
from itmd.model.ranking.neighbours import MessageBatch
from itmd.terms import Documents

MAX_STRONG_REPLAYED = 2000
MAX_REPLAYED = 4000  # with the mail that was left in the inbox
EARLIER_EXAMPLES = 1500  # labels from before those
STEPS = 20  # how often it stops to learn what it has predicted,
LONG_HISTORY = 1000  # but half as often beyond this many labels, where each step is slow
SLOW_FITS = 3  # how often an expert that is slow to fit does so


def replay(learner: Learner) -> tuple[Ids, Predictions]:
    """Predict each recent message once, in the order of time.

    Left out are those that came before any folder, that itmd never had to file, or that were asked about for being
    special.
    """
    snapshot, labels = learner.snapshot, learner.snapshot.labels
    age = recent.ages(labels, NO_IDS)
    start = max(int(np.sum(age >= MAX_STRONG_REPLAYED)), len(labels) - MAX_REPLAYED)
    # The examples only grow from step to step, so that ridge regression can build on its last fit.
    earlier = recent.choose(labels.take(slice(start)), age[:start], EARLIER_EXAMPLES)
    rows = np.concatenate([earlier, np.arange(start, len(labels))])
    every = RecentExamples(labels.take(rows), age[rows], learner.vectors(labels.message[rows]))
    unfair = labels.message[np.isin(labels.basis, [Basis.DELIVERED, Basis.ANSWERED])]
    is_wanted = np.isin(rows, np.unique(labels.message, return_index=True)[1]) & ~np.isin(every.labels.message, unfair)

    vectoriser = replace(learner.vectoriser, held=every)
    messages, parts = [NO_IDS], [learner.predict(Documents.unpack([]))]
    classifier, max_lag = snapshot.classifier, 0.0  # at first it must forget all that is to come
    steps = STEPS if len(labels) <= LONG_HISTORY else STEPS // 2
    for begin, end in pairwise(np.linspace(start, len(labels), steps + 1).astype(np.int64)):
        coming = every.take((begin <= rows) & (rows < end) & is_wanted)
        if not len(coming.labels):
            continue
        past, future = every.take(rows < begin), labels.take(slice(begin, None)).strong()
        past = replace(past, age=past.age - len(future))
        classifier = fit(vectoriser, labels.take(slice(begin)), past, snapshot.embedding, classifier, max_lag)
        max_lag = (len(labels) - start) / SLOW_FITS
        batch = MessageBatch(coming.vectors.compact(), coming.labels.time, coming.labels.message)
        messages.append(batch.message)
        parts.append(classifier.rank(classifier.shortlist(batch, batch, learner.settings), learner.settings))
    predictions = Predictions.join(parts)
    guessed = predictions.folders[:, 0] != NO_FOLDER
    return np.concatenate(messages)[guessed], predictions.take(guessed)

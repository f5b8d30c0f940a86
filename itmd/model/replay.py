"""Predicts recent lessons from the ones before them, so that the gate has evidence from the first day."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from itmd.model.data import NO_FOLDER, NO_IDS, Ids, Material, Predictions, Settings
from itmd.model.ensemble import LASTING_WEIGHT, Classifier, assemble, with_ridge
from itmd.model.experts.naive_bayes import Tally
from itmd.model.experts.ridge import Ridge
from itmd.model.features import recent
from itmd.model.features.recent import Window
from itmd.model.features.tfidf import Weighting
from itmd.model.vectoriser import Source

MAX_FIRM_REPLAYED = 2000
MAX_REPLAYED = 4000  # with the mail that was left in the inbox
EARLIER_WINDOW = 2000  # lessons from before those
WEIGHTING_SAMPLE = 20_000
STEPS = 20  # how often it stops to learn what it has predicted
STEPS_PER_BOOSTING = 7


def replay(material: Material, settings: Settings) -> tuple[Ids, Predictions]:
    """Each message once, in the order of time. Those that came before any folder are left out."""
    sample = material.lessons.message[:: -(1 + len(material.lessons) // WEIGHTING_SAMPLE)]
    source = Source(material, settings, Weighting.measure(sample, material.read, settings, NO_IDS))
    messages, parts = [], []
    for classifier, coming in _steps(source):
        messages.append(coming.lessons.message)
        parts.append(classifier.predict(coming.vectors.compact()))
    predictions = Predictions.join(parts)
    guessed = predictions.folders[:, 0] != NO_FOLDER
    return np.concatenate(messages)[guessed], predictions.take(guessed)


def _steps(source: Source) -> Iterator[tuple[Classifier, Window]]:
    """The classifier as it would have been at each step, and the lessons that came next."""
    lessons = source.material.lessons
    age = recent.ages(lessons, NO_IDS)
    start = max(int(np.sum(age >= MAX_FIRM_REPLAYED)), len(lessons) - MAX_REPLAYED)
    earlier = lessons.take(slice(start))
    lasting = source.tally(earlier.firm())

    # One window and one factorisation serve every step, each of which sees a leading part of them.
    rows = np.concatenate([recent.choose(earlier, age[:start], EARLIER_WINDOW), np.arange(start, len(lessons))])
    whole = Window(lessons.take(rows), age[rows], source.vectors(lessons.message[rows]))
    ridge = Ridge(whole.vectors.take(whole.firm), whole.age[whole.firm]) if source.settings.model == "blend" else None
    is_first_label = np.isin(rows, np.unique(lessons.message, return_index=True)[1])

    booster = None
    for step, (begin, end) in enumerate(pairwise(np.linspace(start, len(lessons), STEPS + 1).astype(np.int64))):
        known, future = lessons.take(slice(begin)).firm(), lessons.take(slice(begin, None)).firm()
        if step % STEPS_PER_BOOSTING == 0:
            booster = source.booster(known)
        learned = whole.take(whole.firm & (start <= rows) & (rows < begin))
        tallies = lasting, Tally.of(learned.vectors, learned.lessons.folder, LASTING_WEIGHT)
        past = whole.take(rows < begin)
        classifier = assemble(known.folder, tallies, replace(past, age=past.age - len(future)), {}, booster)
        coming = whole.take((begin <= rows) & (rows < end) & is_first_label)
        yield with_ridge(classifier, ridge) if ridge else classifier, coming

"""Predicts recent lessons from the ones before them, so that the gate has evidence from the first day."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np

from itmd.model import window
from itmd.model.classifier import LASTING_WEIGHT
from itmd.model.data import Ids, Material, Predictions, Settings
from itmd.model.fitting import assemble, with_ridge
from itmd.model.naive_bayes import Tally
from itmd.model.ridge import Ridge
from itmd.model.snapshot import Source
from itmd.model.weighting import Weighting

MAX_FIRM_REPLAYED = 2000
MAX_REPLAYED = 4000
EARLIER_WINDOW = 2000
WEIGHTING_SAMPLE = 20_000
STEPS = 20  # how often it stops to learn what it has predicted
BOOSTINGS = 3  # at how many of those BoosTexter is trained anew


def replay(material: Material, settings: Settings) -> tuple[Ids, Predictions]:
    """Each message once, in the order of time. Those that came before any folder are left out."""
    lessons = material.lessons
    age = window.ages(lessons, lessons.message[:0])
    start = max(int(np.sum(age >= MAX_FIRM_REPLAYED)), len(lessons) - MAX_REPLAYED)
    sample = lessons.message[:: -(1 + len(lessons) // WEIGHTING_SAMPLE)]
    source = Source(material, settings, Weighting.measure(sample, material.read, settings, sample[:0]))

    earlier = lessons.take(slice(start))
    lasting = source.tally(earlier.firm())
    context = window.choose(earlier, age[:start], EARLIER_WINDOW)
    rows = np.concatenate([context, np.arange(start, len(lessons))])
    whole = window.Window(lessons.take(rows), age[rows], source.vectors(lessons.message[rows]))
    ridge = Ridge(whole.vectors.take(whole.firm), whole.age[whole.firm]) if settings.model == "blend" else None
    first_rows = np.unique(lessons.message, return_index=True)[1]

    messages, parts, booster = [], [], None
    for step, (begin, end) in enumerate(pairwise(np.linspace(start, len(lessons), STEPS + 1).astype(np.int64))):
        known = lessons.take(slice(begin)).firm()
        if step % -(-STEPS // BOOSTINGS) == 0:
            booster = source.booster(known)
        past = whole.take(rows < begin)
        past = replace(past, age=np.maximum(past.age - (len(lessons.firm()) - len(known)), 0))
        replayed = Tally.of(
            past.vectors, past.lessons.folder, LASTING_WEIGHT * (past.firm & (rows[rows < begin] >= start))
        )
        classifier = assemble(known.folder, (lasting, replayed), past, {}, booster)
        if ridge is not None:
            classifier = with_ridge(classifier, ridge)
        coming = whole.take((begin <= rows) & (rows < end) & np.isin(rows, first_rows))
        messages.append(coming.lessons.message)
        parts.append(classifier.predict(coming.vectors.compact()))

    predictions = Predictions.join(parts)
    guessed = predictions.folders[:, 0] > 0
    return np.concatenate(messages)[guessed], predictions.take(guessed)

"""Evidence for someone who has only answered questions: each answer, guessed by a model that lacks it."""

from __future__ import annotations

import numpy as np

from itmd.model.data import NO_FOLDER, Basis, Ids, Labels, Outcomes, Predictions, Purpose, Settings
from itmd.model.ensemble import LASTING_WEIGHT, assemble, with_pool, with_ridge
from itmd.model.experts.boostexter import Booster
from itmd.model.experts.naive_bayes import ClassCounts
from itmd.model.features.vectors import find
from itmd.model.snapshot import Snapshot
from itmd.model.unlabelled.pseudo_labels import ENOUGH_ANSWERED

FOLDS = 5
MAX_LABELS = 1000  # beyond this there are real outcomes enough, and five fits would be slow


def applies(labels: Labels) -> bool:
    basis = labels.strong().basis
    by_user = basis[basis != Basis.CONFIRMED]
    return len(basis) <= MAX_LABELS and np.sum(by_user == Basis.ANSWERED) >= max(FOLDS, ENOUGH_ANSWERED * len(by_user))


def cross_validate(snapshot: Snapshot, settings: Settings) -> tuple[Labels, Predictions]:
    """The answers, and the guess for each."""
    whole, window = snapshot.classifier, snapshot.classifier.window
    answers = np.flatnonzero(window.labels.basis == Basis.ANSWERED)
    answers = answers[np.argsort(window.labels.folder[answers], kind="stable")]  # so that no fold empties a folder
    folds, parts = [answers[fold::FOLDS] for fold in range(FOLDS)], []
    for fold in folds:
        held = window.take(fold)
        rest = window.take(~np.isin(window.labels.message, held.labels.message))
        known = rest.take(rest.strong)
        rules = whole.booster and Booster.train(
            known.labels, known.vectors, settings.boosting_rounds, known.labels.pairs()
        )
        lasting = ClassCounts.of(known.vectors, known.labels.folder, LASTING_WEIGHT)
        classifier = assemble(known.labels.folder, (lasting,), rest, whole.keywords, rules)
        if whole.coefficients is not None:
            classifier = with_pool(with_ridge(classifier), snapshot.embedding, whole.pool_trust)
        parts.append(classifier.predict(held.vectors))
    return window.labels.take(np.concatenate(folds)), Predictions.join(parts)


def merged(outcomes: Outcomes, answers: Labels, guesses: Predictions) -> Outcomes:
    """The outcomes, with these guesses for the answers. Those made when asking came from a weaker model."""
    order = np.argsort(outcomes.message)
    places, stored = find(answers.message, outcomes.message[order])
    rows = np.where(stored, np.append(order, -1)[places], -1)
    purpose: Ids = np.append(outcomes.purpose, Purpose.NONE)[rows]
    was_left = np.append(outcomes.was_left, False)[rows]
    held = Outcomes(
        answers.message, guesses.folders[:, 0], guesses.evidence, answers.folder, answers.basis, purpose, was_left
    )
    held = held.take((purpose != Purpose.AUDIT) & (held.guess != NO_FOLDER))  # an audit judges the filing as it was
    both = Outcomes.join([held, outcomes.take(~np.isin(outcomes.message, held.message))])
    # The answers' own order is by folder, which must not look like a trend.
    shuffled = np.random.default_rng(0).permutation(len(held))
    return both.take(np.concatenate([shuffled, np.arange(len(held), len(both))]))

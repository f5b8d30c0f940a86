"""Spreads a few labels over the embedding, and hands the result to Naive Bayes as weak extra labels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from itmd.model.data import Basis, Floats, Ids, Labels, Singles
from itmd.model.experts.base import Training
from itmd.model.experts.naive_bayes import ClassCounts, NaiveBayes
from itmd.model.features.recent import RecentExamples
from itmd.model.odds import posteriors
from itmd.model.unlabelled.embedding import Embedding

PENALTY = 1
RIDGE_SHARPNESS = 10  # from scores to log-odds
BAYES_SHARPNESS = 6
GUESS_WEIGHT = 0.3  # of a guessed label, against a real one
EM_ROUNDS = 4
MAX_DRIFT = 0.045  # EM follows the mail's own clusters. It is stopped where those lead away from the user's folders
ENOUGH_ANSWERED = 0.25  # the share of the labels


@dataclass(frozen=True)
class SelfTrainedBayes(NaiveBayes):
    """Naive Bayes that also learns from guessed labels, as far as those can be trusted."""

    @classmethod
    def fit(cls, training: Training, previous: Self | None) -> Self:
        bayes, labelled = super().fit(training, previous), np.unique(training.labels.folder)
        if training.embedding is None or not training.pool_trust or len(labelled) < 2:
            return bayes
        guessed = _guess_pool(
            training.embedding, training.examples, replace(bayes, folders=labelled), training.pool_trust
        )
        return replace(bayes, parts=(*bayes.parts, guessed))


def trust_in_pool(labels: Labels, pool_size: int) -> float:
    """From 0 to 1, how much guessed labels should count.

    They need a pool that outnumbers the labels, and labels that are answers. Answers are drawn from the pool and so
    cover it. Mail that was filed by hand does not: what is left beside it may belong in no folder at all.
    """
    basis = labels.by_hand().basis
    if not len(basis):
        return 0
    coverage = min(1, np.mean(basis == Basis.ANSWERED) / ENOUGH_ANSWERED)
    unlabelled = pool_size / (pool_size + len(labels.strong()))
    return float(np.clip(2 * coverage * unlabelled - 0.5, 0, 1))


def _guess_pool(embedding: Embedding, known: RecentExamples, bayes: NaiveBayes, trust: float) -> ClassCounts:
    """Ridge regression on the embedding's points, then hard EM. Soft EM lets big folders swallow the rest."""
    points = embedding.locate(known.labels.message, known.vectors)
    targets = (known.labels.folder[:, None] == bayes.folders).astype(np.float32)
    scatter = points.T @ points + PENALTY * np.eye(points.shape[1], dtype=np.float32)
    unlabelled = ~np.isin(embedding.message, known.labels.message)
    weights = trust * GUESS_WEIGHT * unlabelled

    def counted(scores: Singles) -> ClassCounts:
        folders, belief = _best(scores, bayes.folders)
        return ClassCounts.of(embedding.vectors, folders, weights * belief)

    def agreement(guessed: ClassCounts) -> float:
        """How many of the real labels the guessed ones alone would give."""
        scores = NaiveBayes(bayes.folders, (guessed,)).scores(known.vectors)
        return float(np.mean(bayes.folders[scores.argmax(axis=1)] == known.labels.folder))

    guessed = counted(RIDGE_SHARPNESS * (embedding.points @ np.linalg.solve(scatter, points.T @ targets)))
    least = agreement(guessed) - MAX_DRIFT
    for _ in range(EM_ROUNDS):
        scores = NaiveBayes(bayes.folders, (*bayes.parts, guessed)).scores(embedding.vectors)
        if agreement(better := counted(BAYES_SHARPNESS * scores)) < least:
            break
        guessed = better
    return guessed


def _best(scores: Singles, folders: Ids) -> tuple[Ids, Floats]:
    return folders[scores.argmax(axis=1)], posteriors(scores.astype(np.float64)).max(axis=1)

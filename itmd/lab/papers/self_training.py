"""Ways for Naive Bayes to learn from messages without a label. Each improves a model of the labelled ones."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import sparse

from itmd.lab.papers.multinomial import Multinomial
from itmd.model.data import Floats
from itmd.model.odds import log_odds, posteriors
from itmd.model.questions.measures import rank_variance, ranks

EM_ROUNDS = 5


def highest_score(scores: Floats) -> Floats:
    """HS trusts a message by the posterior of its best folder."""
    return np.asarray(log_odds(scores).max(axis=1))


def highest_variance(scores: Floats) -> Floats:
    """HV trusts a message by how much its ranks differ between folders."""
    return rank_variance(ranks(log_odds(scores)))


def self_train(
    model: Multinomial, unlabelled: sparse.csr_array, count: int, trust: Callable[[Floats], Floats]
) -> Multinomial:
    """Also learn the `count` most trusted messages, as the model labels them (Balog 2004, section 3.3)."""
    scores = model.scores(unlabelled)
    trusted = np.argsort(-trust(scores), kind="stable")[:count]
    guesses = np.eye(scores.shape[1])[scores[trusted].argmax(axis=1)]
    return model + Multinomial.train(unlabelled[trusted], guesses)


def expectation_maximisation(
    model: Multinomial, unlabelled: sparse.csr_array, weight: float = 1, rounds: int = EM_ROUNDS
) -> Multinomial:
    """Share each message among the folders by its posterior, learn that, and repeat (Nigam et al. 2000, EM-λ)."""
    improved = model
    for _ in range(rounds):
        improved = model + Multinomial.train(unlabelled, weight * posteriors(improved.scores(unlabelled)))
    return improved


def frequency_estimate(model: Multinomial, unlabelled: sparse.csr_array) -> Multinomial:
    """SFE: P(word | folder) ∝ P_labelled(folder | word) · P_unlabelled(word) (Su, Sayyad-Shirabad and Matwin 2011)."""
    totals = model.word_counts.sum(axis=1, keepdims=True)
    folder_given_word = model.word_counts / np.where(totals > 0, totals, 1)
    return Multinomial(folder_given_word * unlabelled.sum(axis=0)[:, None], model.message_counts)

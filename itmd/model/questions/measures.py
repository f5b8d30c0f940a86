"""How much a label for each message would teach. Arrays are messages by folders; equations are Balog's (2004)."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from itmd.model.data import Floats
from itmd.model.odds import posteriors


def ranks(scores: Floats) -> Floats:
    """For each folder, the share of the messages that score higher: 0 is best (section 3.2.1)."""
    higher = np.empty(scores.shape)
    for folder, column in enumerate(-scores.T):
        order = np.argsort(column)
        higher[order, folder] = np.searchsorted(column[order], column[order])
    return higher / len(scores)


def combined_models(ranks_a: Floats, ranks_b: Floats) -> Floats:
    """CM, how far two classifiers disagree (equation 3.4). Ask about the highest."""
    return np.asarray(((ranks_a - ranks_b) ** 2 / 2).sum(axis=1))


def rank_variance(ranks: Floats) -> Floats:
    """Equations 3.11 and 3.12. LW asks about the lowest; HV trusts the highest."""
    return np.asarray(((ranks.mean(axis=1, keepdims=True) - ranks) ** 2).sum(axis=1))


def group_membership(ranks: Floats) -> Floats:
    """GMF, how unclear it is that a message belongs in its best folder alone. Ask about the highest."""
    own = ranks.min(axis=1)  # equation 3.13
    others = (1 - ranks).sum(axis=1) - (1 - own)  # equation 3.14
    return np.asarray(own + others)  # equation 3.15


def committee_disagreement(
    counts: sparse.csr_array,
    log_prior: Floats,
    documents: sparse.csr_array,
    rng: np.random.Generator,
    smoothing: float = 1,
    members: int = 5,
) -> Floats:
    """Query by committee (Bhutani, section 3.3). Ask about the highest.

    `counts` is folders by words, and `documents` messages by words. Each member is a Naive Bayes model whose counts
    are gamma variates around the real ones, which is how a Dirichlet is sampled. Words that a folder has never seen
    keep their smoothed value, so that the members stay sparse.
    """
    by_word = sparse.csr_array(counts.T, dtype=np.float64)
    lengths = documents.sum(axis=1)[:, None]
    opinions = []
    for _ in range(members):
        member = by_word.copy()
        member.data = rng.gamma(member.data)
        unseen = np.log(smoothing / (member.sum(axis=0) + smoothing * max(1, counts.shape[1])))
        member.data = np.log1p(member.data / smoothing)
        opinions.append(posteriors((documents @ member).toarray() + lengths * unseen + log_prior))
    return divergence_to_mean(np.array(opinions))


def divergence_to_mean(opinions: Floats) -> Floats:
    """The mean Kullback-Leibler divergence from each member's posterior to the mean one. Members are the first axis."""
    mean = opinions.mean(axis=0)
    ratios = np.divide(opinions, mean, out=np.ones_like(opinions), where=(opinions > 0) & (mean > 0))
    return np.asarray((opinions * np.log(ratios)).sum(axis=2).mean(axis=0))

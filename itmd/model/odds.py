"""Turns scores into probabilities and log-odds. Arrays are messages by folders; equations are Balog's (2004)."""

from __future__ import annotations

import numpy as np

from itmd.model.data import Floats


def posteriors(scores: Floats) -> Floats:
    """Log-likelihoods as probabilities that sum to one for each message (equation 2.18)."""
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def log_odds(scores: Floats) -> Floats:
    """Log-likelihoods in the order of their posteriors, but without the ties of posteriors that round to one.

    This is what to rank: raw log-likelihoods mostly measure a message's length.
    """
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    others = scores.copy()
    others[rows, best] = -np.inf
    against_best = np.logaddexp.reduce(others, axis=1)
    logs = others - np.logaddexp(scores[rows, best], against_best)[:, None]
    odds = logs - np.log1p(-np.exp(logs))
    odds[rows, best] = scores[rows, best] - against_best
    return np.asarray(odds)

"""Logistic regression that starts from a prior, with an offset of its own for each folder."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from itmd.model.data import Floats, Ids
from itmd.model.features import find

MAX_ITERATIONS = 30
CONVERGED = 1e-4
MAX_STEP = 2  # in log-odds. Newton's method overshoots where nearly all targets agree


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


@dataclass(frozen=True)
class Prior:
    """Normal beliefs about the weights, one for each column, and about the folders' offsets around 0."""

    means: Floats
    deviations: Floats
    folder_deviation: float


@dataclass(frozen=True)
class Logistic:
    weights: Floats
    folders: Ids
    offsets: Floats
    held_out: Floats  # the log-odds of each training row as if it had been left out

    @classmethod
    def fit(cls, columns: Floats, folder: Ids, targets: Floats, weights: Floats, prior: Prior) -> Logistic:
        """The most probable model. Targets may lie between 0 and 1."""
        folders, rows = np.unique(folder, return_inverse=True)
        member = sparse.csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), (len(folders), len(rows)))
        slopes, offsets = prior.means.copy(), np.zeros(len(folders))
        for _ in range(MAX_ITERATIONS):
            log_odds = columns @ slopes + offsets[rows]
            chances = sigmoid(log_odds)
            errors, curvature = weights * (targets - chances), weights * chances * (1 - chances)
            # The offsets' part of the Hessian is diagonal, so they are eliminated first (a Schur complement).
            stiffness = member @ curvature + prior.folder_deviation**-2
            centres = member @ (columns * curvature[:, None]) / stiffness[:, None]
            hessian = (columns.T * curvature) @ columns - (centres.T * stiffness) @ centres
            inverse = np.linalg.inv(hessian + np.diag(prior.deviations**-2))
            offset_pull = member @ errors - offsets * prior.folder_deviation**-2
            step = inverse @ (
                columns.T @ errors - (slopes - prior.means) / prior.deviations**2 - centres.T @ offset_pull
            )
            offset_step = offset_pull / stiffness - centres @ step
            reach = np.abs(columns @ step + offset_step[rows]).max(initial=0)
            slopes += step / max(1, reach / MAX_STEP)
            offsets += offset_step / max(1, reach / MAX_STEP)
            if reach < CONVERGED:
                break
        # One Newton step back for each row (Pregibon 1981).
        centred = columns - centres[rows]
        variance = ((centred @ inverse) * centred).sum(axis=1) + 1 / stiffness[rows]
        return cls(slopes, folders, offsets, log_odds - variance * errors / (1 - variance * curvature))

    def log_odds(self, columns: Floats, folder: Ids) -> Floats:
        places, found = find(folder, self.folders)
        return np.asarray(columns @ self.weights + np.append(self.offsets, 0)[np.where(found, places, -1)])

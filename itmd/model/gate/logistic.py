"""Logistic regression that corrects given log-odds, with an offset of its own for each folder."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from itmd.model.data import Floats, Ids
from itmd.model.features.vectors import find

MAX_ITERATIONS = 30
CONVERGED = 1e-4
MAX_STEP = 2  # in log-odds. Newton's method overshoots where nearly all targets agree


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def with_constant(columns: Floats) -> Floats:
    return np.column_stack([columns, np.ones(len(columns))])


@dataclass(frozen=True)
class Prior:
    """How far from 0 the corrections are expected to lie: standard deviations of normal distributions."""

    deviations: Floats  # of each column's slope
    folder_deviation: float


@dataclass(frozen=True)
class Cases:
    baseline: Floats  # the log-odds to be corrected
    columns: Floats
    folder: Ids


@dataclass(frozen=True)
class Logistic:
    slopes: Floats
    folders: Ids
    offsets: Floats
    held_out: Floats  # the log-odds of each case that it was fitted to, as if that case had been left out

    @classmethod
    def fit(cls, cases: Cases, targets: Floats, weights: Floats, prior: Prior) -> Logistic:
        """The most probable model, by Newton's method. Targets may lie between 0 and 1."""
        columns = cases.columns
        folders, rows = np.unique(cases.folder, return_inverse=True)
        member = sparse.csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), (len(folders), len(rows)))
        slopes, offsets = np.zeros(columns.shape[1]), np.zeros(len(folders))
        for _ in range(MAX_ITERATIONS):
            log_odds = cases.baseline + columns @ slopes + offsets[rows]
            chances = sigmoid(log_odds)
            errors, curvature = weights * (targets - chances), weights * chances * (1 - chances)
            slope_pull = columns.T @ errors - slopes / prior.deviations**2
            offset_pull = member @ errors - offsets / prior.folder_deviation**2

            # The offsets' part of the Hessian is diagonal, so they are eliminated first (a Schur complement).
            stiffness = member @ curvature + prior.folder_deviation**-2
            centres = member @ (columns * curvature[:, None]) / stiffness[:, None]
            hessian = (columns.T * curvature) @ columns - (centres.T * stiffness) @ centres
            covariance = np.linalg.inv(hessian + np.diag(prior.deviations**-2.0))
            slope_step = covariance @ (slope_pull - centres.T @ offset_pull)
            offset_step = offset_pull / stiffness - centres @ slope_step

            reach = np.abs(columns @ slope_step + offset_step[rows]).max(initial=0)
            slopes += slope_step / max(1, reach / MAX_STEP)
            offsets += offset_step / max(1, reach / MAX_STEP)
            if reach < CONVERGED:
                break

        # To leave a case out is about one Newton step back (Pregibon 1981).
        centred = columns - centres[rows]
        variance = ((centred @ covariance) * centred).sum(axis=1) + 1 / stiffness[rows]
        return cls(slopes, folders, offsets, log_odds - variance * errors / (1 - variance * curvature))

    def log_odds(self, cases: Cases) -> Floats:
        places, found = find(cases.folder, self.folders)
        offsets = np.append(self.offsets, 0)[np.where(found, places, -1)]
        return np.asarray(cases.baseline + cases.columns @ self.slopes + offsets)

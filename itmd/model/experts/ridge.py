"""Kernel ridge regression, one folder against all. The kernel is the dot product, fading with distance in time."""

from __future__ import annotations

import numpy as np

from itmd.model.data import Ids, Singles
from itmd.model.features.similarity import Index
from itmd.model.features.vectors import Vectors

PENALTY = 0.3
LASTING_SHARE = 0.35  # of a likeness, the part that never fades
FADING_LABELS = 700  # the rest falls to 1/e over this many labels


def fading(distance: Ids) -> Singles:
    faded = np.exp(distance.astype(np.float32) / -FADING_LABELS)
    return np.asarray(LASTING_SHARE + (1 - LASTING_SHARE) * faded, np.float32)


class Ridge:
    """The factorised kernel of some labels. It serves any leading part of them too, which makes a replay cheap."""

    def __init__(self, vectors: Vectors, age: Ids) -> None:
        from scipy.linalg import cholesky  # slow to import, and predicting can do without

        kernel = np.zeros((len(vectors), len(vectors)), np.float32)
        short_age = age.astype(np.int32)
        for rows, products in Index(vectors).products(vectors):
            upper = slice(rows.start, None)  # the only triangle that the factorisation reads
            np.multiply(
                products[:, upper], fading(np.abs(short_age[rows, None] - short_age[upper])), out=kernel[rows, upper]
            )
        kernel[np.diag_indices(len(kernel))] += PENALTY
        self._factor = cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)

    def coefficients(self, folder: Ids, age: Ids, folders: Ids) -> Singles:
        """Labels by folders, from the first `len(folder)` labels. Times a new message's products, its scores."""
        from scipy.linalg import solve_triangular

        targets = np.zeros((len(self._factor), len(folders)), np.float32)
        targets[: len(folder)] = folder[:, None] == folders
        halfway = solve_triangular(self._factor, targets, lower=True, check_finite=False)
        halfway[len(folder) :] = 0
        solution = solve_triangular(self._factor, halfway, lower=True, trans="T", check_finite=False)
        return np.asarray(solution[: len(folder)] * fading(age)[:, None])

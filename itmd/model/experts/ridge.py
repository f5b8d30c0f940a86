"""Kernel ridge regression, one folder against all. The kernel is the dot product, fading with distance in time."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from itmd.model.arrays import NOT_SAVED
from itmd.model.data import Floats, Ids, Singles
from itmd.model.experts.base import DENSE_CELLS, Training
from itmd.model.features.recent import MAX_STRONG, RecentExamples
from itmd.model.features.similarity import Index
from itmd.model.features.tfidf import chunks
from itmd.model.features.vectors import Vectors

PENALTY = 0.3
LASTING_SHARE = 0.35  # of a likeness, the part that never fades
FADING_LABELS = 700  # the rest falls to 1/e over this many labels
MAX_KEPT_FACTOR = 2000  # examples. Between updates, a bigger one would hold too much of the daemon's memory
STRIP = 750  # columns of the kernel that are worked out together
MIN_SCALE = 0.5  # its scores shrink as the examples become a smaller share of the labels, but no further


@dataclass(frozen=True)
class Factor:
    """The Cholesky factor of some examples' kernel. More examples only add rows to it, which is quick."""

    rows: Floats  # what each row depends on: the message, its weight, and how much younger than the first it is
    lower: Singles  # what lies above its diagonal means nothing

    @classmethod
    def of(cls, examples: RecentExamples, previous: Factor | None) -> Factor:
        from scipy.linalg import cho_factor, solve_triangular  # slow to import, and predicting can do without

        age, weights = examples.age, examples.labels.weights()
        rows = np.column_stack([examples.labels.message, weights, age[0] - age])
        if previous is not None and not np.array_equal(previous.rows, rows[: len(previous.rows)]):
            previous = None
        old = len(previous.rows) if previous else 0
        kernel = _kernel(examples, old)
        corner = kernel[old:]
        corner[np.diag_indices(len(corner))] += PENALTY / weights[old:]
        if previous is None:
            return cls(rows, cho_factor(corner.T, lower=True, overwrite_a=True, check_finite=False)[0])
        side = solve_triangular(previous.lower, kernel[:old], lower=True, check_finite=False).T
        lower = np.zeros((len(rows), len(rows)), np.float32, order="F")
        lower[:old, :old], lower[old:, :old] = previous.lower, side
        lower[old:, old:] = cho_factor((corner - side @ side.T).T, lower=True, check_finite=False)[0]
        return cls(rows, lower)


@dataclass(frozen=True)
class Ridge:
    name: ClassVar[str] = "ridge"
    lag: ClassVar[int] = 0

    coefficients: Singles  # examples by folders. Times a message's products with the examples, its scores
    factor: Factor | None = field(default=None, metadata=NOT_SAVED)

    @classmethod
    def fit(cls, training: Training, previous: Self | None) -> Self:
        ridge = cls.of(training.examples, training.folders, previous.factor if previous else None)
        count = len(ridge.coefficients)
        scale = max(MIN_SCALE, (count / max(1, len(training.labels))) ** 0.5)
        # Once the examples are at their limit, each new one pushes an old one out, and the big factor is of no use.
        is_worth_keeping = count != MAX_STRONG and (count <= MAX_KEPT_FACTOR or not training.is_update)
        return cls(scale * ridge.coefficients, ridge.factor if is_worth_keeping else None)

    @classmethod
    def of(cls, examples: RecentExamples, folders: Ids, previous: Factor | None = None) -> Self:
        from scipy.linalg import cho_solve

        targets = (examples.labels.folder[:, None] == folders).astype(np.float32, order="F")
        if not len(targets):
            return cls(targets)
        factor = Factor.of(examples, previous)
        solution = cho_solve((factor.lower, True), targets, overwrite_b=True, check_finite=False)
        solution *= fading(examples.age)[:, None]
        return cls(solution, factor)

    def scores(self, vectors: Vectors, examples: RecentExamples) -> Singles:
        by_feature = examples.vectors.over(vectors.features).T
        some_folders = chunks(self.coefficients.shape[1], max(1, DENSE_CELLS // max(1, len(vectors.features))))
        return np.hstack([vectors.matrix @ (by_feature @ self.coefficients[:, some]) for some in some_folders])

    def contributions(self, vector: Vectors, examples: RecentExamples) -> Floats:
        weights = examples.vectors.over(vector.features).T @ self.coefficients
        return np.asarray(weights.T * vector.matrix.toarray()[0], np.float64)


def _kernel(examples: RecentExamples, first: int) -> Singles:
    """All examples by those from `first` on. It is symmetric, so most of what lies below its diagonal is left out."""
    age, count = examples.age, len(examples.age)
    kernel, faded = np.zeros((count, count - first), np.float32), fading(np.arange(np.ptp(age) + 1))
    for start in range(first, count, STRIP):
        end = min(start + STRIP, count)
        index, strip = Index(examples.vectors.take(slice(start, end))), kernel[:end, start - first : end - first]
        for some, products in index.products(examples.vectors.take(slice(end))):
            np.multiply(products, faded.take(np.abs(age[:end][some, None] - age[start:end])), out=strip[some])
    return kernel


def fading(distance: Ids) -> Singles:
    faded = np.exp(distance.astype(np.float32) / -FADING_LABELS)
    return np.asarray(LASTING_SHARE + (1 - LASTING_SHARE) * faded, np.float32)

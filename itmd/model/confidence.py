"""The gate: which guesses are sure enough to act on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.model.data import Floats, Mask, Predictions


@dataclass(frozen=True)
class Gate:
    paused: str | None
    checked: int
    expected_precision: float | None = None
    expected_share: float = 0.0
    more_answers_help: bool = True

    def confidence(self, predictions: Predictions) -> Floats:
        return predictions.evidence[:, 0].astype(np.float64)

    def sure(self, predictions: Predictions) -> Mask:
        return (self.confidence(predictions) >= 0.95) & (self.paused is None)

"""The gate: which guesses are sure enough to act on, measured on this user's own mail."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.model.data import NO_FOLDER, Floats, Mask, Outcomes, Predictions
from itmd.model.gate.calibration import Calibration

FLOOR = 0.9  # no message is filed with less confidence, whatever the average would allow
MIN_OUTCOMES = 20
MIN_CONFIDENT = 5
RECENT = 1000  # outcomes that set the threshold
CALIBRATION_WORTH = 100  # what the calibration's own estimate counts for beside them, in outcomes
LATEST = 40  # sure guesses that are watched for a sudden drop
DROP = 0.15  # how far their precision must lie under the target
SETTLED_SHARE = 0.9  # once it files this much, more answers add little
_ADVICE = "File mail or answer questions."


@dataclass(frozen=True)
class Gate:
    calibration: Calibration
    threshold: float
    paused: str | None  # why it files nothing
    checked: int  # outcomes behind it
    expected_precision: float | None = None
    expected_share: float = 0.0

    @classmethod
    def measure(cls, outcomes: Outcomes, target: float, sample: Predictions | None = None) -> Gate:
        """`sample` shows the mail that the gate is for, where the outcomes are not typical of it."""
        calibration, checked = Calibration.fit(outcomes), len(outcomes)
        if checked < MIN_OUTCOMES:
            reason = f"Only {checked} of the {MIN_OUTCOMES} guesses that it needs have been checked. {_ADVICE}"
            return cls(calibration, 1, reason, checked)
        confidence, rightness = calibration.held_out[-RECENT:], calibration.rightness[-RECENT:]
        if np.count_nonzero(confidence >= FLOOR) < MIN_CONFIDENT:
            return cls(calibration, 1, "Too few of its guesses have been both sure and right so far.", checked)
        coming = confidence if sample is None else calibration.confidence(sample.evidence, sample.folders[:, 0])

        thresholds = np.concatenate([[FLOOR], np.sort(confidence[confidence > FLOOR])[: 1 - MIN_CONFIDENT]])
        precision = _precision(thresholds, confidence, rightness, coming)
        passing = np.flatnonzero(precision >= target)
        if not len(passing):
            reason = f"Even its surest guesses were only {int(100 * precision.max())}% right, too few for {target:.0%}."
            return cls(calibration, 1, reason, checked)
        threshold = float(thresholds[passing[0]])
        latest = rightness[confidence >= threshold][-LATEST:]
        if (wrong := float(np.sum(1 - latest))) > (1 - target + DROP) * LATEST:
            return cls(calibration, 1, f"{wrong:.0f} of its last {len(latest)} sure guesses were wrong.", checked)
        share = float(np.mean(coming >= threshold)) if len(coming) else 0.0
        return cls(calibration, threshold, None, checked, float(precision[passing[0]]), share)

    @property
    def more_answers_help(self) -> bool:
        return self.expected_share < SETTLED_SHARE

    def confidence(self, predictions: Predictions) -> Floats:
        """The chance that each best guess is right."""
        guess = predictions.folders[:, 0]
        return np.where(guess == NO_FOLDER, 0.0, self.calibration.confidence(predictions.evidence, guess))

    def sure(self, predictions: Predictions) -> Mask:
        return (self.confidence(predictions) >= self.threshold) & (self.paused is None)


def _precision(thresholds: Floats, confidence: Floats, rightness: Floats, coming: Floats) -> Floats:
    """At each threshold: as measured, but drawn towards the mean confidence, since a few outcomes are noisy."""
    measured, count = _sums_above(thresholds, confidence, rightness)
    claimed, claims = _sums_above(thresholds, coming, coming)
    mean_confidence = (claimed + thresholds) / (claims + 1)
    return (measured + CALIBRATION_WORTH * mean_confidence) / (count + CALIBRATION_WORTH)


def _sums_above(thresholds: Floats, confidence: Floats, values: Floats) -> tuple[Floats, Floats]:
    above = confidence >= thresholds[:, None]
    return above @ values, above.sum(axis=1)

"""Fits the small networks of `itmd.model.ranking.weights` to what the scripted users have seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from itmd.model.data import Floats, Mask, Singles
from itmd.model.odds import posteriors
from itmd.model.ranking.weights import Network, gather, standardised

STEPS = 2500
BATCH = 256
LEARNING_RATE = 0.01
DIGITS = 3


@dataclass(frozen=True)
class Choices:
    """Messages with their candidates. For each, one candidate is right, or none."""

    features: dict[str, Singles]
    is_candidate: Mask
    is_right: Mask
    weights: Floats

    @classmethod
    def join(cls, parts: Sequence[Choices]) -> Choices:
        features = {name: np.vstack([part.features[name] for part in parts]) for name in parts[0].features}
        columns = ((part.is_candidate, part.is_right, part.weights) for part in parts)
        return cls(features, *map(np.concatenate, zip(*columns, strict=True)))

    def take(self, rows: Mask) -> Choices:
        features = {name: values[rows] for name, values in self.features.items()}
        return Choices(features, self.is_candidate[rows], self.is_right[rows], self.weights[rows])


def conditional_logit(choices: Choices, decays: Mapping[str, float]) -> dict[str, float]:
    """The weights of a plain sum that best picks the right candidate, where there is one (McFadden 1974).

    `decays` names the features, each with how strongly its weight is drawn towards 0.
    """
    inputs, decay = list(decays), np.array(list(decays.values()))
    choices = choices.take(choices.is_right.any(axis=1))
    values, weights = gather(inputs, choices.features, choices.is_candidate), choices.weights / choices.weights.sum()

    def loss(slopes: Floats) -> tuple[float, Floats]:
        chances = posteriors(np.where(choices.is_candidate, values @ slopes, -np.inf))
        gradient = np.einsum("mc,mci->i", (chances - choices.is_right) * weights[:, None], values)
        return -weights @ np.log(chances[choices.is_right] + 1e-30) + decay @ slopes**2 / 2, gradient + decay * slopes

    slopes = minimize(loss, np.ones(len(inputs)), jac=True, method="L-BFGS-B").x
    return dict(zip(inputs, slopes.round(DIGITS - 1).tolist(), strict=True))


def fit_network(choices: Choices, inputs: Sequence[str], units: int, decay: float) -> Network:
    """Maximise the likelihood of the right choice, "none" among them, by Adam (Kingma and Ba 2015)."""
    values = gather(inputs, choices.features, choices.is_candidate)
    seen = values[choices.is_candidate]
    means, deviations = (_rounded(figure(seen, axis=0, dtype=np.float64)) for figure in (np.mean, np.std))
    varies = np.array(deviations) > 0
    inputs, means, deviations = (np.array(some)[varies].tolist() for some in (inputs, means, deviations))
    values = standardised(values[..., varies], means, deviations)
    values = np.concatenate([values, np.ones_like(values[..., :1])], axis=2)  # for the biases

    rng, width = np.random.default_rng(0), values.shape[2]
    parameters = [np.zeros(width), rng.normal(0, width**-0.5, (width, units)), rng.normal(0, 0.1, units)]
    linear, hidden, output = parameters = [parameter.astype(np.float32) for parameter in parameters]
    moments = [(np.zeros_like(parameter), np.zeros_like(parameter)) for parameter in parameters]
    batches = rng.choice(len(values), (STEPS, BATCH), p=choices.weights / choices.weights.sum())
    is_slope = np.arange(width) < width - 1
    for step, rows in enumerate(batches, 1):
        x = values[rows].reshape(-1, width)
        active = np.tanh(x @ hidden)
        scores = np.where(choices.is_candidate[rows], (x @ linear + active @ output).reshape(BATCH, -1), -np.inf)
        chances = posteriors(np.column_stack([scores, np.zeros(BATCH, np.float32)]))[:, :-1]
        errors = (chances - choices.is_right[rows]).ravel() / BATCH
        gradients = (
            errors @ x + decay * linear * is_slope,
            x.T @ (errors[:, None] * output * (1 - active**2)) + decay * hidden * is_slope[:, None],
            errors @ active + decay * output,
        )
        rate = LEARNING_RATE * (1 - step / STEPS)
        for parameter, gradient, (mean, square) in zip(parameters, gradients, moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            parameter -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    *slopes, bias = _rounded(linear)
    used = np.vstack([hidden, output]).T[np.abs(output) > 0.01]
    return Network(inputs, means, deviations, slopes, bias, _rounded(used))


def _rounded(values: np.ndarray) -> list:
    return values.astype(np.float64).round(DIGITS).tolist()

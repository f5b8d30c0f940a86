"""The numbers that were fitted across mailboxes, and the small networks that they make up.

`benchmarks/fit.py` writes them all to one file. Features are known by name, so a new one is ignored until the next fit.
"""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from itmd.model.data import Floats, Mask, Singles

Features = Mapping[str, Singles]  # each is messages by candidates, or has one column if it is the same for all

MARGIN = "margin of "  # before a feature's name: by how much the candidate beats the best other one
MAX_DEVIATIONS = 4  # a value further from the usual says nothing more


class Network(msgspec.Struct, frozen=True):
    """A linear function of standardised features, plus one hidden layer."""

    inputs: list[str]
    means: list[float]
    deviations: list[float]
    linear: list[float]
    bias: float
    hidden: list[list[float]]  # for each unit: a weight for each input, its bias, and its weight in the result

    def scores(self, features: Features, is_candidate: Mask) -> Floats:
        """Messages by candidates."""
        values = standardised(gather(self.inputs, features, is_candidate), self.means, self.deviations)
        values = values.reshape(is_candidate.size, len(self.inputs))
        hidden = np.array(self.hidden, np.float32).reshape(-1, len(self.inputs) + 2).T
        scores = values @ np.array(self.linear, np.float32) + np.tanh(values @ hidden[:-2] + hidden[-2]) @ hidden[-1]
        return np.asarray(scores + self.bias, np.float64).reshape(is_candidate.shape)


class Ranker(msgspec.Struct, frozen=True):
    blend: dict[str, float]  # what each expert's score, and a few features of the folder, add to its log-odds
    network: Network  # the log-odds of each candidate against none of them being right


class ModelWeights(msgspec.Struct, frozen=True):
    """One ranker for a history of filed mail, and one for a few answers about a pile. Most mailboxes need one."""

    history: Ranker
    answers: Ranker

    def shares(self, pool_trust: float) -> list[tuple[Ranker, float]]:
        return [pair for pair in ((self.history, 1 - pool_trust), (self.answers, pool_trust)) if pair[1]]


class Weights(msgspec.Struct, frozen=True):
    fitted_on: list[str]
    models: dict[str, ModelWeights]
    any_folder: Network  # from the best candidate, the log-odds that the message belongs in a folder at all


@cache
def load(path: Path) -> Weights:
    return msgspec.json.decode(path.read_bytes(), type=Weights)


@cache
def checksum_of(path: Path) -> int:
    return zlib.crc32(msgspec.json.encode(load(path)))


def gather(inputs: Sequence[str], features: Features, is_candidate: Mask) -> Singles:
    """Messages by candidates by inputs. One that no longer exists is not a number."""
    values = np.empty((len(inputs), *is_candidate.shape), np.float32)
    for name, plane in zip(inputs, values, strict=True):
        plane[:] = features.get(name.removeprefix(MARGIN), np.nan)
        if name.startswith(MARGIN):
            ordered = np.sort(np.where(is_candidate, plane, plane.min(axis=1, keepdims=True)), axis=1)
            plane -= np.where(plane == ordered[:, -1:], ordered[:, -2:-1], ordered[:, -1:])
    return np.ascontiguousarray(np.moveaxis(values, 0, -1))


def standardised(values: Singles, means: Sequence[float], deviations: Sequence[float]) -> Singles:
    scaled = (values - np.array(means, np.float32)) / np.array(deviations, np.float32)
    return np.asarray(np.nan_to_num(scaled.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS), copy=False))

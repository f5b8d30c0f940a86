"""What the gate judges a guess by. The columns of `Predictions.evidence`, a stored format under one signature."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from itmd.model.data import STAYS, Floats, Ids, Mask, Singles
from itmd.model.experts.neighbours import NEIGHBOURS, Neighbours

MAX_ODDS = 12  # log-odds beyond this say nothing more


class GateFeature(IntEnum):
    ODDS = 0  # of the guess against the other folders, as a logarithm
    STAYS_ODDS = 1  # the same of staying, by strong labels, against the guess; 0 where it is negligible
    RIDGE = 2  # the guess's score
    RIDGE_RIVAL = 3  # the best score of another folder
    BAYES_MARGIN = 4
    NEAREST_SAME = 5  # the cosine to the nearest label in the guessed folder
    NEAREST_OTHER = 6
    NEAREST_STAYS = 7
    NEIGHBOURS_SAME = 8  # their share among the nearest strong labels
    NEIGHBOURS_STAYS = 9  # their share among the nearest labels of any kind
    SUPPORT = 10  # how many labels of the guessed folder are near, and how near
    LIST = 11  # from -1 to 1, how far the labels from the same list or newsgroup agree with the guess
    THREAD = 12  # the same for those of its thread
    FOLDER_SIZE = 13  # as a logarithm
    POOL_TRUST = 14
    LEFT = 15  # 1 if the user has read this very message and left it in the inbox


@dataclass(frozen=True)
class ExpertScores:
    """What the models make of some messages. Scores are messages by `folders`."""

    folders: Ids
    ridge: Singles
    bayes: Singles
    same_list: Singles  # how many labels of the folder share one with the message
    same_thread: Singles
    strong: Neighbours
    left: Neighbours


def gather(readings: ExpertScores, beliefs: Floats, best: Ids) -> Singles:
    """The clues to each message's guess, which is column `best`. Those about the model itself are left at 0."""
    rows, folders, strong = np.arange(len(best)), readings.folders, readings.strong
    rivals = (folders != STAYS) & (np.arange(len(folders)) != best[:, None])
    own = beliefs[rows, best] + 1e-12
    same = (strong.folder == folders[best, None]) & (strong.cosine > 0)
    cosine = np.hstack([strong.cosine, readings.left.cosine])
    stays = (np.hstack([strong.folder, readings.left.folder]) == STAYS) & (cosine > 0)
    nearest = np.argsort(-cosine, axis=1, kind="stable")[:, :NEIGHBOURS]

    evidence = np.zeros((len(best), len(GateFeature)), np.float32)
    evidence[:, GateFeature.ODDS] = np.clip(
        np.log(own / (beliefs.sum(axis=1, where=rivals) + 1e-12)), -MAX_ODDS, MAX_ODDS
    )
    evidence[:, GateFeature.STAYS_ODDS] = np.minimum(np.log1p(beliefs[:, folders == STAYS].sum(axis=1) / own), MAX_ODDS)
    evidence[:, GateFeature.RIDGE] = readings.ridge[rows, best]
    evidence[:, GateFeature.RIDGE_RIVAL] = _highest(readings.ridge, rivals)
    evidence[:, GateFeature.BAYES_MARGIN] = readings.bayes[rows, best] - _highest(readings.bayes, rivals)
    evidence[:, GateFeature.NEAREST_SAME] = _highest(strong.cosine, same)
    evidence[:, GateFeature.NEAREST_OTHER] = _highest(strong.cosine, ~same & (strong.folder != STAYS))
    evidence[:, GateFeature.NEAREST_STAYS] = _highest(cosine, stays)
    evidence[:, GateFeature.NEIGHBOURS_SAME] = same.mean(axis=1)
    evidence[:, GateFeature.NEIGHBOURS_STAYS] = np.take_along_axis(stays, nearest, axis=1).mean(axis=1)
    evidence[:, GateFeature.SUPPORT] = np.log1p(strong.cosine.sum(axis=1, where=same))
    for clue, counts in ((GateFeature.LIST, readings.same_list), (GateFeature.THREAD, readings.same_thread)):
        total = counts.sum(axis=1)
        evidence[:, clue] = (2 * counts[rows, best] - total) / (total + 0.5)
    return evidence


def _highest(values: NDArray[np.floating[Any]], among: Mask) -> Singles:
    return np.asarray(values.max(axis=1, where=among, initial=0))

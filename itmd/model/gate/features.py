"""What the gate judges a guess by: the columns of `Predictions.features`. They are stored, under one signature."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from itmd.model.data import Ids, Mask, Singles
from itmd.model.ranking.weights import Features


class GateFeature(IntEnum):
    WHICH_FOLDER = 0  # the ranker's log-odds that the guess is right, if the message belongs in a folder
    ANY_FOLDER = 1  # the log-odds that it does
    ODDS = 2  # the blend's log-odds of the guess against the other folders
    STAYS_ODDS = 3  # the same of staying, by strong labels, against the guess; 0 where it is negligible
    NEAREST_SAME = 4  # the cosine to the nearest example in the guessed folder
    NEAREST_STAYS = 5
    VOTE = 6  # the guessed folder's share of a vote among the nearest examples
    VOTE_STAYS = 7
    SENDER = 8  # from -1 to 1, how far the examples from the same sender agree with the guess; 0 if there are none
    LIST = 9  # the same for its list or newsgroup
    THREAD = 10
    RUN = 11  # log(1 + n), if n earlier messages that nobody has checked are more like it than any label is
    LEFT = 12  # 1 if the user has read this very message and left it in the inbox
    UNTOUCHED = 13  # 1 if itmd knows the mailbox only from answers, and none was about mail like this


SETTLED = 0.9  # as `GateFeature.SENDER`: all of five examples agree, or all but one in forty

_FROM_RANKER = {
    GateFeature.ODDS: "odds",
    GateFeature.STAYS_ODDS: "odds of staying",
    GateFeature.NEAREST_SAME: "nearest",
    GateFeature.NEAREST_STAYS: "nearest staying",
    GateFeature.VOTE: "close vote",
    GateFeature.VOTE_STAYS: "close vote to stay",
    GateFeature.SENDER: "sender agrees",
    GateFeature.LIST: "list agrees",
    GateFeature.THREAD: "thread agrees",
    GateFeature.RUN: "run",
}


def gate_features(features: Features, best: Ids) -> Singles:
    """The columns that are features of the ranker too, for the candidate in place `best`. The others are left at 0."""
    judged = np.zeros((len(best), len(GateFeature)), np.float32)
    for column, name in _FROM_RANKER.items() if features else ():
        values = features[name]
        judged[:, column] = np.take_along_axis(values, np.minimum(best, values.shape[1] - 1), axis=1)[:, 0]
    return judged


def is_settled(features: Singles) -> Mask:
    """For each guess, whether the mail of the message's list or sender has always gone to that folder."""
    return np.asarray(features[..., [GateFeature.SENDER, GateFeature.LIST]].max(axis=-1) >= SETTLED)

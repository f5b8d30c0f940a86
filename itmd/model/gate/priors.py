"""What the clues are taken to say before a user's own outcomes have spoken.

The weights are log-odds for each unit of a clue above its typical value. They are rounded from logistic regressions
on the Enron mailboxes, the SpamAssassin lists and 20 Newsgroups, and are meant as a start, not as the answer.
"""

from __future__ import annotations

import numpy as np

from itmd.model.data import Floats, Singles
from itmd.model.gate.features import GateFeature
from itmd.model.gate.logistic import Prior, with_constant

# fmt: off
_TABLE = {
    #                                          this folder   the same, from      any
    #                       typical  spread    of them all   answers and pool    folder
    GateFeature.ODDS:             (3,       3,        0.3,          0.13,               0.3),
    GateFeature.STAYS_ODDS:       (0,       1,        0,            0,                  -1),
    GateFeature.RIDGE:            (0.6,     0.25,     0,            1.6,                0.5),
    GateFeature.RIDGE_RIVAL:      (0.1,     0.1,      -1.5,         -1,                 1.5),
    GateFeature.BAYES_MARGIN:     (1.5,     1.3,      0.15,         0.1,                -0.2),
    GateFeature.NEAREST_SAME:     (0.35,    0.2,      -0.6,         -0.7,               1),
    GateFeature.NEAREST_OTHER:    (0.15,    0.15,     -1,           -3,                 0.6),
    GateFeature.NEAREST_STAYS:    (0,       0.2,      0,            0,                  -3.5),
    GateFeature.NEIGHBOURS_SAME:  (0.6,     0.3,      1.7,          1.7,                0.5),
    GateFeature.NEIGHBOURS_STAYS: (0,       0.35,     0,            0,                  -3.3),
    GateFeature.SUPPORT:          (0.8,     0.5,      0.7,          0.7,                0.3),
    GateFeature.LIST:             (0,       0.2,      1.5,          1.5,                1),
    GateFeature.THREAD:           (0,       0.3,      1,            1,                  0.5),
    GateFeature.FOLDER_SIZE:      (4.5,     1.5,      0,            0,                  -0.05),
}
_CONSTANTS =                                  (1.4,          2.4,                3.5)
# fmt: on
_TYPICAL, _SPREAD = np.array(list(_TABLE.values()), np.float64)[:, :2].T
_WHICH, _WHICH_WITH_POOL, _ANY = np.array([*(row[2:] for row in _TABLE.values()), _CONSTANTS]).T

# Users differ far more in how predictable they are, and folders too, than in what a clue means.
WHICH_FOLDER = Prior(np.append(0.1 / _SPREAD, 1), folder_deviation=0.8)
ANY_FOLDER = Prior(np.append(0.15 / _SPREAD, 2), folder_deviation=0.6)


def columns(evidence: Singles) -> Floats:
    return with_constant(evidence[:, list(_TABLE)] - _TYPICAL)


def which_folder(evidence: Singles) -> Floats:
    """The log-odds that the guess is the right folder, if any folder is."""
    clues, trust = columns(evidence), evidence[:, GateFeature.POOL_TRUST]
    return np.asarray((1 - trust) * (clues @ _WHICH) + trust * (clues @ _WHICH_WITH_POOL))


def any_folder(evidence: Singles) -> Floats:
    """The log-odds that the message belongs in a folder."""
    return np.asarray(columns(evidence) @ _ANY)

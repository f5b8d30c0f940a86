"""From the evidence for a guess to the chance that it is right, learned from this user's outcomes.

That chance is a product of two: that the message belongs in a folder at all, and that it is then this folder.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.model.clues import Clue
from itmd.model.data import STAYS, Basis, Floats, Ids, Outcomes, Purpose, Singles
from itmd.model.logistic import Logistic, Prior, sigmoid

# For each clue: a typical value and spread, and its weight for "this folder" and for "any folder" before the user's
# outcomes have a say. The weights are rounded from fits on public mailboxes.
_CLUES = {
    Clue.ODDS: (3, 3, 0.3, 0.2),
    Clue.STAYS_ODDS: (0, 1, 0, -1),
    Clue.RIDGE: (0.6, 0.25, 1.5, 1.5),
    Clue.RIDGE_RIVAL: (0.1, 0.1, 0, 0),
    Clue.BAYES_MARGIN: (1.5, 1.3, 0.3, 0),
    Clue.NEAREST_SAME: (0.35, 0.2, -0.8, 0.8),
    Clue.NEAREST_OTHER: (0.15, 0.15, -1, 1),
    Clue.NEAREST_STAYS: (0, 0.2, 0, -3.5),
    Clue.NEIGHBOURS_SAME: (0.6, 0.3, 1, 0),
    Clue.NEIGHBOURS_STAYS: (0, 0.35, 0, -2.5),
    Clue.SUPPORT: (0.8, 0.5, 0.2, 0.5),
    Clue.FOLDER_SIZE: (4.5, 1.5, -0.05, -0.15),
    Clue.POOL_TRUST: (0, 1, 0, 0),
}
_TYPICAL, _SPREAD, _WHICH, _ANY = np.array(list(_CLUES.values()), np.float64).T
WHICH_FOLDER = Prior(np.append(_WHICH, 1.4), np.append(0.3 / _SPREAD, 1), folder_deviation=0.6)
ANY_FOLDER = Prior(np.append(_ANY, 3.5), np.append(0.4 / _SPREAD, 2), folder_deviation=0.6)
LEFT_BY_NEGLECT = Prior(np.array([1.0, 0]), np.array([0.7, 3]), folder_deviation=0.7)
HALF_LIFE = 1000  # of an outcome's weight, in outcomes
FOCUS = 0
MIN_WEIGHT = 0.1
RECENT_AUDITS = 30


@dataclass(frozen=True)
class Neglect:
    """For mail that was left in the inbox, the chance that it belongs in a folder all the same.

    Only answers about such mail can tell. They are carried over to the rest by how much it looks like filed mail.
    """

    filed_unasked: Logistic
    typical: float  # its log-odds for the mail that was asked about
    answers: Logistic
    ceiling: float  # a few answers can't prove much

    @classmethod
    def fit(cls, outcomes: Outcomes, weights: Floats) -> Neglect | None:
        asked = outcomes.was_left & (outcomes.basis != Basis.LEFT)
        named = outcomes.truth[asked] != STAYS
        if not named.any():
            return None
        unasked = (outcomes.truth != STAYS) & ~outcomes.was_left
        filed = Logistic.fit(_columns(outcomes.evidence), outcomes.guess, unasked * 1.0, weights, ANY_FOLDER)
        typical = float(filed.held_out[asked].mean())
        columns = _with_constant(filed.held_out[asked] - typical)
        answers = Logistic.fit(columns, outcomes.guess[asked], named * 1.0, np.ones(len(named)), LEFT_BY_NEGLECT)
        return cls(filed, typical, answers, named.sum() / (named.sum() + 1))

    def chance(self, columns: Floats, guess: Ids) -> Floats:
        likeness = self.filed_unasked.log_odds(columns, guess) - self.typical
        return np.minimum(sigmoid(self.answers.log_odds(_with_constant(likeness), guess)), self.ceiling)


@dataclass(frozen=True)
class Calibration:
    which_folder: Logistic
    any_folder: Logistic
    neglect: Neglect | None
    rightness: Floats  # of each outcome: 1 if it was right, 0 if wrong, and in between if that is not known

    @classmethod
    def fit(cls, outcomes: Outcomes) -> Calibration:
        columns, guess = _columns(outcomes.evidence), outcomes.guess
        weights = 0.5 ** (np.arange(len(outcomes))[::-1] / HALF_LIFE)
        weights *= np.maximum(sigmoid(columns @ WHICH_FOLDER.means) ** FOCUS, MIN_WEIGHT)
        filed, left = outcomes.truth != STAYS, outcomes.basis == Basis.LEFT
        right = (outcomes.truth == guess) * np.where(outcomes.basis == Basis.UNCORRECTED, _audited(outcomes), 1)
        which = Logistic.fit(columns, guess, right, weights * filed, WHICH_FOLDER)
        neglect = Neglect.fit(outcomes, weights)
        belongs = np.where(left, neglect.chance(columns, guess) if neglect else 0.0, filed)
        anywhere = Logistic.fit(columns, guess, belongs, weights, ANY_FOLDER)
        return cls(which, anywhere, neglect, np.where(filed, right, belongs * sigmoid(which.held_out)))

    @property
    def held_out(self) -> Floats:
        """For each outcome, the confidence that it would have had if it had not been among them."""
        return sigmoid(self.which_folder.held_out) * sigmoid(self.any_folder.held_out)

    def confidence(self, evidence: Singles, guess: Ids) -> Floats:
        columns = _columns(evidence)
        belongs = sigmoid(self.any_folder.log_odds(columns, guess))
        belongs_though_left = np.minimum(belongs, self.neglect.chance(columns, guess)) if self.neglect else 0
        belongs = np.where(evidence[:, Clue.LEFT], belongs_though_left, belongs)
        return np.asarray(belongs * sigmoid(self.which_folder.log_odds(columns, guess)))


def _audited(outcomes: Outcomes) -> float:
    """How right the filings are that nobody has looked at. One wrong audit is chance; more are a sign."""
    audits = np.flatnonzero(outcomes.purpose == Purpose.AUDIT)[-RECENT_AUDITS:]
    wrong = int(np.sum(outcomes.truth[audits] != outcomes.guess[audits]))
    return 1 - max(0, wrong - 1) / (len(audits) + 1)


def _columns(evidence: Singles) -> Floats:
    return _with_constant(evidence[:, list(_CLUES)] - _TYPICAL)


def _with_constant(columns: Floats) -> Floats:
    return np.column_stack([columns, np.ones(len(columns))])

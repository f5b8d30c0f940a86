"""Corrects the ranker's chance that a guess is right by this user's own outcomes.

That chance is a product of two: that the message belongs in a folder at all, and that it is then this folder.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.model.data import STAYS, Basis, Floats, Ids, Outcomes, Purpose, Singles
from itmd.model.gate.features import GateFeature
from itmd.model.gate.logistic import Cases, Logistic, Prior, sigmoid, with_constant

HALF_LIFE = 1000  # of an outcome's weight, in outcomes
MIN_PROMISE = 0.3
RECENT_AUDITS = 30
LIKENESS_SLOPE = 3  # how much likelier left mail is to have a folder if it looks like filed mail, until answers tell
LEFT_MAIL = Prior(np.array([0.7, 3]), folder_deviation=0.7)
ACCEPTED_WORTH = 0.1  # of a guess that was accepted with its whole group, against one that was checked
MAX_ACCEPTED_WORTH = 10  # of all of those together, which is too little to open the gate

# The features whose weight a user's outcomes may correct, each with the middle and the breadth of its range.
_CORRECTED = {
    GateFeature.WHICH_FOLDER: (2, 2),
    GateFeature.ODDS: (3, 3),
    GateFeature.STAYS_ODDS: (0, 1),
    GateFeature.NEAREST_SAME: (0.5, 0.25),
    GateFeature.NEAREST_STAYS: (0, 0.25),
    GateFeature.VOTE: (0.75, 0.25),
    GateFeature.VOTE_STAYS: (0, 0.25),
    GateFeature.SENDER: (0, 0.5),
    GateFeature.LIST: (0, 0.25),
    GateFeature.THREAD: (0, 0.25),
    GateFeature.RUN: (0, 0.5),
}
_TYPICAL, _SPREAD = np.array(list(_CORRECTED.values())).T
# Users differ far more in how predictable they are, and folders too, than in what a feature means.
WHICH_FOLDER = Prior(np.append(np.full(len(_CORRECTED), 0.1), 0.6), folder_deviation=0.6)
ANY_FOLDER = Prior(np.append(np.full(len(_CORRECTED), 0.25), 2), folder_deviation=1)


@dataclass(frozen=True)
class LeftMail:
    """For mail that was left in the inbox, the chance that it belongs in a folder all the same.

    Only answers about such mail can tell. They are carried over to the rest by how much it looks like filed mail.
    """

    filed_unasked: Logistic
    typical: float  # its log-odds for the mail that was asked about
    answers: Logistic
    ceiling: float  # a few answers can't prove much

    @classmethod
    def fit(cls, outcomes: Outcomes, weights: Floats) -> LeftMail | None:
        asked = outcomes.was_left & (outcomes.basis != Basis.LEFT)
        named = outcomes.truth[asked] != STAYS
        if not named.any():
            return None
        unasked = (outcomes.truth != STAYS) & ~outcomes.was_left
        filed = Logistic.fit(_any(outcomes.features, outcomes.guess), unasked * 1.0, weights, ANY_FOLDER)
        typical = float(filed.held_out[asked].mean())
        cases = _by_likeness(filed.held_out[asked] - typical, outcomes.guess[asked])
        answers = Logistic.fit(cases, named * 1.0, np.ones(len(named)), LEFT_MAIL)
        return cls(filed, typical, answers, named.sum() / (named.sum() + 1))

    def chance(self, cases: Cases) -> Floats:
        likeness = self.filed_unasked.log_odds(cases) - self.typical
        return np.minimum(sigmoid(self.answers.log_odds(_by_likeness(likeness, cases.folder))), self.ceiling)


@dataclass(frozen=True)
class Calibration:
    which_folder: Logistic
    any_folder: Logistic
    left_mail: LeftMail | None
    rightness: Floats  # of each outcome: 1 if it was right, 0 if wrong, and in between if that is not known
    held_out: Floats  # for each outcome, the confidence that it would have had if it had not been among them

    @classmethod
    def fit(cls, outcomes: Outcomes) -> Calibration:
        which_cases, any_cases = _which(outcomes.features, outcomes.guess), _any(outcomes.features, outcomes.guess)
        # Only high confidence has to be exact, so an outcome weighs less the more doubtful its guess was.
        promise = np.maximum(sigmoid(which_cases.baseline), MIN_PROMISE)
        weights = worth(outcomes) * promise * 0.5 ** (np.arange(len(outcomes))[::-1] / HALF_LIFE)
        filed, left = outcomes.truth != STAYS, outcomes.basis == Basis.LEFT

        unseen = outcomes.basis == Basis.UNCORRECTED
        right = (outcomes.truth == outcomes.guess) * np.where(unseen, _audited_precision(outcomes), 1)
        which = Logistic.fit(which_cases, right, weights * promise * filed, WHICH_FOLDER)
        left_mail = LeftMail.fit(outcomes, weights)
        belongs = np.where(left, left_mail.chance(any_cases) if left_mail else 0.0, filed)
        anywhere = Logistic.fit(any_cases, belongs, weights, ANY_FOLDER)
        held_out = sigmoid(which.held_out) * sigmoid(anywhere.held_out)
        return cls(which, anywhere, left_mail, np.where(filed, right, belongs * sigmoid(which.held_out)), held_out)

    def confidence(self, features: Singles, guess: Ids) -> Floats:
        cases = _any(features, guess)
        belongs = sigmoid(self.any_folder.log_odds(cases))
        belongs_though_left = np.minimum(belongs, self.left_mail.chance(cases)) if self.left_mail else 0
        belongs = np.where(features[:, GateFeature.LEFT], belongs_though_left, belongs)
        return np.asarray(belongs * self.confidence_if_filed(features, guess))

    def confidence_if_filed(self, features: Singles, guess: Ids) -> Floats:
        return sigmoid(self.which_folder.log_odds(_which(features, guess)))


def worth(outcomes: Outcomes) -> Floats:
    """What each outcome counts for. Someone who accepts a group of guesses with one key has hardly checked them."""
    accepted = outcomes.basis == Basis.ACCEPTED
    return np.where(accepted, min(ACCEPTED_WORTH, MAX_ACCEPTED_WORTH / max(1, accepted.sum())), 1)


def _audited_precision(outcomes: Outcomes) -> float:
    """How right the filings are that nobody has looked at. One wrong audit is chance; more are a sign."""
    audits = np.flatnonzero(outcomes.purpose == Purpose.AUDIT)[-RECENT_AUDITS:]
    wrong = int(np.sum(outcomes.truth[audits] != outcomes.guess[audits]))
    return 1 - max(0, wrong - 1) / (len(audits) + 1)


def _columns(features: Singles) -> Floats:
    return with_constant((features[:, list(_CORRECTED)] - _TYPICAL) / _SPREAD)


def _which(features: Singles, guess: Ids) -> Cases:
    return Cases(features[:, GateFeature.WHICH_FOLDER].astype(np.float64), _columns(features), guess)


def _any(features: Singles, guess: Ids) -> Cases:
    return Cases(features[:, GateFeature.ANY_FOLDER].astype(np.float64), _columns(features), guess)


def _by_likeness(likeness: Floats, guess: Ids) -> Cases:
    return Cases(LIKENESS_SLOPE * likeness, with_constant(likeness), guess)

"""Which messages to ask the user about."""

from __future__ import annotations

import numpy as np

from itmd.model.data import Outcomes, Purpose, Question
from itmd.model.learner import Learner


def choose_questions(learner: Learner, outcomes: Outcomes, count: int, seed: int) -> list[Question]:
    if learner.pool is None:
        return []
    drawn = np.random.default_rng(seed).permutation(learner.pool.message[learner.pool.askable])
    return [Question(int(message), Purpose.UNCERTAIN) for message in drawn[:count]]

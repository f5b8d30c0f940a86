import random
from types import SimpleNamespace

import numpy as np

from itmd.lab.evaluate import judge
from itmd.model.data import Outcomes, Predictions
from itmd.model.gate.threshold import Gate, Targets
from tests.support.world import FILED_TOPICS


def test_plain_topics_are_filed_rightly_and_the_rows_add_up(filer):
    before = sorted(filer.files())
    whole, *parts = filer.rows("evaluate")
    assert whole["folder"] is None and {part["folder"] for part in parts} == {*FILED_TOPICS, "INBOX"}
    assert all(whole[key] == sum(part[key] or 0 for part in parts) for key in ("messages", "guessed", "filed", "right"))
    assert whole["guessed"] == whole["messages"] >= whole["filed"] == whole["right"] > 0
    assert "100.0% of them rightly" in filer.itmd("evaluate").output
    assert sorted(filer.files()) == before


def test_folders_that_mean_nothing_are_not_guessed_from_their_own_labels(world):
    dice = random.Random(0)
    for _ in range(300):
        world.deliver("Travel", dice.choice("ABC"), "S")
    whole = world.rows("evaluate")[0]
    assert whole["guessed"] < 0.6 * whole["messages"] and whole["filed"] == 0


def test_a_folder_that_is_never_filled_counts_as_not_filed(filer):
    filer.configure(account="folders.Travel.fill = false")
    assert [row["filed"] for row in filer.rows("evaluate") if row["folder"] == "Travel"] == [0]


def test_no_history_is_said_so(world):
    world.deliver("Travel")
    assert "too little mail" in world.itmd("evaluate", status=1).output


def test_the_gate_sees_only_outcomes_from_before_what_it_judges(monkeypatch):
    def witness(outcomes, targets):
        def sure(made):
            return np.full(len(made.features), outcomes.message.tolist() == list(range(made.features[0, 0])))

        return SimpleNamespace(sure=sure)

    monkeypatch.setattr(Gate, "measure", witness)
    order = np.arange(333)
    outcomes = Outcomes(order, order, order[:, None], order, order, order, order)
    verdicts = judge(
        outcomes, Predictions(order[:, None], order[:, None], order[:, None]), first=33, targets=Targets(0.95)
    )
    assert verdicts.tolist() == [True] * 300

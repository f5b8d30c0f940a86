import numpy as np
import pytest

from itmd.model.data import STAYS, Basis, Outcomes, Purpose
from itmd.model.gate.features import GateFeature
from itmd.model.gate.logistic import sigmoid
from itmd.model.gate.threshold import FLOOR, Gate
from tests.support.topics import guesses, judged, left

STRONG = guesses([9])


def strong(count, folder=1):
    return guesses(np.full(count, 9), folder)


def mixed(*parts):
    outcomes = Outcomes.join(parts)
    return outcomes.take(np.random.default_rng(0).permutation(len(outcomes)))


@pytest.mark.parametrize("target", [0.95, 0.99])
@pytest.mark.parametrize("shift", [-3, 0, 2])
def test_it_reaches_its_target_however_much_the_model_flatters_itself(target, shift):
    rng = np.random.default_rng(1)
    odds = rng.uniform(-2, 12, 8000)
    made, right = guesses(odds), rng.random(8000) < sigmoid(0.7 * odds + shift)
    gate = Gate.measure(judged(made, right).take(slice(2000)), target)
    sure = gate.sure(made)[2000:]
    assert right[2000:][sure].mean() > target - 0.01
    assert right[2000:][sure].mean() == pytest.approx(gate.expected_precision, abs=0.015)
    assert sure.mean() == pytest.approx(gate.expected_share, abs=0.05)
    assert gate.confidence(made)[2000:][sure].min() >= FLOOR


def test_it_pauses_without_evidence():
    gate = Gate.measure(judged(strong(6), True), 0.95)
    assert "6 of the 20" in gate.paused
    assert not gate.sure(STRONG).any()


@pytest.mark.parametrize("count", [25, 100, 1000])
def test_it_pauses_when_its_surest_guesses_are_often_wrong(count):
    assert Gate.measure(judged(strong(count), np.arange(count) % 5 > 0), 0.95).paused


def test_it_pauses_on_a_sudden_drop_and_opens_again():
    good, bad = judged(strong(2000), True), judged(strong(10), False)
    assert "10 of its last 40" in Gate.measure(Outcomes.join([good, bad]), 0.95).paused
    assert not Gate.measure(Outcomes.join([good, bad, judged(strong(40), True)]), 0.95).paused


def test_an_unreliable_folder_is_held_back_alone():
    gate = Gate.measure(mixed(judged(strong(300), True), judged(strong(100, 2), np.arange(100) % 3 > 0)), 0.95)
    assert gate.sure(guesses([9, 9], [1, 2])).tolist() == [True, False]


@pytest.mark.parametrize(
    ("answers", "named", "opens"), [(0, True, False), (1, True, False), (15, True, True), (15, False, False)]
)
def test_only_answers_tell_a_lazy_filer_from_mail_that_belongs_in_the_inbox(answers, named, opens):
    asked = judged(strong(answers), named, Basis.ANSWERED, Purpose.CONFLICT, was_left=True, otherwise=STAYS)
    gate = Gate.measure(mixed(judged(strong(350), True), left(strong(150)), asked), 0.95)
    assert gate.sure(STRONG)[0] == opens


def test_mail_that_was_left_is_sorted_only_after_such_answers():
    was_left = guesses([9])
    was_left.evidence[:, GateFeature.LEFT] = 1
    filed = judged(strong(300), True)
    asked = judged(strong(30), True, Basis.ANSWERED, Purpose.CONFLICT, was_left=True)
    assert not Gate.measure(filed, 0.95).sure(was_left)[0]
    assert Gate.measure(mixed(filed, asked), 0.95).sure(was_left)[0]


@pytest.mark.parametrize(("wrong", "opens"), [(0, True), (1, True), (4, False)])
def test_uncorrected_filings_are_right_unless_audits_disagree(wrong, opens):
    audits = judged(strong(12), np.arange(12) >= wrong, Basis.ANSWERED, Purpose.AUDIT)
    gate = Gate.measure(mixed(judged(strong(500), True, Basis.UNCORRECTED), audits), 0.95)
    assert gate.sure(STRONG)[0] == opens

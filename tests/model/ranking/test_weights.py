import numpy as np
import pytest

from itmd.model.data import Settings
from itmd.model.ensemble import MODELS
from itmd.model.learner import Learner
from itmd.model.ranking.weights import MARGIN, gather, load
from tests.support.topics import Topics


@pytest.mark.parametrize("model", MODELS)
def test_the_shipped_weights_were_fitted_to_the_features_that_there_are(model):
    learner = Learner.build(Topics().file(5).training_data(), Settings(model=model, boosting_rounds=5))
    features = set(learner.shortlist(learner.batch(learner.vectors(np.arange(2)), None)).features)
    fitted = load(Settings.weights)
    history, answers = fitted.models[model].history, fitted.models[model].answers
    assert {name.removeprefix(MARGIN) for name in history.network.inputs + fitted.any_folder.inputs} == features
    assert {name.removeprefix(MARGIN) for name in answers.network.inputs} <= features
    assert {expert.name for expert in MODELS[model]} <= set(history.blend) == set(answers.blend) <= features


def test_a_margin_is_over_the_best_other_candidate():
    values, is_candidate = np.array([[3, 5, 1, 9], [2, 2, 0, 0]], np.float32), np.array([[True] * 3 + [False]] * 2)
    margins = gather([f"{MARGIN}x"], {"x": values}, is_candidate)[:, :3, 0]
    assert margins.tolist() == [[-2, 2, -4], [0, 0, -2]]

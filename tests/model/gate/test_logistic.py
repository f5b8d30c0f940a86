import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from itmd.model.gate.logistic import Cases, Logistic, Prior, sigmoid

PRIOR = Prior(np.array([2.0, 2.0]), folder_deviation=2)


def sample(count):
    rng = np.random.default_rng(0)
    columns, folder = rng.normal(size=(count, 2)), rng.integers(1, 4, count)
    targets = rng.random(count) < sigmoid(columns @ [1, -2] + folder - 2)
    return Cases(np.zeros(count), columns, folder), targets * 1.0, rng.uniform(0.5, 1, count)


def test_it_agrees_with_scikit_learn():
    cases, targets, weights = sample(200)
    design = np.hstack([cases.columns, cases.folder[:, None] == [1, 2, 3]])
    oracle = LogisticRegression(C=4, fit_intercept=False, tol=1e-8).fit(design, targets, weights)
    fitted = Logistic.fit(cases, targets, weights, PRIOR)
    assert fitted.log_odds(cases) == pytest.approx(oracle.decision_function(design), abs=1e-3)


def test_held_out_odds_are_those_of_a_fit_without_the_case():
    cases, targets, weights = sample(200)
    fitted = Logistic.fit(cases, targets, weights, PRIOR)
    for row in range(10):
        without = Logistic.fit(cases, targets, weights * (np.arange(200) != row), PRIOR)
        assert fitted.held_out[row] == pytest.approx(without.log_odds(cases)[row], abs=0.01)


def test_without_cases_the_baseline_stands():
    fitted = Logistic.fit(*sample(0), PRIOR)
    assert fitted.log_odds(Cases(np.array([1.5]), np.ones((1, 2)), np.array([8]))).tolist() == [1.5]

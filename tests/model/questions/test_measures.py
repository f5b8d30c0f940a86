import numpy as np
import pytest
from scipy import sparse, special, stats

from itmd.model.odds import log_odds, posteriors
from itmd.model.questions import measures

# Balog (2004), table 3.1: the ranks by two classifiers, then CM, LW and GMF.
TABLE = np.array(
    [
        [0.10, 0.60, 0.50, 0.20, 0.70, 0.45, 0.011, 0.140, 1.000],
        [0.30, 0.40, 0.45, 0.35, 0.40, 0.50, 0.003, 0.012, 1.450],
        [0.60, 0.34, 0.40, 0.60, 0.34, 0.40, 0.000, 0.037, 1.340],
        [0.90, 0.60, 0.53, 0.95, 0.50, 0.62, 0.010, 0.077, 1.030],
        [0.24, 0.21, 0.78, 0.20, 0.25, 0.80, 0.002, 0.206, 1.190],
        [0.21, 0.15, 0.47, 0.23, 0.10, 0.60, 0.010, 0.058, 1.470],
    ]
)


def test_the_papers_worked_example():
    first, second = TABLE[:, :3], TABLE[:, 3:6]
    cm, lw = measures.combined_models(first, second), measures.rank_variance(first)
    gmf = measures.group_membership(first)
    assert np.column_stack([cm, lw, gmf]) == pytest.approx(TABLE[:, 6:], abs=0.00051)
    assert (cm.argmax(), lw.argmin(), gmf.argmax()) == (0, 1, 5)


def test_a_rank_is_the_share_of_messages_that_score_higher():
    scores = np.random.default_rng(0).integers(0, 9, (40, 3)).astype(float)
    assert measures.ranks(scores) == pytest.approx((stats.rankdata(-scores, "min", axis=0) - 1) / 40)


def test_an_empty_pool_has_no_ranks():
    assert measures.group_membership(measures.ranks(log_odds(np.empty((0, 3))))).shape == (0,)


def test_posteriors_and_odds_agree_with_scipy():
    scores = np.random.default_rng(0).normal(-5000, 3, (20, 4))
    expected = special.softmax(scores, axis=1)
    assert posteriors(scores) == pytest.approx(expected)
    assert log_odds(scores) == pytest.approx(special.logit(expected))


def test_odds_order_messages_whose_posteriors_round_to_one():
    scores = np.array([[-10.0, -2000, -np.inf], [-9000, -12000, -np.inf], [-50, -1000, -np.inf]])
    assert (measures.ranks(log_odds(scores))[:, 0] * 3).tolist() == [1, 0, 2]


def test_divergence_agrees_with_scipy():
    opinions = np.random.default_rng(0).dirichlet([1, 1, 1], (4, 6))
    opinions[0, 0] = [1, 0, 0]
    expected = stats.entropy(opinions, opinions.mean(axis=0), axis=2).mean(axis=0)
    assert measures.divergence_to_mean(opinions) == pytest.approx(expected)


def test_the_committee_disagrees_where_evidence_is_thin_not_where_it_is_balanced():
    counts = sparse.csr_array([[9000, 5000, 2, 0], [0, 5000, 2, 9000]])
    clear, balanced, thin, empty = measures.committee_disagreement(
        counts, np.log([0.5, 0.5]), sparse.csr_array(3 * np.diag([1, 1, 1, 0])), np.random.default_rng(0)
    )
    assert thin > 0.05
    assert max(clear, balanced, empty) < 0.005

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.naive_bayes import MultinomialNB
from sklearn.semi_supervised import SelfTrainingClassifier

from itmd.lab.papers import self_training
from itmd.lab.papers.multinomial import Multinomial

RNG = np.random.default_rng(0)
TRUTH = np.arange(90) % 3
DOCUMENTS = sparse.csr_array(RNG.poisson(RNG.gamma(1, 0.5, (3, 40))[TRUTH]))
LABELLED, LABELS, UNLABELLED = DOCUMENTS[:6], TRUTH[:6], DOCUMENTS[6:]
MODEL = Multinomial.train(LABELLED, np.eye(3)[LABELS])


def test_highest_score_agrees_with_scikit_learn():
    oracle = SelfTrainingClassifier(MultinomialNB(), criterion="k_best", k_best=20, max_iter=1)
    oracle.fit(DOCUMENTS, np.where(np.arange(90) < 6, TRUTH, -1))
    model = self_training.self_train(MODEL, UNLABELLED, 20, self_training.highest_score)
    assert model.word_counts == pytest.approx(oracle.estimator_.feature_count_.T)


def test_highest_variance_is_the_variance_of_the_posteriors_ranks():
    posteriors = MultinomialNB().fit(LABELLED, LABELS).predict_proba(UNLABELLED)
    expected = 3 * (stats.rankdata(-posteriors, axis=0) / 84).var(axis=1)
    assert self_training.highest_variance(MODEL.scores(UNLABELLED)) == pytest.approx(expected)


def test_em_agrees_with_scikit_learn_on_weighted_copies():
    oracle = MultinomialNB().fit(LABELLED, LABELS)
    copies, labels = sparse.vstack([LABELLED, *[UNLABELLED] * 3]), np.r_[LABELS, np.repeat(range(3), 84)]
    for _ in range(4):
        oracle.fit(copies, labels, np.r_[np.ones(6), 0.3 * oracle.predict_proba(UNLABELLED).T.ravel()])
    model = self_training.expectation_maximisation(MODEL, UNLABELLED, weight=0.3, rounds=4)
    assert model.scores(DOCUMENTS) == pytest.approx(oracle.predict_joint_log_proba(DOCUMENTS))


def test_sfe_shares_each_words_unlabelled_frequency_by_what_the_labels_say_of_it():
    labelled = Multinomial.train(sparse.csr_array([[3, 1, 0], [1, 0, 0]]), np.eye(2))
    model = self_training.frequency_estimate(labelled, sparse.csr_array([[60, 7, 5], [40, 0, 5]]))
    assert model.word_counts.tolist() == [[75, 25], [7, 0], [0, 0]]
    assert model.message_counts.tolist() == [1, 1]

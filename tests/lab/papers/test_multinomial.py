import numpy as np
import pytest
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB

from itmd.lab.papers.multinomial import Multinomial


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    documents, labels = sparse.csr_array(rng.poisson(0.3, (50, 40))), rng.integers(0, 4, 50)
    model = Multinomial.train(documents[:30], np.eye(4)[labels[:30]])
    oracle = MultinomialNB().fit(documents[:30], labels[:30])
    assert model.scores(documents) == pytest.approx(oracle.predict_joint_log_proba(documents))

    model += Multinomial.train(documents[30:], np.eye(4)[labels[30:]])
    oracle.partial_fit(documents[30:], labels[30:])
    assert model.scores(documents) == pytest.approx(oracle.predict_joint_log_proba(documents))


@pytest.mark.filterwarnings("error")
def test_a_folder_without_messages_never_wins():
    model = Multinomial.train(sparse.csr_array([[90, 0]]), np.array([[0.0, 1.0]]))
    assert model.scores(sparse.csr_array([[0, 90]])).argmax() == 1

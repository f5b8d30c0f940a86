from dataclasses import replace

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from itmd.model.data import Basis, Settings
from itmd.model.experts.ridge import PENALTY, Ridge, fading
from itmd.model.learner import Learner
from tests.support.topics import Topics


@pytest.mark.parametrize("earlier", [slice(0), slice(25), slice(60), slice(10, 35)], ids=str)
def test_it_agrees_with_scikit_learn_whichever_fit_it_builds_on(earlier, monkeypatch):
    monkeypatch.setattr("itmd.model.experts.ridge.STRIP", 16)
    mail = Topics().file(20)
    mail.label(30, 2, Basis.ACCEPTED)
    examples = Learner.build(mail.training_data(), Settings()).snapshot.classifier.examples
    examples, folders = replace(examples, age=20 * examples.age), np.array([1, 2, 3])
    ridge = Ridge.of(examples, folders, Ridge.of(examples.take(earlier), folders).factor)

    rows, age, labels = examples.vectors.matrix.toarray(), examples.age, examples.labels
    kernel, targets = rows @ rows.T * fading(abs(age[:, None] - age)), (labels.folder[:, None] == folders) * 1.0
    oracle = KernelRidge(PENALTY, kernel="precomputed").fit(kernel, targets, labels.weights())
    expected = oracle.predict(rows @ rows.T * fading(age))
    assert ridge.scores(examples.vectors, examples) == pytest.approx(expected, abs=1e-4)

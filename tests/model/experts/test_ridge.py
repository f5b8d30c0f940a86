import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge

from itmd.model.data import Settings
from itmd.model.experts.ridge import PENALTY, Ridge, fading
from itmd.model.learner import Learner
from tests.support.topics import Topics


@pytest.mark.parametrize("known", [60, 25])
def test_any_leading_part_agrees_with_scikit_learn(known):
    mail = Topics().file(20)
    vectors = Learner.build(mail.training_data(), Settings()).vectors(np.arange(60))
    age, folder, folders = np.arange(60)[::-1] * 20, np.array(mail.topic[:known]), np.array([1, 2, 3])
    coefficients = Ridge(vectors, age).coefficients(folder, age[:known], folders)

    rows, age = vectors.matrix[:known].toarray(), age[:known]
    kernel = rows @ rows.T * fading(abs(age[:, None] - age))
    oracle = KernelRidge(PENALTY, kernel="precomputed").fit(kernel, (folder[:, None] == folders) * 1.0)
    products = vectors.matrix @ rows.T
    assert products @ coefficients == pytest.approx(oracle.predict(products * fading(age)), abs=1e-4)

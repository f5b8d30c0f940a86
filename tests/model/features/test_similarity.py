import numpy as np
import pytest
from scipy import sparse

from itmd.model.features import similarity
from itmd.model.features.vectors import Vectors


@pytest.mark.parametrize("products_at_once", [10, 1_000_000])
def test_products_are_those_of_the_dense_matrices(monkeypatch, products_at_once):
    monkeypatch.setattr(similarity, "MAX_SPELLED_OUT", products_at_once)
    dice = np.random.default_rng(0)
    is_used = dice.random((230, 80)) < np.geomspace(0.002, 0.6, 80)  # rare features and common ones
    dense = (dice.random(is_used.shape) * is_used).astype(np.float32)
    dense[3] = 0
    mine, theirs = (Vectors(np.arange(80), sparse.csr_array(rows)) for rows in (dense[:30], dense[30:]))
    products = np.vstack([block for _, block in similarity.Index(theirs).products(mine, cells=2500)])
    np.testing.assert_allclose(products, dense[:30] @ dense[30:].T, rtol=1e-5)

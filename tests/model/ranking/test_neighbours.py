import numpy as np
import pytest

from itmd.model.data import STAYS, Basis, Settings
from itmd.model.learner import Learner
from itmd.model.ranking import neighbours
from tests.support.topics import Topics


@pytest.mark.parametrize("cells", [100, neighbours.CELLS])
def test_the_features_are_those_of_plain_cosines(cells, monkeypatch):
    monkeypatch.setattr(neighbours, "CELLS", cells)
    mail = Topics().file(10)
    left = [mail.add(9, STAYS, Basis.LEFT) for _ in range(4)]
    new = np.array([mail.add(topic) for topic in (1, 2, 3, 9, 9, 1, 5)])
    learner = Learner.build(mail.training_data(), Settings())
    shortlist = learner.shortlist(learner.batch(learner.vectors(new), new))

    rows = learner.vectors(np.arange(len(mail.packed))).matrix.toarray()
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    cosine = rows[new] @ rows.T
    nearest = np.column_stack([cosine[:, folder - 1 : 30 : 3].max(axis=1) for folder in (1, 2, 3)])
    expected = np.take_along_axis(nearest, shortlist.folders[:, :3] - 1, axis=1)
    assert shortlist.features["nearest"][:, :3] == pytest.approx(expected, abs=1e-5)
    assert shortlist.features["nearest staying"][:, 0] == pytest.approx(cosine[:, left].max(axis=1), abs=1e-5)
    assert shortlist.features["vote"][:, :3].sum(axis=1) == pytest.approx(1, abs=1e-3)

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from itmd.model.features.kmeans import bisecting_kmeans, central_members, kmeans

either_method = pytest.mark.parametrize("method", [kmeans, bisecting_kmeans])
either_layout = pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])


@either_layout
@pytest.mark.parametrize(("method", "k"), [(kmeans, 4), (bisecting_kmeans, 2)])
def test_finds_directions_whatever_the_lengths(method, k, layout):
    rng = np.random.default_rng(0)
    truth = np.arange(80) % k
    points = (np.eye(6)[truth] + rng.random((80, 6)) / 20) * rng.uniform(0.1, 100, (80, 1))
    assert adjusted_rand_score(truth, method(layout(points), k, rng)) == 1


@either_layout
@pytest.mark.parametrize("seed", range(3))
def test_every_point_is_nearest_to_its_own_centre(layout, seed):
    rng = np.random.default_rng(seed)
    points = normalize(rng.normal(size=(60, 5)))
    clusters = kmeans(layout(points), 6, rng)
    cosines = points @ normalize([points[clusters == cluster].mean(axis=0) for cluster in range(6)]).T
    assert cosines.argmax(axis=1).tolist() == clusters.tolist()
    central = central_members(layout(points), clusters)
    assert clusters[central].tolist() == list(range(6))
    assert cosines[central, range(6)] == pytest.approx([cosines[clusters == c, c].max() for c in range(6)])


def test_bisecting_splits_the_largest_cluster():
    points = np.array([[1, 0.1, 0]] * 10 + [[1, -0.1, 0]] * 10 + [[0, 0.1, 1], [0, -0.1, 1]])
    assert sorted(np.bincount(bisecting_kmeans(points, 3, np.random.default_rng(0)))) == [2, 10, 10]


@either_method
@either_layout
@pytest.mark.parametrize(
    ("rows", "count"), [([], 0), ([[0, 0]] * 3, 1), ([[1, 2], [2, 4]], 1), ([[1, 0], [0, 0], [0, 1], [0, 3]], 2)]
)
def test_points_that_do_not_differ_make_fewer_clusters(method, layout, rows, count):
    points = layout(np.reshape(rows, (-1, 2)).astype(float))
    clusters = method(points, 5, np.random.default_rng(0))
    assert set(clusters) == set(range(count))
    assert len(central_members(points, clusters)) == count

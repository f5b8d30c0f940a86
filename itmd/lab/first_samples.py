"""Which files to label before there is a model (Balog 2004, section 3.1)."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from itmd.lab.batch import Method
from itmd.lab.corpus import Corpus
from itmd.lab.knowledge import limited_counts
from itmd.model.data import Ids
from itmd.model.features.kmeans import bisecting_kmeans, central_members, kmeans


def first_samples(corpus: Corpus, method: Method, count: int, rng: np.random.Generator) -> Ids:
    drawn = rng.permutation(corpus.pool_size)
    if method.first in (None, "random"):
        return drawn[:count]
    counts = limited_counts(corpus, method)[1][: corpus.pool_size]
    points = counts @ sparse.diags_array(np.log(corpus.pool_size / (counts != 0).sum(axis=0)))  # equation 3.1
    cluster = kmeans if method.first == "k-means" else bisecting_kmeans
    central = central_members(points, cluster(points, count, rng))
    return np.concatenate([central, drawn[~np.isin(drawn, central)]])[:count]  # copies make fewer clusters

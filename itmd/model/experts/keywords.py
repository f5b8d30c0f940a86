"""What overrules the models: the user's keywords, and labels that BoosTexter has yet to learn.

A claim is the share of the belief that a folder takes for itself. Arrays are messages by folders.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from itmd.model.data import Floats, Ids
from itmd.model.experts.neighbours import Neighbours
from itmd.model.features.vectors import BLOCK_BITS, Block, Vectors, distinct, find

MAX_CLAIMED = 0.9
MADE_UP_LABELS = 3  # what a keyword weighs against the labels that have that word
NEW_LABEL_CLAIM = 2  # times the squared cosine, so from a cosine of 0.5 on it decides


def granted(beliefs: Floats, claims: Floats) -> Floats:
    total = claims.sum(axis=1, keepdims=True)
    taken = np.minimum(total, MAX_CLAIMED)
    return np.asarray((1 - taken) * beliefs + claims * taken / (total + 1e-12))


def by_keywords(vectors: Vectors, folders: Ids, keywords: Mapping[int, tuple[int, ...]], labels: Vectors) -> Floats:
    claims = np.zeros((len(vectors), len(folders)))
    for folder, keys in keywords.items():
        features = keyword_features(keys)
        claims[:, np.searchsorted(folders, folder)] = vectors.over(features).sign() @ keyword_say(features, labels)
    return claims


def keyword_features(keys: tuple[int, ...]) -> Ids:
    return distinct(np.array(keys, np.int64) << BLOCK_BITS | Block.TEXT)


def keyword_say(features: Ids, labels: Vectors) -> Floats:
    """The claim of each keyword."""
    real_labels = Vectors(features, labels.over(features)).usage()
    return MADE_UP_LABELS / (MADE_UP_LABELS + real_labels)


def by_new_labels(near: Neighbours, folders: Ids, known: Ids) -> Floats:
    """Boosting is too slow to repeat for each correction. Until then a label claims the mail that is like it."""
    claims = np.zeros((len(near.pair), len(folders)))
    is_known = find(near.pair.ravel(), known)[1].reshape(near.pair.shape)
    rows, places = np.nonzero(~is_known & (near.cosine > 0))
    strength = NEW_LABEL_CLAIM * near.cosine[rows, places] ** 2 / 2**places
    np.add.at(claims, (rows, np.searchsorted(folders, near.folder[rows, places])), strength)
    return claims

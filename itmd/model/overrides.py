"""The user's keywords, which overrule what has been learned.

An override is the share of the belief that a folder takes for itself. Arrays are messages by folders.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from itmd.model.data import Floats, Ids
from itmd.model.features.vectors import Block, Vectors, features_of

MAX_OVERRIDE = 0.9
MADE_UP_LABELS = 3  # what a keyword weighs against the labels that have that word


def overridden(beliefs: Floats, overrides: Floats) -> Floats:
    total = overrides.sum(axis=1, keepdims=True)
    taken = np.minimum(total, MAX_OVERRIDE)
    return np.asarray((1 - taken) * beliefs + overrides * taken / (total + 1e-12))


def by_keywords(vectors: Vectors, folders: Ids, keywords: Mapping[int, tuple[int, ...]], labelled: Vectors) -> Floats:
    overrides = np.zeros((len(vectors), len(folders)))
    for folder, keys in keywords.items():
        features = features_of(keys, Block.TEXT)
        overrides[:, np.searchsorted(folders, folder)] = vectors.over(features).sign() @ _shares(features, labelled)
    return overrides


def contributions(features: Ids, folders: Ids, keywords: Mapping[int, tuple[int, ...]], labelled: Vectors) -> Floats:
    """Folders by the features of one message: what its keywords add to the log-odds."""
    added = np.zeros((len(folders), len(features)))
    for folder, keys in keywords.items():
        named = np.isin(features, features_of(keys, Block.TEXT))
        added[np.searchsorted(folders, folder), named] = -np.log1p(-MAX_OVERRIDE * _shares(features[named], labelled))
    return added


def _shares(features: Ids, labelled: Vectors) -> Floats:
    """The override of each keyword, which shrinks as more labelled messages have the word."""
    return MADE_UP_LABELS / (MADE_UP_LABELS + Vectors(features, labelled.over(features)).usage())

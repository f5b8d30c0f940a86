"""The user's prior knowledge of words, and how to simulate it (Balog 2004, section 3.4)."""

from __future__ import annotations

import numpy as np
from scipy import sparse

from itmd.model.data import Floats, Ids

FREQUENT_SHARE = 0.3  # of the vocabulary; rarer words are no use as keywords


def weigh_keywords(documents: sparse.csr_array, keywords: Ids, weight: float) -> sparse.csr_array:
    """Messages by words, with the counts in the columns `keywords` multiplied by `weight`."""
    factors = np.ones(documents.shape[1])
    factors[keywords] = weight
    return documents @ sparse.diags_array(factors)


def representativeness(word_counts: Floats) -> Floats:
    """From 0 to 2 for each row of words by folders: high if frequent, and in one folder alone (equation 3.16)."""
    totals = word_counts.sum(axis=1)
    rank = np.searchsorted(np.sort(totals), totals) / max(1, len(totals) - 1)
    return np.asarray(rank + word_counts.max(axis=1) / np.where(totals > 0, totals, 1))


def representative_words(word_counts: Floats, count: int) -> Ids:
    """The rows of the words that a well-informed user would name, best first."""
    commonest_first = np.argsort(-word_counts.sum(axis=1), kind="stable")
    frequent = commonest_first[: int(np.ceil(FREQUENT_SHARE * len(word_counts)))]
    return frequent[np.argsort(-representativeness(word_counts)[frequent], kind="stable")[:count]]

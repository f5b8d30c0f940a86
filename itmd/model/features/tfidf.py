"""Which words count (Balog 2004, section 4.3)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from itmd.model.data import Ids, Mask, Reader, Settings, Singles
from itmd.model.features.vectors import (
    BLOCK_BITS,
    Block,
    Vectors,
    block_of,
    count_features,
    distinct,
    find,
    term_of,
    weigh,
)
from itmd.terms import Documents


def within_limits(
    frequencies: NDArray[np.number[Any]], minimum: float = 1, maximum: float | None = None, size: int | None = None
) -> Mask:
    """The words whose frequency is from `minimum` to `maximum`; of those, the `size` most frequent."""
    kept = frequencies >= minimum
    if maximum is not None:
        kept &= frequencies <= maximum
    if size is not None:
        candidates = np.flatnonzero(kept)
        commonest_first = np.argsort(-frequencies[candidates].astype(np.float64), kind="stable")
        kept[candidates[commonest_first[size:]]] = False
    return kept


CHUNK = 4000  # messages whose terms are in memory at once


def chunks(count: int, size: int = CHUNK) -> Iterator[slice]:
    """Split `count` rows into slices of `size`. No rows give one empty slice, so that a result has its shape."""
    return (slice(start, start + size) for start in range(0, max(count, 1), size))


@dataclass(frozen=True)
class Weighting:
    features: Ids  # ascending
    frequencies: Singles  # weighted occurrences in all
    idf: Singles  # 0 for words outside the vocabulary's limits
    new_idf: float  # of a feature that had not been seen

    @classmethod
    def measure(cls, messages: Ids, read: Reader, settings: Settings, keywords: Ids) -> Weighting:
        seen, usages, occurrences = [], [], []
        for rows in chunks(len(messages)):
            counts = count_features(read(messages[rows]), settings)
            seen.append(counts.features)
            usages.append(counts.usage().astype(np.float32))
            occurrences.append(counts.matrix.sum(axis=0))
        features = distinct(np.concatenate(seen))
        usage, frequencies = np.zeros((2, len(features)), np.float32)
        for some, used, occurred in zip(seen, usages, occurrences, strict=True):
            places = np.searchsorted(features, some)
            usage[places] += used
            frequencies[places] += occurred

        idf = 1 + np.log((len(messages) + 1) / (usage + 1))
        words = block_of(features) == Block.TEXT
        allowed = within_limits(
            np.ceil(frequencies[words]), settings.min_frequency, settings.max_frequency, settings.max_words
        )
        banned = np.setdiff1d(term_of(features[words][~allowed]), keywords)
        idf[find(term_of(features), banned)[1] & (block_of(features) <= Block.SUBJECT)] = 0
        return cls(features, frequencies, idf, float(1 + np.log(len(messages) / 2 + 1)))

    def vectors(self, documents: Documents, settings: Settings) -> Vectors:
        counts = count_features(documents, settings)
        places, known = find(counts.features, self.features)
        idf = np.full(len(known), self.new_idf, np.float32)
        if settings.min_frequency > 1 or settings.max_words is not None:
            idf[block_of(counts.features) <= Block.SUBJECT] = 0  # a new word has yet to prove that it is common enough
        idf[known] = self.idf[places[known]]
        return weigh(counts, idf)

    def bans(self, words: Ids) -> bool:
        """Whether one of these words has been seen and left out."""
        places, known = find(words << BLOCK_BITS, self.features)
        return not self.idf[places[known]].all()

    def vocabulary(self) -> tuple[Ids, Ids, Mask]:
        words = block_of(self.features) == Block.TEXT
        return term_of(self.features[words]), np.ceil(self.frequencies[words]).astype(np.int64), self.idf[words] > 0

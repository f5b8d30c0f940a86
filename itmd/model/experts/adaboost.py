"""BoosTexter: real AdaBoost.MH on word stumps (Schapire and Singer 2000). Equations are Balog's (2004), 2.4.2."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from itmd.model.data import Floats, Ids, Mask

SHORTLIST = 400
ROUNDS_PER_SHORTLIST = 20
BLOCK_CELLS = 200_000  # words times folders that are weighed at once


@dataclass(frozen=True)
class BoosTexter:
    """One rule a round: add `present[t]` to a message's scores if it has `words[t]`, else `absent[t]`."""

    words: Ids  # columns of the presence matrix
    absent: Floats  # rounds by folders
    present: Floats

    @classmethod
    def train(
        cls,
        presence: sparse.csr_array,
        labels: Mask,
        rounds: int,
        uses_per_word: int = 1,
        weights: Floats | None = None,
        shortlist: int = SHORTLIST,
    ) -> BoosTexter:
        """Learn from messages by words (any entry but zero is a presence) and messages by folders.

        The whole vocabulary is searched every few rounds, and in between only the best `shortlist` words of that
        search. A shortlist as long as the vocabulary gives the exact algorithm. Training ends when words run out.
        """
        postings = sparse.csr_array(presence.T != 0, dtype=np.float64)
        uses_left = np.where(np.diff(postings.indptr) > 0, uses_per_word, 0)
        if not labels.size or not uses_left.any():
            return cls(np.empty(0, np.int64), np.empty((0, labels.shape[1])), np.empty((0, labels.shape[1])))

        distribution = _Distribution(labels, np.ones(len(labels)) if weights is None else weights)
        words: list[int] = []
        votes: list[Floats] = []
        while len(words) < rounds and uses_left.any():
            candidates = np.flatnonzero(uses_left)
            best = np.argsort(distribution.normalisers(postings[candidates]), kind="stable")[:shortlist]
            candidates = candidates[np.sort(best)]
            listed = postings[candidates]
            for _ in range(min(ROUNDS_PER_SHORTLIST, rounds - len(words), uses_left[candidates].sum())):
                choice = int(np.where(uses_left[candidates], distribution.normalisers(listed), np.inf).argmin())
                uses_left[candidates[choice]] -= 1
                words.append(candidates[choice])
                votes.append(distribution.boost(listed[[choice]]))
        table = np.reshape(votes, (len(words), 2, labels.shape[1]))
        return cls(np.array(words, np.int64), table[:, 0], table[:, 1])

    def scores(self, presence: sparse.csr_array) -> Floats:
        """Messages by folders (figure 2.7). A score above zero says that the message belongs there."""
        fired = sparse.csr_array(presence[:, self.words] != 0, dtype=np.float64)
        return np.asarray(fired @ (self.present - self.absent) + self.absent.sum(axis=0))


class _Distribution:
    """D over pairs of message and folder, split by whether the folder is a label of the message, which few are."""

    def __init__(self, labels: Mask, weights: Floats) -> None:
        share = weights[:, None] / (weights.sum() * labels.shape[1])
        self._positive = sparse.csr_array(labels * share)
        self._negative = ~labels * share
        self._positive_rows = self._positive.tocoo().row
        self._smoothing = 1 / labels.size
        self._normalise()

    def normalisers(self, postings: sparse.csr_array) -> Floats:
        """Z of each word's stump (equation 2.21). The smallest is the best."""
        step = max(1, BLOCK_CELLS // self._negative.shape[1])
        blocks = (self._split(postings[start : start + step]) for start in range(0, postings.shape[0], step))
        return np.concatenate([2 * (np.sqrt(a * b) + np.sqrt(c * d)).sum(axis=1) for (a, b), (c, d) in blocks])

    def boost(self, posting: sparse.csr_array) -> Floats:
        """The votes of one word's stump, when absent and when present. Shifts the weight to what it gets wrong."""
        absent, present = (
            np.log((plus[0] + self._smoothing) / (minus[0] + self._smoothing)) / 2  # equation 2.22
            for plus, minus in self._split(posting)
        )
        folders = self._positive.indices
        has_word = posting.toarray()[0, self._positive_rows] > 0
        self._positive.data *= np.exp(-np.where(has_word, present[folders], absent[folders]))
        self._negative *= np.exp(absent)
        self._negative[posting.indices] *= np.exp(present - absent)
        self._normalise()
        return np.array([absent, present])

    def _split(self, postings: sparse.csr_array) -> list[tuple[Floats, Floats]]:
        """W+ and W- as words by folders, of the messages without the word and of those with it (equation 2.19)."""
        plus, minus = (postings @ self._positive).toarray(), postings @ self._negative
        without = np.maximum(self._positive_total - plus, 0), np.maximum(self._negative_total - minus, 0)
        return [without, (plus, minus)]

    def _normalise(self) -> None:
        positive, negative = self._positive.sum(axis=0), self._negative.sum(axis=0)
        total = positive.sum() + negative.sum()
        self._positive.data /= total
        self._negative /= total
        self._positive_total, self._negative_total = positive / total, negative / total

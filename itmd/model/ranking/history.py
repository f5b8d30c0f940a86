"""Features from the mailbox's past: where such mail went before, how much a folder is in use, and what it is called."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from itmd.model.data import STAYS, Floats, Ids, Labels, Mask, Singles
from itmd.model.features.recent import RecentExamples
from itmd.model.features.vectors import Block, Vectors, features_of, keep_entries, rows_of
from itmd.model.ranking.neighbours import DAY, MessageBatch

HALF_LIFE = 100  # of a label's weight in what is called recent, in labels
YOUNG = 200  # a folder is young while its first label is among this many latest ones

_PRECEDENTS = {
    "sender": Block.SENDER,
    "people": Block.RECIPIENT,
    "subject": Block.WHOLE_SUBJECT,
    "list": Block.LIST,
    "thread": Block.THREAD,
}


class Precedents:
    """Where the examples went that have the same sender, people, subject, list or thread."""

    def __init__(self, examples: RecentExamples, folders: Ids) -> None:
        marks = examples.vectors.within(*_PRECEDENTS.values())
        cells = np.arange(len(marks)), np.searchsorted(folders, examples.labels.folder)
        self._features, by_feature = marks.features, marks.matrix.sign().T.tocsr()
        self._counts, self._recent = (
            by_feature @ sparse.csr_array((weights.astype(np.float32), cells), (len(marks), len(folders)))
            for weights in (examples.labels.weights(), 0.5 ** (examples.age / HALF_LIFE))
        )

    def describe(self, batch: MessageBatch, candidates: Ids) -> dict[str, Singles]:
        features, every = {}, batch.vectors.within(*_PRECEDENTS.values())
        for name, block in _PRECEDENTS.items():
            marks = every.within(block)
            if block in (Block.SENDER, Block.RECIPIENT):  # the address rather than its domain, and all people together
                marks = _rarest(marks)
            shared = marks.over(self._features).sign()
            (own, total), (recent, all_recent) = (
                (np.take_along_axis(counts, candidates, axis=1), counts.sum(axis=1, keepdims=True))
                for counts in ((shared @ self._counts).toarray(), (shared @ self._recent).toarray())
            )
            features[f"{name} agrees"] = (2 * own - total) / (total + 0.5)
            if block not in (Block.LIST, Block.THREAD):  # too few public mailboxes have these to fit more
                features[f"same {name}"] = np.log1p(own)
                features[f"same {name} anywhere"] = np.log1p(total)
                features[f"same {name} recently"] = recent / (all_recent + 0.1)
        return features


class FolderUse:
    """How big, how old and how busy each folder is."""

    def __init__(self, labels: Labels, examples: RecentExamples, folders: Ids) -> None:
        known, strong = examples.strong, labels.strong()
        column = np.searchsorted(folders, known.labels.folder)

        def count(weights: Floats | Mask) -> Floats:
            return np.bincount(column, weights, len(folders)).astype(np.float64)

        idle, first = np.full(len(folders), len(strong)), np.full(len(folders), len(strong) - 1)
        np.minimum.at(idle, column, known.age)
        np.minimum.at(first, np.searchsorted(folders, strong.folder), np.arange(len(strong)))
        # Among the examples, so that a huge mailbox has sizes like those that the weights were fitted to.
        self.size = np.log(count(np.ones(len(column))) + 0.1)
        self.activity = np.log(count(0.5 ** (known.age / HALF_LIFE)) + 0.05)
        self._of_folders = {
            "labels since": np.log1p(idle),
            "share of last 20": np.sqrt(count(known.age < 20) / min(20, len(strong))),
            "share of last 100": np.sqrt(count(known.age < 100) / min(100, len(strong))),
        }
        is_young = len(strong) - first <= min(YOUNG, len(strong) / 2)
        self._of_mailbox = {
            "labels": np.log(min(len(strong), 3000)),
            "young folders": np.sqrt(np.mean(is_young[column[np.argsort(known.age)[:100]]])),
            "staying": np.sqrt(np.mean(labels.folder[-300:] == STAYS)),
        }
        self._began = strong.time[first]
        self._times = [known.labels.time[column == place] for place in range(len(folders))]
        self._all_times = known.labels.time

    def describe(self, batch: MessageBatch, candidates: Ids) -> dict[str, Singles]:
        gaps = np.zeros(candidates.shape)
        for place in np.unique(candidates).tolist():
            rows, ranks = np.nonzero(candidates == place)
            gaps[rows, ranks] = _gap(batch.time[rows], self._times[place])
        features = {name: values[candidates] for name, values in self._of_folders.items()}
        features |= {name: np.full((len(batch), 1), value) for name, value in self._of_mailbox.items()}
        return features | {
            "days from folder": _in_days(gaps),
            "days from any label": _in_days(_gap(batch.time, self._all_times))[:, None],
            "folder's age": _in_days(np.maximum(batch.time[:, None] - self._began[candidates], 0)),
        }


class Names:
    """Finds the words of folders' names in messages."""

    def __init__(self, names: Mapping[int, tuple[int, ...]], folders: Ids) -> None:
        pairs = [(key, at) for at, folder in enumerate(folders.tolist()) for key in set(names.get(folder, ()))]
        keys, columns = np.array(pairs, np.int64).reshape(-1, 2).T
        self._keys, rows, sharing = np.unique(keys, return_inverse=True, return_counts=True)
        shares = 1 / sharing[rows].astype(np.float32)  # a word of many names, such as their parent's, says little
        self._shares = sparse.csr_array((shares, (rows, columns)), (len(self._keys), len(folders)))

    def find(self, vectors: Vectors) -> dict[str, Singles]:
        """Messages by folders: the weight of the name's words in a message, and how much of the name is there."""
        features = {}
        for place, block in (("text", Block.TEXT), ("subject", Block.SUBJECT), ("people", Block.NAMES)):
            words = vectors.over(features_of(self._keys.tolist(), block))
            features[f"name in {place}"] = np.sqrt((words @ self._shares).toarray())
            features[f"whole name in {place}"] = (words.sign() @ self._shares).toarray() / (
                self._shares.sum(axis=0) + 0.1
            )
        return features


def _rarest(vectors: Vectors) -> Vectors:
    """Keep only the heaviest feature of each row."""
    rows = rows_of(vectors.matrix)
    kept = np.zeros(len(rows), np.bool_)
    kept[np.lexsort((vectors.matrix.indices, vectors.matrix.data, rows))[np.diff(rows, append=-1) != 0]] = True
    return Vectors(vectors.features, keep_entries(vectors.matrix, kept))


def _gap(times: Floats, ascending: Floats) -> Floats:
    """How far each time is from the nearest of the others. Mail in the backlog has labels on both sides."""
    padded = np.concatenate([[-np.inf], ascending, [np.inf]])
    after = np.searchsorted(padded, times)
    return np.asarray(np.minimum(times - padded[after - 1], padded[after] - times))


def _in_days(seconds: Floats) -> Singles:
    return np.asarray(np.log1p(np.minimum(seconds / DAY, 365)), np.float32)

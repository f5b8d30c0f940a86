"""What a tree's model has learned, spelled out (Balog 2004, sections 4.3 and 4.6).

A model's weights also favour words by chance, or because they are common. So a term is only said to speak for a folder
if the examples bear that out.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.folders import fold
from itmd.kinds import Kind
from itmd.message.counting import words
from itmd.model.data import Floats, Ids
from itmd.sorting.account import Account
from itmd.sorting.models import Model, current_model
from itmd.sorting.reports.folders import Rate
from itmd.sorting.telling_words import is_telling
from itmd.store import evidence, messages
from itmd.store.folders import Folder

TOP_TERMS = 12
CANDIDATE_TERMS = 60  # of the model's, for the examples to choose from
SAMPLE = 4000  # examples, to which each folder adds its newest few
NEWEST_OF_A_FOLDER = 10
TELLING_RATIO = 3  # how much more often a telling term occurs in its folder's mail than in the rest


@dataclass(frozen=True)
class Tendency:
    """Where the examples with some term are."""

    folder: Folder
    rate: Rate  # those in the folder, of all that have the term


@dataclass(frozen=True)
class Profile:
    folder: Folder
    examples: int
    share: float  # of all the tree's examples
    terms: list[str]


@dataclass(frozen=True)
class Round:
    number: int
    term: str
    tendency: Tendency | None  # None if the rule only adjusts earlier ones


@dataclass(frozen=True)
class Word:
    spelling: str
    frequency: int
    is_used: bool  # it is within the limits
    tendency: Tendency | None


@dataclass(frozen=True)
class Vocabulary:
    size: int
    used: int
    words: list[Word]


class _TellingTerms:
    """The pairs of a term and a folder that the examples link, the strongest first."""

    def __init__(self, model: Model) -> None:
        self._folders = model.account.folders.by_id
        examples, folder_of = _sample(model)
        documents = model.training_data.read(examples)
        rows = np.repeat(np.arange(len(documents)), np.diff(documents.offsets))
        once = np.unique(rows << 32 | documents.terms["key"])  # a term counts once in a message
        pairs, inside = np.unique(folder_of[once >> 32] << 32 | once & 0xFFFFFFFF, return_counts=True)
        folder, key = pairs >> 32, pairs & 0xFFFFFFFF
        term = np.unique(key, return_inverse=True)[1]
        overall = np.bincount(term, inside)[term].astype(np.int64)
        size = np.bincount(folder_of)[folder]
        elsewhere = (overall - inside) / np.maximum(len(folder_of) - size, 1)
        is_linked = (inside >= np.minimum(size, 2)) & (inside / size >= TELLING_RATIO * elsewhere)
        strength: Floats = inside * inside / overall
        order = np.flatnonzero(is_linked)[np.argsort(-strength[is_linked], kind="stable")]
        self.keys: Ids = key[order]
        self._folder, self._inside, self._overall = folder[order], inside[order], overall[order]

    def of_folder(self, folder: int) -> Ids:
        return self.keys[np.flatnonzero(self._folder == folder)]

    def tendency(self, key: int, among: Ids | None = None) -> Tendency | None:
        """The term's strongest, to any folder or to one of those given."""
        for row in np.flatnonzero(self.keys == key):
            if among is None or self._folder[row] in among:
                return Tendency(self._folders[self._folder[row]], Rate(int(self._inside[row]), int(self._overall[row])))
        return None


def _sample(model: Model) -> tuple[Ids, Ids]:
    """Examples of the topics, and the folder of each."""
    labels = model.training_data.labels
    labels = labels.take(np.isin(labels.folder, [topic.id for topic in model.account.folders.topics(model.scope.tree)]))
    is_taken = np.arange(len(labels)) % (1 + len(labels) // SAMPLE) == 0
    for folder in np.unique(labels.folder):
        is_taken[np.flatnonzero(labels.folder == folder)[-NEWEST_OF_A_FOLDER:]] = True
    return labels.message[is_taken], labels.folder[is_taken]


def profiles(account: Account, tree: str, query: str, skip: int, count: int) -> list[Profile]:
    """The top terms of the topics whose name has the query, the best taught first."""
    store, model, topics = account.store, current_model(account, tree), account.folders.topics(tree)
    taught, telling = evidence.taught_counts(store), _TellingTerms(model)
    total = sum(taught.get(folder.id, 0) for folder in topics)
    chosen = [folder for folder in topics if folder.id in taught and fold(query) in fold(folder.name)]
    found = []
    for folder in sorted(chosen, key=lambda folder: -taught[folder.id])[skip : skip + count]:
        own = telling.of_folder(folder.id)
        keys = own[np.isin(own, [key for key, _ in model.learner.top_terms(folder.id, CANDIDATE_TERMS)])].tolist()
        spelled = messages.words(store, keys)
        terms = [spelled[key] for key in keys if _means_something(spelled.get(key, ""))][:TOP_TERMS]
        found.append(Profile(folder, taught[folder.id], taught[folder.id] / total, terms))
    return found


def _means_something(term: str) -> bool:
    """Whether it is a telling word, or a header's value such as a sender."""
    return is_telling(term) or (":" in term and term != f"kind:{Kind.OTHER}" and not term.startswith("thread:"))


def rounds(account: Account, tree: str, skip: int, count: int) -> list[Round]:
    """BoosTexter's rules, each with the folder that gains by its term and has most of the mail with it."""
    model = current_model(account, tree)
    if not (rules := model.learner.rules()[skip : skip + count]):
        return []
    spelled, telling = messages.words(account.store, [rule.term for rule in rules]), _TellingTerms(model)
    return [
        Round(
            number,
            spelled.get(rule.term, "(unknown)"),
            telling.tendency(rule.term, rule.folders[rule.present > rule.absent]),
        )
        for number, rule in enumerate(rules, skip + 1)
    ]


def vocabulary(account: Account, tree: str, query: str, skip: int, count: int) -> Vocabulary:
    """The words that tell most about a folder first. With a query, those that contain one of its words."""
    model = current_model(account, tree)
    (keys, frequencies, is_used), telling = model.learner.vocabulary(), _TellingTerms(model)
    ranked, first = np.unique(telling.keys, return_index=True)
    rank, is_ranked = np.full(len(keys), len(telling.keys)), np.isin(keys, ranked)
    rank[is_ranked] = first[np.searchsorted(ranked, keys[is_ranked])]
    rows = np.lexsort((-frequencies, rank)).tolist()
    if query:
        parts, every = words(query) or [fold(query)], messages.words(account.store, keys.tolist())
        spellings = [every.get(key, "") for key in keys.tolist()]
        rows = [row for row in rows if any(part in spellings[row] for part in parts)]
        rows.sort(key=lambda row: spellings[row] not in parts)
    rows = rows[skip : skip + count]
    spelled = messages.words(account.store, keys[rows].tolist())
    shown = [
        Word(spelled.get(key, "(unknown)"), int(frequencies[row]), bool(is_used[row]), telling.tendency(key))
        for row, key in zip(rows, keys[rows].tolist(), strict=True)
    ]
    return Vocabulary(len(keys), int(is_used.sum()), shown)

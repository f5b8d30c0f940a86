"""What a tree's model has learned, spelled out (Balog 2004, sections 4.3 and 4.6)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from itmd.folders import fold
from itmd.message.counting import words
from itmd.sorting.account import Account
from itmd.sorting.models import current_model
from itmd.store import messages, states
from itmd.store.folders import Folder
from itmd.terms import key_of

TOP_TERMS = 12
FOLDERS_OF_A_RULE = 2


@dataclass(frozen=True)
class Profile:
    folder: Folder
    examples: int
    share: float  # of all the tree's examples
    terms: list[tuple[str, float]]


@dataclass(frozen=True)
class Vote:
    folder: str
    present: float
    absent: float


@dataclass(frozen=True)
class Round:
    number: int
    term: str
    votes: list[Vote]  # of the folders that gain most by the term


@dataclass(frozen=True)
class Vocabulary:
    size: int
    used: int
    terms: list[tuple[str, int, bool]]  # each with its frequency, and whether it is within the limits


def profiles(account: Account, tree: str, query: str, skip: int, count: int) -> list[Profile]:
    """Of the topics whose name has the query, the best taught first."""
    store, learner = account.store, current_model(account, tree).learner
    topics = account.folders.topics(tree)
    taught = states.label_counts(store)
    total = sum(taught.get(folder.id, 0) for folder in topics)
    chosen = [folder for folder in topics if folder.id in taught and fold(query) in fold(folder.name)]
    found = []
    for folder in sorted(chosen, key=lambda folder: -taught[folder.id])[skip : skip + count]:
        top = learner.top_terms(folder.id, TOP_TERMS)
        spelled = messages.words(store, [key for key, _ in top])
        terms = [(spelled[key], float(weight)) for key, weight in top if key in spelled]
        found.append(Profile(folder, taught[folder.id], taught[folder.id] / total, terms))
    return found


def rounds(account: Account, tree: str, skip: int, count: int) -> list[Round]:
    rules = current_model(account, tree).learner.rules()[skip : skip + count]
    spelled, every = messages.words(account.store, [rule.term for rule in rules]), account.folders.by_id
    found = []
    for number, rule in enumerate(rules, skip + 1):
        best = [i for i in np.argsort(rule.absent - rule.present) if rule.folders[i] in every][:FOLDERS_OF_A_RULE]
        votes = [Vote(every[rule.folders[i]].name, float(rule.present[i]), float(rule.absent[i])) for i in best]
        found.append(Round(number, spelled.get(rule.term, "(unknown)"), votes))
    return found


def vocabulary(account: Account, tree: str, query: str, skip: int, count: int) -> Vocabulary:
    """The most frequent words first, or those that the query names."""
    keys, frequencies, is_used = current_model(account, tree).learner.vocabulary()
    rows = np.argsort(-frequencies, kind="stable")
    if query:
        rows = rows[np.isin(keys[rows], [key_of(word) for word in words(query)])]
    rows = rows[skip : skip + count]
    spelled = messages.words(account.store, keys[rows].tolist())
    terms = [(spelled.get(int(keys[row]), "(unknown)"), int(frequencies[row]), bool(is_used[row])) for row in rows]
    return Vocabulary(len(keys), int(is_used.sum()), terms)

"""A tree's folders with their counts and itmd's record in each, and what the user can set for one."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np

from itmd.errors import InputError
from itmd.folders import Role, fold
from itmd.message.counting import words
from itmd.model.data import Basis, Outcomes
from itmd.model.learner import signature
from itmd.sorting.account import Account
from itmd.sorting.models import keywords_of, scope_of, settings_of
from itmd.store import activity, evidence, folders, locations, messages, record
from itmd.store.folders import Folder
from itmd.store.messages import Summary
from itmd.text import shorten

MAX_KEYWORDS = 50
MAX_KEYWORD_CHARACTERS = 80


@dataclass(frozen=True)
class Rate:
    hits: int = 0
    total: int = 0

    @property
    def share(self) -> float | None:
        return self.hits / self.total if self.total else None


@dataclass(frozen=True)
class Branch:
    name: str
    folder: Folder | None  # None for a level that only holds other folders
    count: int = 0
    filed: Rate = Rate()  # itmd's own moves into it, and those that the user has not corrected
    guessed: Rate = Rate()  # the checked messages for which it was the best guess, sure or not, and the right ones
    keywords: tuple[str, ...] = ()
    is_filled: bool = False

    @property
    def depth(self) -> int:
        return self.name.count("/")

    @property
    def last_part(self) -> str:
        return self.name.rpartition("/")[2]


def checked_guesses(account: Account, tree: str) -> Outcomes:
    return evidence.outcomes(account.store, scope_of(account, tree), signature(settings_of(account.config)))


def is_strong(outcomes: Outcomes) -> np.typing.NDArray[np.bool_]:
    """Where the user has said where the message belongs, rather than left it alone."""
    return ~np.isin(outcomes.basis, [Basis.LEFT, Basis.UNCORRECTED])


def branches(account: Account, tree: str) -> list[Branch]:
    """The inbox, then the topics with each one's children below it, then the other folders."""
    store, outcomes = account.store, checked_guesses(account, tree)
    counts, filed, strong = locations.counts(store), record.filed_by_folder(store), is_strong(outcomes)
    guessed = Counter(outcomes.guess[strong].tolist())
    right = Counter(outcomes.guess[strong & (outcomes.guess == outcomes.truth)].tolist())
    found = {}
    for folder in account.folders.by_name.values():
        if folder.tree == tree and folder.role is not Role.IGNORE:
            moved, corrected = filed.get(folder.id, (0, 0))
            found[folder.name] = Branch(
                folder.name,
                folder,
                counts.get(folder.id, 0),
                Rate(moved - corrected, moved),
                Rate(right[folder.id], guessed[folder.id]),
                tuple(keywords_of(account, folder)),
                account.fills(folder),
            )
    for branch in list(found.values()):
        for level in range(1, branch.depth + 1):
            parent = branch.name.rsplit("/", level)[0]
            found.setdefault(parent, Branch(parent, None))

    def order(branch: Branch) -> tuple[int, list[tuple[str, str]]]:
        parts = branch.name.split("/")
        top = found[parts[0]].folder
        rank = {Role.INBOX: 0, Role.TOPIC: 1}.get(top.role, 2) if top else 1
        return rank, [(fold(part), part) for part in parts]

    return sorted(found.values(), key=order)


def topic_names(account: Account, tree: str) -> list[str]:
    topics = account.folders.topics(tree)
    return sorted((folder.name for folder in topics), key=fold)


def folder_by_id(account: Account, folder: int) -> Folder:
    found = account.folders.by_id.get(folder)
    if found is None or found.gone:
        raise InputError("That folder is not in the mailbox any more. Choose one from Folders.")
    return found


def newest_mail(account: Account, folder: Folder, skip: int, count: int) -> list[Summary]:
    ids = activity.newest_in(account.store, folder.id, skip, count)
    summaries = messages.summaries(account.store, ids)
    return [summaries[message] for message in ids]


def configure(account: Account, folder: int, typed_keywords: str, fill: bool) -> Folder:
    """Keywords are separated by commas or lines."""
    topic = folder_by_id(account, folder)
    if not topic.is_topic:
        raise InputError(f"{topic.name} is not a topic, so itmd neither learns nor fills it.")
    parts = (" ".join(part.split()) for part in re.split(r"[,;，、\n]", typed_keywords))
    keywords = list({fold(part): part for part in parts if part}.values())
    if len(keywords) > MAX_KEYWORDS:
        raise InputError(f"A folder can have {MAX_KEYWORDS} keywords at most. Keep the most telling ones.")
    for keyword in keywords:
        if len(keyword) > MAX_KEYWORD_CHARACTERS or not words(keyword):
            raise InputError(
                f"“{shorten(keyword, 40)}” can't be a keyword. Give words of 2 to 40 letters or digits, with commas."
            )
    with account.store.write():
        folders.set_keywords(account.store, topic.id, keywords)
        folders.set_fill(account.store, topic.id, fill)
    return topic

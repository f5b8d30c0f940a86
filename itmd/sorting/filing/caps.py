"""The cap on unconfirmed filings, which bounds the harm of wrong guesses while nobody checks them.

The model puts no more unconfirmed messages into a folder than it has confirmed ones, or ten. A filing stops counting
once it has a label, has left the folder, or has stood for two weeks, as mail does that was read before it was filed.
Mail from a *settled* list or sender, whose mail has always gone to that folder, is neither counted nor held back.
Feeds have no cap: their topics bring articles to notice, and hide none.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from itmd.model.gate.features import is_settled
from itmd.model.learner import signature
from itmd.sorting.account import Account
from itmd.sorting.models import Model, settings_of
from itmd.store import recent
from itmd.store.evidence import UNCORRECTED_AFTER
from itmd.store.folders import OWN_TREE
from itmd.store.recent import GuessedFiling

MIN_CAP = 10


class Cap(NamedTuple):
    most: int
    unconfirmed: list[int]  # the messages that count against it, the least sure first

    @property
    def room(self) -> int:
        return max(0, self.most - len(self.unconfirmed))


def unconfirmed_filings(account: Account) -> list[GuessedFiling]:
    since = account.now() - UNCORRECTED_AFTER
    return recent.unconfirmed_filings(account.store, OWN_TREE, signature(settings_of(account.config)), since)


def caps_of(model: Model) -> dict[int, Cap]:
    """The cap of each topic that has one."""
    account, tree = model.account, model.scope.tree
    if tree != OWN_TREE:
        return {}
    unconfirmed = defaultdict(list)
    for filing in unconfirmed_filings(account):
        if not is_settled(np.frombuffer(filing.features, "<f4")):
            unconfirmed[filing.folder].append(filing.message)
    confirmed = Counter(model.training_data.labels.folder.tolist())
    return {t.id: Cap(max(MIN_CAP, confirmed[t.id]), unconfirmed[t.id]) for t in account.folders.topics(tree)}


def room_of(model: Model) -> dict[int, int]:
    """How many more guesses each topic takes, for `Policy.room`."""
    return {folder: cap.room for folder, cap in caps_of(model).items()}


def full_folders(model: Model) -> dict[int, int]:
    """The topics that have no room, as `Policy.room` for messages that are each judged as if they came alone."""
    return {folder: room for folder, room in room_of(model).items() if not room}

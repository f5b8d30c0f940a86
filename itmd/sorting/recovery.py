"""Comes back from a damaged store, with its backup and the mailbox."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Callable
from typing import TypeVar

from itmd.sorting.account import Account
from itmd.store import backup, folders, journal, states

log = logging.getLogger(__name__)
T = TypeVar("T")


def restoring(account: Account, work: Callable[[], T]) -> T:
    """Do the work. If the store turns out to be damaged, restore it and do the work again."""
    try:
        return work()
    except sqlite3.DatabaseError as error:
        if not backup.is_corruption(error):
            raise
        _restore(account)
    return work()


def _restore(account: Account) -> None:
    with account.lock():
        account.close_store()
        for snapshot in account.directory.glob("model-*.npz"):
            snapshot.unlink()
        kept = backup.restore(account.store_path, account.now())
        store = account.store
        # What was decided since the backup is unknown, so nothing that is in the inbox now may count as new.
        with store.write():
            states.make_backlog(store)
            folders.forget_cursors(store)
            for move in journal.open_moves(store):
                journal.drop(store, move, "the store was restored", account.now())
    log.warning(
        "%s: the store was damaged, and is restored from its backup and the mailbox. The inbox is backlog now, "
        "which `itmd sort` can file. The damaged file is kept as %s",
        account.name,
        kept,
    )

"""Backs the store up, and comes back from damage with that backup and the mailbox."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Callable
from typing import TypeVar

from itmd.errors import describe
from itmd.sorting.account import Account
from itmd.store import backup, folders, journal, messages, states
from itmd.store.journal import Drop

log = logging.getLogger(__name__)
T = TypeVar("T")

FORGET_AFTER_SECONDS = 90 * 24 * 3600


def keep_house(account: Account) -> list[str]:
    """Once a day, forget deleted mail and back up. Return what went wrong, which is no reason to stop sorting."""
    store, now = account.store, account.now()
    try:
        with account.lock():
            if backup.is_due(store, now):
                messages.forget_deleted(store, now - FORGET_AFTER_SECONDS)
                backup.back_up(store, now)
    except (OSError, sqlite3.Error) as error:
        if backup.is_corruption(error):
            raise
        return [f"The store could not be backed up. {describe(error)}"]
    return []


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
        for snapshot in account.paths.snapshots():
            snapshot.unlink()
        kept = backup.restore(account.paths, account.now())
        store = account.store
        # What was decided since the backup is unknown, so nothing that is in the inbox now may count as new.
        with store.write():
            states.make_backlog(store)
            folders.forget_cursors(store)
            for move in journal.open_moves(store):
                journal.drop(store, move, Drop.RESTORED, account.now())
    log.warning(
        "%s: the store was damaged, and is restored from its backup and the mailbox. The inbox is backlog now, "
        "which `itmd sort` can file. The damaged file is kept as %s",
        account.name,
        kept,
    )

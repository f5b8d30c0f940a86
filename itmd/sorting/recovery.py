"""Keeps house in the data directory, and comes back from a store that is damaged or is an old copy."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from itmd.errors import describe
from itmd.sorting.account import Account
from itmd.sorting.sync.arrivals import no_new_mail_until
from itmd.store import backup, forgetting, journal, states
from itmd.store.backup import STAMP
from itmd.store.journal import Drop

log = logging.getLogger(__name__)
T = TypeVar("T")


def keep_house(account: Account) -> list[str]:
    """Once a day, forget deleted mail and back up. Return what went wrong, which is no reason to stop sorting."""
    try:
        with account.lock():
            store, now = account.store, account.now()
            if backup.is_due(store, now):
                backup.note_attempt(store, now)
                forgetting.forget_deleted(store, account.paths, now)
                backup.back_up(store, now)
                forgetting.erase_traces(store, account.paths, now)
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
        account.restore_store()
    return work()


def stamp(account: Account) -> None:
    """Make this store differ from every earlier copy of it, and of its directory. The caller holds the lock.

    The store notes when a new file was made. No copy of that file has the same time, since only the kernel sets it.
    """
    path = account.paths.stamp
    account.store.set_fact(STAMP, None)  # so that a crash in between is not taken for a restore
    path.unlink(missing_ok=True)
    path.touch(0o600)
    account.store.set_fact(STAMP, _change_time(path))


def _change_time(path: Path) -> int | None:
    return path.stat().st_ctime_ns if path.exists() else None


def notice_old_copy(account: Account) -> None:
    """If the store or its directory was put back from a copy, don't take the mail of the time since for new.

    itmd may have filed it then, and the user put it back. Where the mailbox keeps claims, those tell.
    """
    store, paths = account.store, account.paths
    stamped = store.fact(STAMP)
    if stamped is not None and stamped == _change_time(paths.stamp):
        return
    if stamped is not None:
        # A copy is in place since it was written, or since a directory above it was renamed.
        since = max(path.stat().st_ctime for path in (paths.stamp, *paths.path.parents[:2]) if path.exists())
        keeps_claims = account.mailbox.keeps_claims()
        for snapshot in paths.snapshots():  # they may know messages by ids that this store will give to others
            snapshot.unlink()
        with store.write():
            for move in journal.open_moves(store):
                if not move.has_begun and move.requested <= since:
                    journal.drop(store, move, Drop.RESTORED, account.now())
            if not keeps_claims:
                states.make_backlog(store)
                no_new_mail_until(store, since)
        if not keeps_claims:
            log.warning(
                "%s: itmd's data has been copied or restored. The mail that was in the inbox by then is backlog now, "
                "which `itmd sort` can file.",
                account.name,
            )
    stamp(account)

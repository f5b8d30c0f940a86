"""A daily copy of the store, since the mailbox can't give back answers, the journal or what deleted mail taught."""

from __future__ import annotations

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from itmd.datadir import AccountDir, remove_drafts, replacing
from itmd.store.database import Store

INTERVAL_SECONDS = 24 * 3600
RETRY_SECONDS = 3600


def is_corruption(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def backup_of(path: Path) -> Path:
    return AccountDir(path.parent).backups[0]


def is_due(store: Store, now: float) -> bool:
    tried, made = store.fact("backup tried"), store.fact("backed up")
    if made is not None and 0 <= now - made < INTERVAL_SECONDS and backup_of(store.path).exists():
        return False
    return tried is None or not 0 <= now - tried < RETRY_SECONDS


def back_up(store: Store, now: float) -> None:
    """The caller holds the account's lock."""
    store.set_fact("backup tried", now)
    remove_drafts(backup_of(store.path))
    with replacing(backup_of(store.path)) as draft:
        # VACUUM reads every row, so a damaged store fails here instead of replacing the good copy.
        store.execute("VACUUM INTO ?", [str(draft)])
    store.set_fact("backed up", now)
    store.set_fact("backup tried", None)


def restore(paths: AccountDir, now: float) -> Path:
    """Put the backup, or nothing if there is no sound one, in place of a damaged store. Return where that is kept."""
    path, kept = paths.store, paths.damaged_store(now)
    for suffix in ("-wal", "-shm", ""):
        if (part := path.with_name(path.name + suffix)).exists():
            part.rename(kept.with_name(kept.name + suffix))
    if _is_sound(backup_of(path)):
        with replacing(path) as draft:
            shutil.copyfile(backup_of(path), draft)
    return kept


def _is_sound(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            return bool(connection.execute("PRAGMA quick_check").fetchall() == [("ok",)])
    except sqlite3.DatabaseError:
        return False

"""A daily copy of the store, since the mailbox can't give back answers, the journal or what deleted mail taught."""

from __future__ import annotations

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from itmd.store.database import Store

INTERVAL_SECONDS = 24 * 3600
RETRY_SECONDS = 3600


def is_corruption(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def backup_of(path: Path) -> Path:
    return path.with_suffix(".backup")


def is_due(store: Store, now: float) -> bool:
    tried, made = store.fact("backup tried"), store.fact("backed up")
    if made is not None and 0 <= now - made < INTERVAL_SECONDS and backup_of(store.path).exists():
        return False
    return tried is None or not 0 <= now - tried < RETRY_SECONDS


def back_up(store: Store, now: float) -> None:
    """The caller holds the account's lock."""
    store.set_fact("backup tried", now)
    draft = store.path.with_suffix(".draft")
    draft.unlink(missing_ok=True)
    draft.touch(0o600)
    try:
        # VACUUM reads every row, so a damaged store fails here instead of replacing the good copy.
        store.execute("VACUUM INTO ?", [str(draft)])
        _put_in_place(draft, backup_of(store.path))
    finally:
        draft.unlink(missing_ok=True)
    store.set_fact("backed up", now)
    store.set_fact("backup tried", None)


def restore(path: Path, now: float) -> Path:
    """Put the backup, or nothing if there is no sound one, in place of a damaged store. Return where that is kept."""
    kept = path.with_name(f"damaged-{int(now)}-{path.stat().st_ino}.sqlite")
    for suffix in ("-wal", "-shm", ""):
        if (part := path.with_name(path.name + suffix)).exists():
            part.rename(kept.with_name(kept.name + suffix))
    if _is_sound(backup_of(path)):
        draft = path.with_suffix(".draft")
        shutil.copy(backup_of(path), draft)
        _put_in_place(draft, path)
    return kept


def _is_sound(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            return bool(connection.execute("PRAGMA quick_check").fetchall() == [("ok",)])
    except sqlite3.DatabaseError:
        return False


def _put_in_place(draft: Path, path: Path) -> None:
    with draft.open("rb") as file:
        os.fsync(file.fileno())
    draft.replace(path)

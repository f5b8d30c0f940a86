"""Daily copies of the store, since the mailbox can't give back answers, the journal or what deleted mail taught.

The last two are kept. Whoever calls `back_up` or `restore` holds the account's lock.
"""

from __future__ import annotations

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from itmd.datadir import SQLITE_PARTS, AccountDir, remove_drafts, replacing
from itmd.store import folders, journal, states
from itmd.store.database import Store
from itmd.store.journal import Drop
from itmd.text import DAY

INTERVAL_SECONDS = DAY
RETRY_SECONDS = 3600
_MADE, _TRIED = "backed up", "backup tried"  # facts
STAMP = "stamp"  # a fact: when this store last made the stamp file anew


class Restored(NamedTuple):
    backup: Path | None  # None if there was no sound one, and the store starts empty
    damaged: Path | None  # where the old store is kept, if it held anything


def is_corruption(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_due(store: Store, now: float) -> bool:
    tried, made = store.fact(_TRIED), store.fact(_MADE)
    if made is not None and 0 <= now - made < INTERVAL_SECONDS and AccountDir(store.path.parent).backups[0].exists():
        return False
    return tried is None or not 0 <= now - tried < RETRY_SECONDS


def note_attempt(store: Store, now: float) -> None:
    """Note when a backup was tried, so that one that fails is not tried again at once."""
    store.set_fact(_TRIED, now)


def back_up(store: Store, now: float) -> None:
    newer, older = AccountDir(store.path.parent).backups
    remove_drafts(newer)
    with replacing(newer) as draft:
        # VACUUM reads every row, so a damaged store fails here instead of replacing a good copy.
        store.execute("VACUUM INTO ?", [str(draft)])
        if is_sound(newer):
            newer.replace(older)
    store.set_fact(_MADE, now)
    store.set_fact(_TRIED, None)


def open_unless_lost(paths: AccountDir) -> Store | None:
    """Open the store. None if it is damaged, or if it is missing or blank although there is a backup of it."""
    if not _holds_anything(paths.store) and any(map(is_sound, paths.backups)):
        return None
    store = None
    try:
        store = Store(paths.store)
        if folders.first_sync(store) is not None or not any(map(is_sound, paths.backups)):
            return store
    except sqlite3.DatabaseError as error:
        if not is_corruption(error):
            raise
    if store:
        store.close()
    return None


def restore(paths: AccountDir, now: float) -> Restored:
    """Put the latest sound backup, or nothing if there is none, in place of the store. The backups stay as they are."""
    path, backup = paths.store, next(filter(is_sound, paths.backups), None)
    kept = paths.damaged_store(now) if _holds_anything(path) else None
    for snapshot in paths.snapshots():  # they may know messages by ids that the backup will give to others
        snapshot.unlink()
    for suffix in reversed(SQLITE_PARTS):
        if (part := path.with_name(path.name + suffix)).exists():
            part.rename(kept.with_name(kept.name + suffix)) if kept else part.unlink()
    if backup:
        with amended_copy(backup, path) as store, store.write():
            # What was decided since the backup is unknown, so nothing that is in the inbox now may count as new.
            states.make_backlog(store)
            folders.forget_cursors(store)
            for move in journal.open_moves(store):
                journal.drop(store, move, Drop.RESTORED, now)
            store.set_fact(_MADE, now)
            store.set_fact(STAMP, None)
    return Restored(backup, kept)


@contextmanager
def amended_copy(backup: Path, target: Path) -> Iterator[Store]:
    """Open a copy of a backup, in today's format. Once it has been changed, it takes the place of `target`."""
    remove_drafts(target)
    with replacing(target) as draft:
        shutil.copyfile(backup, draft)
        with closing(Store(draft)) as store:
            yield store
            store.rows("PRAGMA journal_mode = DELETE")  # so that it is one whole file


def _holds_anything(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0


def is_sound(backup: Path) -> bool:
    """Whether the file exists, is undamaged, and holds a store that has been in use."""
    if not backup.exists():
        return False
    try:
        with closing(sqlite3.connect(f"{backup.absolute().as_uri()}?immutable=1", uri=True)) as connection:
            return bool(
                connection.execute("PRAGMA quick_check").fetchall() == [("ok",)]
                and connection.execute("PRAGMA user_version").fetchone()[0]
                and connection.execute("SELECT 1 FROM folders").fetchone()
            )
    except sqlite3.DatabaseError as error:
        if is_corruption(error):
            return False
        raise

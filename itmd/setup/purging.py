"""Removes what itmd has stored, and nothing else."""

from __future__ import annotations

import sqlite3
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from itmd.config.schema import Config
from itmd.datadir import AccountDir
from itmd.errors import ItmdError
from itmd.locks import is_locked, locked


@dataclass(frozen=True)
class Purge:
    files: list[Path]
    directories: list[Path]  # the deepest first; each goes only if that leaves nothing in it
    locks: list[Path]

    @property
    def size(self) -> int:
        return sum(path.lstat().st_size for path in self.files)


def plan_purge(config: Config, account: str | None = None) -> Purge:
    if is_locked(config.paths.daemon_lock):
        _refuse("is running. Stop it first, with `itmd service remove` or Ctrl-C")
    if is_locked(config.paths.page_lock):
        _refuse("is serving its page. Stop that first, with Ctrl-C")
    accounts = [found for found in account_dirs(config) if account in (None, found.path.name)]
    files, directories = [path for found in accounts for path in found.files()], [found.path for found in accounts]
    if account is None:
        files += config.paths.files()
        directories += [config.paths.accounts, config.paths.page, config.data_dir]
    return Purge(files, directories, [path for path in files if path.name == "lock" or path.suffix == ".lock"])


def purge(plan: Purge) -> None:
    with ExitStack() as held:
        for lock in plan.locks:
            held.enter_context(locked(lock, partial(_refuse, "is at work just now. Try again when it has finished")))
        for path in sorted(plan.files, key=plan.locks.__contains__):
            path.unlink(missing_ok=True)
    for directory in plan.directories:
        with suppress(OSError):
            directory.rmdir()


def account_dirs(config: Config) -> list[AccountDir]:
    """The accounts' directories that exist, also of accounts that have since left the config."""
    every = [AccountDir(path) for path in sorted(config.paths.accounts.glob("*")) if path.is_dir()]
    return [found for found in every if found.path.name in config.accounts or _is_ours(found.store)]


def _is_ours(store: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{store.absolute().as_uri()}?mode=ro&immutable=1", uri=True)) as connection:
            return bool(connection.execute("SELECT 1 FROM _sqlite_migrations WHERE migration_set = 'itmd'").fetchall())
    except sqlite3.DatabaseError:
        return False


def _refuse(why: str) -> None:
    raise ItmdError(f"Nothing was removed, since itmd {why}.")

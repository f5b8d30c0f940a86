"""Removes what itmd has stored, and nothing else."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from itmd.config.schema import Config
from itmd.errors import ItmdError
from itmd.locks import is_locked, locked
from itmd.setup import stored


@dataclass(frozen=True)
class Purge:
    files: list[Path]
    directories: list[Path]  # the deepest first; each goes only if that leaves nothing in it
    locks: list[Path]

    @property
    def size(self) -> int:
        return sum(path.lstat().st_size for path in self.files)


def plan_purge(config: Config, account: str | None = None) -> Purge:
    if is_locked(config.daemon_lock):
        _refuse("is running. Stop it first, with `itmd service remove` or Ctrl-C")
    if is_locked(config.data_dir / stored.PAGE_LOCK):
        _refuse("is serving its page. Stop that first, with Ctrl-C")
    accounts = [path for path in stored.account_dirs(config) if account in (None, path.name)]
    files = [path for directory in accounts for path in stored.files_of(directory)]
    directories = accounts
    if account is None:
        files += stored.common_files(config)
        directories = [*accounts, config.data_dir / "accounts", config.data_dir / "page", config.data_dir]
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


def _refuse(why: str) -> None:
    raise ItmdError(f"Nothing was removed, since itmd {why}.")

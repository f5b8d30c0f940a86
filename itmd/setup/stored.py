"""Which files are itmd's own. The data_dir may hold others, even the mail, so they are known by name."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

from itmd.config.schema import Config

STORE = "store.sqlite"
PASSWORD_FILE = "saved-password"
PAGE_LOCK = "page/lock"

_IN_DATA_DIR = ("daemon.lock", PAGE_LOCK, "page/address", "page/address.draft", "page/open.html", "page/open.draft")
_IN_ACCOUNT_DIR = (
    *(f"{STORE}{suffix}" for suffix in ("", "-wal", "-shm", "-journal")),
    *(f"damaged-[0-9]*-[0-9]*.sqlite{suffix}" for suffix in ("", "-wal", "-shm")),
    *(f"model-{'[0-9a-f]' * 12}{suffix}" for suffix in (".npz", ".npz.*.draft", ".lock")),
    "store.backup",
    "store.draft",
    "store.draft-journal",
    "lock",
    "oauth.lock",
    "oauth-tokens.json",
    "oauth-tokens.new",
    PASSWORD_FILE,
    f"{PASSWORD_FILE}.*.draft",
)


def account_dirs(config: Config) -> list[Path]:
    """Also those of accounts that have since left the config."""
    named = {config.account_dir(name) for name in config.accounts}
    former = {store.parent for store in config.data_dir.glob(f"accounts/*/{STORE}") if _is_ours(store)}
    return sorted(path for path in named | former if path.is_dir())


def files_of(account_dir: Path) -> list[Path]:
    return _matching(account_dir, _IN_ACCOUNT_DIR)


def common_files(config: Config) -> list[Path]:
    """Those that belong to no one account."""
    return _matching(config.data_dir, _IN_DATA_DIR)


def _matching(directory: Path, patterns: tuple[str, ...]) -> list[Path]:
    return sorted({path for pattern in patterns for path in directory.glob(pattern) if not path.is_dir()})


def _is_ours(store: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{store.absolute().as_uri()}?immutable=1", uri=True)) as connection:
            return bool(connection.execute("SELECT 1 FROM _sqlite_migrations WHERE migration_set = 'itmd'").fetchall())
    except sqlite3.DatabaseError:
        return False

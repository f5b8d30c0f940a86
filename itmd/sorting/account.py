"""One account at work: its settings, its store, its mailbox and its lock."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Self

from itmd.config.schema import Config, FolderSettings
from itmd.connectors.base import Mailbox
from itmd.connectors.opening import open_mailbox
from itmd.errors import StoreError
from itmd.folders import fold
from itmd.locks import locked
from itmd.store.database import Store
from itmd.store.folders import Folder

Progress = Callable[[str, int, int], None]  # what is being done, how much of it is done, and of how much


def no_progress(task: str, done: int, total: int) -> None:
    pass


class Account:
    """Belongs to one thread. The store and the mailbox open when first used."""

    def __init__(
        self, config: Config, name: str, progress: Progress = no_progress, clock: Callable[[], float] = time.time
    ) -> None:
        self.config = config
        self.name = name
        self.settings = config.accounts[name]
        self.directory = config.account_dir(name)
        self.store_path = self.directory / "store.sqlite"
        self.progress = progress
        self.now = clock
        self._store: Store | None = None
        self._holds_lock = False
        make_private(config, name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def store(self) -> Store:
        if self._store is None:
            self._store = Store(self.store_path)
        return self._store

    @cached_property
    def mailbox(self) -> Mailbox:
        return open_mailbox(self.name, self.settings, self.directory)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Held, by one thread of one process, to mirror or change the mailbox. Readers don't need it."""
        if self._holds_lock:
            yield
            return
        with locked(self.directory / "lock", lambda: self.progress(f"Waiting for another itmd on {self.name}", 0, 0)):
            if self._store is not None and self._store.replaced:
                self.close_store()
            self._holds_lock = True
            try:
                yield
            finally:
                self._holds_lock = False

    @cached_property
    def _folder_settings(self) -> dict[str, FolderSettings]:
        return {fold(name.strip("/")): settings for name, settings in self.settings.folders.items()}

    def settings_of(self, folder: str) -> FolderSettings:
        return self._folder_settings.get(fold(folder), FolderSettings())

    def fills(self, folder: Folder) -> bool:
        """Whether itmd may put mail there on its own."""
        return folder.is_topic and folder.fill and self.settings_of(folder.name).fill

    def close_store(self) -> None:
        if self._store is not None:
            self._store.close()
            self._store = None

    def close(self) -> None:
        self.close_store()
        if "mailbox" in vars(self):
            self.mailbox.close()


def make_private(config: Config, account: str) -> None:
    directory = config.account_dir(account)
    try:
        for path in (config.data_dir, directory.parent, directory):
            path.mkdir(0o700, parents=True, exist_ok=True)
            # A data_dir that holds other things too, such as the home directory, is not ours to close.
            if path.stat().st_mode & 0o077 and (path != config.data_dir or not any(path.iterdir())):
                path.chmod(0o700)
    except OSError as error:
        raise StoreError(
            f"Can't keep itmd's data in {config.data_dir}: {error.strerror}. Set data_dir to a directory of your own."
        ) from None

"""A directory of text files, HTML pages and saved mail, as a feed. The files are only ever read."""

from __future__ import annotations

import fcntl
import logging
import os
import signal
import stat
import sys
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from email.utils import formatdate
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from itmd.config.schema import FilesFeed
from itmd.connectors.base import Batch, Feed, Item
from itmd.errors import ConnectorError, UnreadableMessageError
from itmd.message.documents import as_message, encoded_words
from itmd.text import counted, printable

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 20 * 1024 * 1024  # mail servers refuse much more
QUIET_SECONDS = 2.0  # without a write, before a file counts as whole
_STALLED_SECONDS = 3600  # for which a file that is still open for writing may yet grow
_BATCH_ITEMS = 50
_BATCH_BYTES = 8 * 1024 * 1024
_UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".tmp", "~", "#")  # downloads, and editors' copies
_SENDER = "files@itmd.invalid"


class _File(NamedTuple):
    """One state of a file. They sort oldest first."""

    modified: float
    path: Path
    size: int
    changed: float

    @classmethod
    def of(cls, path: Path, status: os.stat_result) -> _File:
        return cls(status.st_mtime, path, status.st_size, status.st_ctime)


class _NotYet(Exception):
    """A file is still being written, or can't be opened just now."""


class FilesSource(Feed):
    """An item is known by its content, so a renamed file is not new and a rewritten one is.

    The cursor is a digest of the directory's listing, or empty while any file is still to be delivered.
    """

    def __init__(self, settings: FilesFeed) -> None:
        self._root = settings.path
        self._keys: dict[_File, str | None] = {}  # of the files read so far; None for those passed over
        self._reported: set[Path] = set()

    def pull(self, cursor: str | None, known: Callable[[str], bool]) -> Iterator[Batch]:
        files = self._list()
        digest = blake2b(ascii(files).encode(), digest_size=16).hexdigest()
        if digest == cursor:
            return
        self._keys = {file: self._keys[file] for file in files if file in self._keys}
        _wait_until_quiet(files)

        items: list[Item] = []
        offered: set[str] = set()
        for file in files:
            if file in self._keys and ((key := self._keys[file]) is None or known(key)):
                continue
            try:
                item = self._read(file)
            except _NotYet:
                digest = ""
                continue
            self._keys[file] = item.key if item else None
            if item and item.key not in offered and not known(item.key):
                offered.add(item.key)
                if len(items) == _BATCH_ITEMS or sum(len(held.raw) for held in items) > _BATCH_BYTES:
                    yield Batch(items, "")
                    items = []
                items.append(item)
        if items or digest != (cursor or ""):
            yield Batch(items, digest)

    def check(self) -> str:
        return f"{counted(len(self._list()), 'file')} in {self._root}"

    def close(self) -> None:
        """There is no connection."""

    def _list(self) -> list[_File]:
        try:
            return sorted(self._walk(self._root))
        except OSError as error:
            raise ConnectorError(
                f"Can't read the directory {self._root}: {error.strerror}. Mount it, or correct the feed's path."
            ) from error

    def _walk(self, directory: Path) -> Iterator[_File]:
        for path in directory.iterdir():
            try:
                if path.name.startswith(".") or path.name.endswith(_UNFINISHED):
                    self._pass_over(path, "it is hidden or temporary")
                elif stat.S_ISREG((status := path.stat()).st_mode):
                    yield _File.of(path, status)
                elif stat.S_ISDIR(status.st_mode) and not path.is_symlink():
                    yield from self._walk(path)
                else:
                    self._pass_over(path, "it is a link to a directory, or not a plain file")
            except OSError as error:
                self._pass_over(path, str(error.strerror))

    def _read(self, file: _File) -> Item | None:
        if file.size > MAX_FILE_BYTES:
            self._pass_over(file.path, f"it has more than {MAX_FILE_BYTES // 2**20} MB")
            return None
        try:
            data = _read_whole(file)
            raw = as_message(data, file.path)
        except OSError as error:
            self._pass_over(file.path, str(error.strerror))
            raise _NotYet from error
        except UnreadableMessageError:
            self._pass_over(file.path, "it holds no mail, text or HTML")
            return None
        key = blake2b(raw, digest_size=16).hexdigest()
        if raw is data:
            return Item(key, raw.removeprefix(BOM_UTF8))
        origin = f"From: {encoded_words(printable(file.path.name))} <{_SENDER}>\nDate: {formatdate(file.modified)}\n"
        return Item(key, origin.encode() + raw)

    def _pass_over(self, path: Path, reason: str) -> None:
        if path not in self._reported:
            self._reported.add(path)
            log.info("Passed over %s: %s.", printable(str(path)), reason)


def _wait_until_quiet(files: list[_File]) -> None:
    """Long enough to see whether the latest file changes again."""
    now = time.time()
    ages = [now - file.modified for file in files if abs(now - file.modified) < QUIET_SECONDS]
    if ages:
        time.sleep(QUIET_SECONDS - max(min(ages), 0))


def _read_whole(file: _File) -> bytes:
    with file.path.open("rb") as opened:
        if time.time() - file.changed < _STALLED_SECONDS and _has_writer(opened.fileno()):
            raise _NotYet
        data = opened.read(file.size)
        if _File.of(file.path, os.fstat(opened.fileno())) != file:
            raise _NotYet
    return data


def _has_writer(descriptor: int) -> bool:
    """Linux refuses a read lease on a file that is open for writing (fcntl(2)). Elsewhere there is no telling."""
    if sys.platform != "linux":
        return False
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # a broken lease would else send the fatal SIGIO
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False

"""A directory of text files, HTML pages and saved mail, as a feed. The files are only ever read."""

from __future__ import annotations

import fcntl
import logging
import os
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from email.utils import formatdate
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from itmd.config.schema import FilesFeed
from itmd.connectors.base import Batch, Feed, Item
from itmd.errors import ConnectorError, UnreadableMessageError
from itmd.message.documents import Document, encoded_words, field_text, with_fields
from itmd.text import counted, printable

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 20 * 1024 * 1024  # mail servers refuse much more
QUIET_SECONDS = 2.0  # without a write, before a file counts as whole
GLANCE_SECONDS = 2.0  # between checks that the directory is still there
_STALLED_SECONDS = 3600  # for which a file that is still open for writing may yet grow
_BATCH_ITEMS = 50
_BATCH_BYTES = 8 * 1024 * 1024
_UNFINISHED = (".part", ".partial", ".crdownload", ".download", ".tmp", "~", "#")  # downloads, and editors' copies
_ORIGIN_FIELD = "X-Itmd-File"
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
    """A file is still being written."""


class _NoDocument(Exception):
    """A file that can't become a message, and why."""


class FilesSource(Feed):
    """A directory's files as a feed. Each is known by its content: a rewritten file is new, a renamed one is not.

    The cursor holds a short digest of each file that has been dealt with, as it was then, and of each path that has
    been logged as passed over. So a pull, in any process, reads only the files that are new or have changed.
    """

    def __init__(self, settings: FilesFeed) -> None:
        self._root = settings.path

    def pull(self, cursor: str | None, known: Callable[[str], bool]) -> Iterator[Batch]:
        earlier = set((cursor or "").split())
        files, passed_over = self._list()
        waiting = [file for file in files if _digest(file) not in earlier]
        done = earlier.intersection(_digest(what) for file in files for what in (file, file.path))

        def pass_over(path: Path, reason: str) -> None:
            done.add(_digest(path))
            if _digest(path) not in earlier:
                log.info("Passed over %s: %s.", printable(str(path)), reason)

        for path, reason in passed_over.items():
            pass_over(path, reason)
        _wait_until_quiet(waiting)

        items: list[Item] = []
        offered: set[str] = set()
        for file in waiting:
            try:
                item = self._read(file)
            except _NotYet:
                continue
            except OSError as error:  # it is tried again at the next pull
                pass_over(file.path, str(error.strerror))
                continue
            except _NoDocument as why:
                pass_over(file.path, str(why))
            else:
                if item.key not in offered and not known(item.key):
                    offered.add(item.key)
                    if len(items) == _BATCH_ITEMS or sum(len(held.raw) for held in items) > _BATCH_BYTES:
                        yield Batch(items, cursor or "")
                        items = []
                    items.append(item)
            done.add(_digest(file))
        if items or done != earlier:
            yield Batch(items, " ".join(sorted(done)))

    def check(self) -> str:
        return f"{counted(len(self._list()[0]), 'file')} in {self._root}"

    def watch(self, wake: Callable[[], None], stop: threading.Event) -> None:
        """Wakes when the directory goes or returns. New files wait for the next pull."""
        was_there = os.access(self._root, os.F_OK)
        while not stop.wait(GLANCE_SECONDS):
            if os.access(self._root, os.F_OK) != was_there:
                was_there = not was_there
                wake()

    def close(self) -> None:
        """Do nothing: there is no connection."""

    def _list(self) -> tuple[list[_File], dict[Path, str]]:
        """The files to read, oldest first, and why each other entry is passed over."""
        passed_over: dict[Path, str] = {}
        try:
            return sorted(_walk(self._root, passed_over)), passed_over
        except OSError as error:
            raise ConnectorError(
                f"Can't read the directory {self._root}: {error.strerror}. Mount it, or correct the feed's path."
            ) from error

    def _read(self, file: _File) -> Item:
        if file.size > MAX_FILE_BYTES:
            raise _NoDocument(f"it has more than {MAX_FILE_BYTES // 2**20} MB")
        try:
            document = Document.of(_read_whole(file), file.path)
        except UnreadableMessageError as error:
            raise _NoDocument("it holds no mail, text or HTML") from error
        origin = {_ORIGIN_FIELD: field_text(printable(str(file.path)))}
        if not document.is_mail:
            name = encoded_words(printable(str(file.path.relative_to(self._root))))
            origin |= {"From": f"{name} <{_SENDER}>", "Date": formatdate(file.modified)}
        return Item(document.key, with_fields(document.message, origin))


def _walk(directory: Path, passed_over: dict[Path, str]) -> Iterator[_File]:
    for path in directory.iterdir():
        try:
            if path.name.startswith(".") or path.name.endswith(_UNFINISHED):
                passed_over[path] = "it is hidden or temporary"
            elif stat.S_ISREG((status := path.stat()).st_mode):
                yield _File.of(path, status)
            elif stat.S_ISDIR(status.st_mode) and not path.is_symlink():
                yield from _walk(path, passed_over)
            else:
                passed_over[path] = "it is a link to a directory, or not a plain file"
        except OSError as error:
            passed_over[path] = str(error.strerror)


def _digest(what: _File | Path) -> str:
    parts = what if isinstance(what, _File) else (what,)
    return blake2b(os.fsencode("\0".join(map(str, parts))), digest_size=8).hexdigest()


def _wait_until_quiet(files: list[_File]) -> None:
    """Wait long enough to see whether the latest file changes again."""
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
    """Whether the file is open for writing. Only Linux tells, by refusing a read lease (fcntl(2))."""
    if sys.platform != "linux":
        return False
    try:
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # a broken lease would else send the fatal SIGIO
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False

"""Durable writes that leave what a mail server, running as another user, can still read."""

from __future__ import annotations

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from itmd.connectors.maildir.names import unique_name


def sync_directory(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems have no such call
            raise
    finally:
        os.close(descriptor)


def make_directory(path: Path) -> None:
    """Like the directory that holds it, if it is missing."""
    if path.is_dir():
        return
    path.mkdir(mode=0o700, exist_ok=True)
    _take_after(path, path.parent, 0o7777)
    sync_directory(path.parent)


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """A file that did not exist. It is on the disk after the block, or removed if that fails."""
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        try:
            _take_after(path, path.parent, 0o666)
            yield file
            file.flush()
            os.fsync(file.fileno())
        except BaseException:
            path.unlink(missing_ok=True)
            raise


@contextmanager
def delivery(destination: Path) -> Iterator[BinaryIO]:
    """A message that appears whole or not at all, by way of its folder's `tmp`."""
    temporary = destination.parent.parent / "tmp" / unique_name()
    make_directory(temporary.parent)
    try:
        with new_file(temporary) as file:
            yield file
        rename(temporary, destination)
    finally:
        temporary.unlink(missing_ok=True)
    sync_directory(destination.parent)


def rename(source: Path, destination: Path) -> None:
    """To a name from `unique_name`, which nobody else can take between the check and the call.

    Linking and unlinking would leave two copies whenever a client renamed the source in between.
    """
    if os.path.lexists(destination):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(destination))
    source.rename(destination)


def rename_if_possible(source: Path, destination: Path) -> bool:
    """Not across file systems, and not a link, which may point elsewhere from its new place."""
    if source.is_symlink():
        return False
    try:
        rename(source, destination)
    except OSError as error:
        if error.errno == errno.EXDEV:
            return False
        raise
    return True


def copy_message(source: Path, destination: Path) -> None:
    with source.open("rb") as original, delivery(destination) as copy:
        shutil.copyfileobj(original, copy)
        copy.flush()
        status = os.fstat(original.fileno())
        os.utime(copy.fileno(), ns=(status.st_atime_ns, status.st_mtime_ns))  # its time of arrival


def _take_after(path: Path, directory: Path, mode_mask: int) -> None:
    model = directory.stat()
    # Only root may give a file away, and some file systems know neither owners nor modes.
    with suppress(OSError):
        os.chown(path, model.st_uid if os.geteuid() == 0 else -1, model.st_gid)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(model.st_mode) & mode_mask)

"""File locks. The system releases them when their holder dies, so none is ever stale."""

from __future__ import annotations

import fcntl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, while_waiting: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Hold the lock, against other threads as well as other processes. `while_waiting` may raise to give up."""
    from filelock import FileLock, Timeout  # late, since `itmd status` only probes

    lock = FileLock(path, mode=0o600, preserve_lock_file=True)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.05)
        except Timeout:
            while_waiting()
    try:
        yield
    finally:
        lock.release()


def is_locked(path: Path) -> bool:
    """Whether anyone holds the lock. Not by filelock, with which two that ask at once would see each other."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False

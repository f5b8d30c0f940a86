"""Tunes the interpreter and the allocator: the daemon for quick replies and little memory, a batch for speed."""

from __future__ import annotations

import ctypes
import platform
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SWITCH_SECONDS = 0.0005
BIG_BYTES = 2 * 1024 * 1024  # just above the model's working blocks, which would be faulted in anew each time
MAX_HEAP_BLOCK_BYTES = 32 * 1024 * 1024  # the most that glibc allows
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # mallopt(3)
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_turn = threading.RLock()
_is_long_lived = threading.Event()


def prepare_for_threads() -> None:
    """Call this before the first thread starts."""
    # While the model computes, each row that the page reads waits this long for the interpreter: 5 ms by default.
    sys.setswitchinterval(SWITCH_SECONDS)
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)  # or each thread has a heap of its own, and keeps its own peak
    _give_back_from(BIG_BYTES)
    _is_long_lived.set()


def prepare_for_batch() -> None:
    """For a command that soon ends. Memory that it keeps is not faulted in again, which saves a tenth of its time."""
    _give_back_from(MAX_HEAP_BLOCK_BYTES)


def _give_back_from(size: int) -> None:
    """Arrays of this size go back to the system when they are freed."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, size)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2 * size)


@contextmanager
def taking_turns() -> Iterator[None]:
    """For a short step that needs big arrays. Only one thread is in such a step, so their peaks don't add up."""
    with _turn:
        if _is_long_lived.is_set():
            release_memory()
        yield


def release_memory() -> None:
    """Give the heap's free pages back, before a rest or a peak."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)

"""Tunes the interpreter and the allocator, so that busy threads stay responsive and give memory back."""

from __future__ import annotations

import ctypes
import platform
import sys

SWITCH_SECONDS = 0.0005
BIG_BYTES = 4 * 1024 * 1024  # just above the model's working blocks, which would be faulted in anew each time
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # mallopt(3)
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def prepare_for_threads() -> None:
    """Call this before the first thread starts."""
    # While the model computes, each row that the page reads waits this long for the interpreter: 5 ms by default.
    sys.setswitchinterval(SWITCH_SECONDS)
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)  # or each thread has a heap of its own, and keeps its own peak
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, BIG_BYTES)  # big arrays go back to the system when they are freed
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2 * BIG_BYTES)


def release_memory() -> None:
    """Give the heap's free pages back, before a rest."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)

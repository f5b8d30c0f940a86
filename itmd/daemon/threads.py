"""Makes the process a good home for several busy threads."""

from __future__ import annotations

import ctypes
import platform
import sys

SWITCH_SECONDS = 0.0005
BIG_BYTES = 1024 * 1024
_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # mallopt(3)


def prepare_for_threads() -> None:
    """Call it before any starts."""
    # While the model computes, each row that the page reads waits this long for the interpreter: 5 ms by default.
    sys.setswitchinterval(SWITCH_SECONDS)
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)  # or each thread has a heap of its own, and the daemon keeps the sum of their peaks
        mallopt(_M_MMAP_THRESHOLD, BIG_BYTES)  # big arrays go back to the system when they are freed

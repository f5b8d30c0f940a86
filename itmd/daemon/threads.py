"""Makes the process a good home for several busy threads."""

from __future__ import annotations

import ctypes
import platform
import sys

SWITCH_SECONDS = 0.0005
_M_ARENA_MAX = -8  # mallopt(3)


def prepare_for_threads() -> None:
    """Call it before any starts."""
    # While the model computes, each row that the page reads waits this long for the interpreter: 5 ms by default.
    sys.setswitchinterval(SWITCH_SECONDS)
    # Otherwise each thread has a heap of its own, and the daemon keeps the sum of their peaks.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)

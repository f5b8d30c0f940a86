"""Ends the workers on a signal."""

from __future__ import annotations

import multiprocessing
import signal
import threading
import time
from collections.abc import Sequence

from itmd.daemon.worker import Worker

STOP_SECONDS = 10


def stop_on_signals() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: stop.set())
    return stop


def stop_workers(workers: Sequence[Worker], stop: threading.Event) -> None:
    """One that hangs on a server is left behind, which the journal makes safe."""
    stop.set()
    deadline = time.monotonic() + STOP_SECONDS
    for worker in workers:
        worker.wake()
    for worker in workers:
        worker.join(max(0, deadline - time.monotonic()))
    for child in multiprocessing.active_children():
        child.kill()

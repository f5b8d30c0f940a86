"""Tells systemd that the daemon is ready and alive. See sd_notify(3)."""

from __future__ import annotations

import logging
import os
import socket
from collections.abc import Iterable
from contextlib import suppress

from itmd.daemon.worker import Worker

log = logging.getLogger(__name__)

USUAL_PERIOD_SECONDS = 600  # where systemd sets none


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(state.encode(), "\0" + address[1:] if address.startswith("@") else address)


class Watchdog:
    """Gives systemd signs of life, but none while a worker has died or has made no progress for a whole period."""

    def __init__(self) -> None:
        period = os.environ.get("WATCHDOG_USEC", "")
        self._period = (period.isdigit() and int(period) / 1e6) or USUAL_PERIOD_SECONDS
        self.interval = self._period / 4  # between calls of `check`
        self._workers: list[Worker] = []
        self._stuck: list[Worker] = []

    def watch(self, workers: Iterable[Worker]) -> None:
        """Watch these workers, and any that a reload could not stop, since it may hold its account's lock."""
        self._workers = [*filter(Worker.is_alive, self._workers), *workers]

    def check(self) -> None:
        stuck = [worker for worker in self._workers if worker.is_stuck(self._period)]
        for worker in stuck:
            if worker not in self._stuck:
                log.error("%s: no progress for %.0f seconds. If that lasts, restart itmd.", worker.name, self._period)
        self._stuck = stuck
        if not stuck:
            notify("WATCHDOG=1")

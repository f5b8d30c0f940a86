"""Tells systemd that the daemon is ready and alive. See sd_notify(3)."""

from __future__ import annotations

import os
import socket
from contextlib import suppress


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(state.encode(), "\0" + address[1:] if address.startswith("@") else address)


def watchdog_seconds() -> float | None:
    """How often systemd wants a sign of life: twice in each of its periods."""
    period = os.environ.get("WATCHDOG_USEC", "")
    return int(period) / 2e6 if period.isdigit() else None

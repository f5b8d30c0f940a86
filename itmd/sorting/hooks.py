"""The user's own commands. What they are told goes through the environment, never into the command line."""

from __future__ import annotations

import logging
from subprocess import TimeoutExpired

from itmd.shell import run_command
from itmd.sorting.account import Account
from itmd.text import printable

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 600


def after_moves(account: Account) -> None:
    _run("after_moves_command", account.config.after_moves_command, {"ITMD_ACCOUNT": account.name})


def on_failure(account: Account, source: str, error: str) -> None:
    _run("failure_command", account.config.failure_command, {"ITMD_SOURCE": source, "ITMD_ERROR": printable(error)})


def _run(key: str, command: str | None, told: dict[str, str]) -> None:
    if not command:
        return
    try:
        if status := run_command(command, TIMEOUT_SECONDS, told, capture=False).returncode:
            log.warning("%s ended with status %d. Try it in a shell.", key, status)
    except TimeoutExpired:
        log.warning("%s was stopped after %d seconds. Try it in a shell.", key, TIMEOUT_SECONDS)

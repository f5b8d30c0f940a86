"""How messages and moves are put in words, for the commands that share them."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import click

from itmd.cli.output import say, warn
from itmd.text import counted, shorten

if TYPE_CHECKING:
    from itmd.sorting.account import Account
    from itmd.sorting.passes import Report
    from itmd.store.messages import Summary

RELOAD = "If itmd is running, reload it: `systemctl --user reload itmd`, or send it SIGHUP."


def headline(message: Summary) -> str:
    return f"{shorten(message.author, 28)}: {shorten(message.title, 60)}"


def message_fields(message: Summary) -> dict[str, object]:
    return {"id": message.id, "message_id": message.message_id, "subject": message.subject, "from": message.sender}


def say_moved(account: Account, report: Report) -> None:
    """Sum up the moves, and fail if the mailbox refused any."""
    from itmd.store.journal import RunKind

    if report.moved:
        every = account.folders.by_id
        by_folder = Counter(every[move.target].name for move in report.moved).most_common()
        back = " back" if all(move.kind == RunKind.UNDO for move in report.moved) else ""
        say(
            f"Moved {counted(len(report.moved), 'message')}{back}: {', '.join(f'{name} {n}' for name, n in by_folder)}."
        )
    for refusal in dict.fromkeys(report.refusals):
        warn(refusal)
    if report.refusals:
        raise click.exceptions.Exit(1)

"""Asks for moves. This only writes the journal, so any thread or process may do it; `execute` does the rest."""

from __future__ import annotations

from collections import Counter

from itmd.sorting.account import Account
from itmd.store import journal, locations
from itmd.store.journal import Drop, MoveState


def expected_folders(account: Account, message: int) -> Counter[int]:
    """How many copies each folder will hold once the moves that have begun are over."""
    begun = [move for move in journal.of_message(account.store, message) if move.is_open and move.has_begun]
    leaving, arriving = {(move.source, move.key) for move in begun}, Counter(move.target for move in begun)
    staying = (
        copy.folder
        for copy in locations.copies_of(account.store, message)
        if (copy.folder, copy.key) not in leaving and (copy.was_there or copy.folder not in arriving)
    )
    return Counter(staying) + arriving


def withdraw(account: Account, message: int) -> None:
    """Drop the message's moves that have not begun."""
    for move in journal.of_message(account.store, message):
        if move.state == MoveState.REQUESTED:
            journal.drop(account.store, move, Drop.WITHDRAWN, account.now())


def withdraw_run(account: Account, run: int) -> int:
    """Drop the run's moves that have not begun, and say how many those were."""
    with account.store.write():
        waiting = [move for move in journal.of_run(account.store, run) if move.state == MoveState.REQUESTED]
        for move in waiting:
            journal.drop(account.store, move, Drop.STOPPED, account.now())
    return len(waiting)


def request_move(
    account: Account,
    run: int,
    message: int,
    source: int,
    target: int,
    reason: str,
    confidence: float | None = None,
    copies: int | None = None,
    rule: str | None = None,
) -> None:
    """One entry for each copy that the source holds, or for so many of them."""
    if source != target:
        for _ in range(expected_folders(account, message)[source])[:copies]:
            journal.request(account.store, run, message, source, target, reason, confidence, rule)

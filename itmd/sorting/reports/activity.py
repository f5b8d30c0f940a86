"""Undoing from a list that may be out of date, and the refusals that the user has yet to see."""

from __future__ import annotations

from itmd.errors import InputError
from itmd.sorting.account import Account
from itmd.sorting.moves.undo import Undone, undo_message, undo_run
from itmd.store import activity
from itmd.store.activity import Entry
from itmd.store.journal import MoveState, RunKind

SHOWN_REFUSALS = 3
SHOWN_FOR_SECONDS = 24 * 3600
_SEEN = "refusals seen"


def can_undo(entry: Entry) -> bool:
    return entry.is_latest and not entry.undone and entry.state != MoveState.DROPPED and entry.kind != RunKind.UNDO


def undo_move(account: Account, move: int) -> tuple[Entry, Undone]:
    """Exactly that move, so that a second click does not take back the one before it."""
    with account.store.write():
        entry = activity.entry(account.store, move)
        if entry is None or not can_undo(entry):
            raise InputError("That move is undone already, or the message was moved again. Reload to see where it is.")
        return entry, undo_message(account, entry.message)


def undo_sort(account: Account, tree: str, run: int) -> Undone:
    last = activity.last_sort(account.store, tree)
    if last is None or last.run != run:
        raise InputError("That sort is undone already, or another has followed it. Reload to see the latest.")
    return undo_run(account, run)


def unseen_refusals(account: Account) -> list[Entry]:
    since = max(account.store.fact(_SEEN) or 0, account.now() - SHOWN_FOR_SECONDS)
    return activity.refused_since(account.store, since, SHOWN_REFUSALS)


def dismiss_refusals(account: Account) -> None:
    account.store.set_fact(_SEEN, account.now())

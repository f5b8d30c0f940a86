"""Messages and moves, found by what a user knows of them."""

from __future__ import annotations

from collections.abc import Sequence

from itmd.store import journal
from itmd.store.database import AMONG, Store, listed
from itmd.store.journal import Move, MoveState


def with_message_id(store: Store, spellings: Sequence[str]) -> list[int]:
    return store.column(f"SELECT message FROM headers WHERE message_id {AMONG} ORDER BY message", [listed(spellings)])


def completed_move(store: Store, move: int) -> list[Move]:
    """That move, if it was made."""
    return journal.select(store, "moves.id = ? AND state = ?", [move, MoveState.DONE])

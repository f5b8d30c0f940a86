"""Messages and moves, found by what a user knows of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from itmd.store import journal
from itmd.store.database import AMONG, Store, listed
from itmd.store.journal import Move, MoveState
from itmd.store.messages import Category


def with_message_id(store: Store, spellings: Sequence[str]) -> list[int]:
    return store.column(f"SELECT message FROM headers WHERE message_id {AMONG} ORDER BY message", [listed(spellings)])


def mail_in(store: Store, folders: Iterable[int]) -> list[tuple[int, int, str]]:
    """Message, folder and key of each copy in these folders."""
    return store.rows(
        f"SELECT message, folder, key FROM copies JOIN messages ON id = message WHERE folder {AMONG} AND category = ?",
        [listed(folders), Category.MAIL],
    )


def completed_move(store: Store, move: int) -> list[Move]:
    """That move, if it was made."""
    return journal.select(store, "moves.id = ? AND state = ?", [move, MoveState.DONE])

"""Filed mail that has come back to the inbox. It is remembered for a while, since many at once may be a restore."""

from __future__ import annotations

from typing import NamedTuple

import msgspec

from itmd.store.database import Store
from itmd.store.doubts import About, Doubt
from itmd.store.states import State


class Return(NamedTuple):
    folder: int  # that it left
    before: State


def add(store: Store, message: int, folder: int, before: State, now: float) -> None:
    store.execute(  # an answer about an earlier return says nothing of this one
        "DELETE FROM doubted_mail WHERE message = ? AND doubt IN (SELECT id FROM doubts WHERE about = ? AND answered)",
        [message, About.RETURNED],
    )
    store.execute(
        "INSERT OR REPLACE INTO returns VALUES (?, ?, ?, ?)",
        [message, folder, now, msgspec.json.encode(before).decode()],
    )


def since(store: Store, moment: float) -> dict[int, Return]:
    """The returns from that moment on, by message. Earlier ones are dropped, unless a doubt is about them."""
    store.execute(
        "DELETE FROM returns WHERE returned < ? AND message NOT IN (SELECT message FROM doubted_mail)", [moment]
    )
    return _select(store, "returned >= ?", moment)


def of_doubt(store: Store, doubt: Doubt) -> dict[int, Return]:
    """The doubt's returns that are still in the inbox, and that no answer has been about since."""
    return _select(
        store,
        """message IN (SELECT message FROM doubted_mail WHERE doubt = ?)
           AND EXISTS (SELECT 1 FROM copies JOIN folders ON id = copies.folder
                       WHERE copies.message = returns.message AND role = 'inbox')
           AND NOT EXISTS (SELECT 1 FROM answers
                           WHERE answers.message = returns.message AND answered > returned AND undone IS NULL)""",
        doubt.id,
    )


def _select(store: Store, where: str, value: float) -> dict[int, Return]:
    rows = store.rows(f"SELECT message, folder, before FROM returns WHERE {where}", [value])
    return {message: Return(folder, msgspec.json.decode(before, type=State)) for message, folder, before in rows}

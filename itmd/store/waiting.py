"""Which of an inbox's messages have begun to wait for their reader, or may be about to."""

from __future__ import annotations

from collections.abc import Iterable

from itmd.connectors.base import Flag
from itmd.kinds import WAITING_KINDS
from itmd.store.database import AMONG, Store, listed

_UNDECIDED = """SELECT id, min(flags) FROM messages CROSS JOIN copies ON copies.message = id
    WHERE tree = '' AND NOT labelled AND +folder = ? AND filing_state IN ('new', 'backlog') AND category = 'mail'"""
_UNREAD = f"NOT flags & {Flag.SEEN:d}"


def begin(store: Store, messages: Iterable[int]) -> None:
    store.execute(f"UPDATE messages SET waited = 1 WHERE id {AMONG}", [listed(messages)])


def may_begin(store: Store, inbox: int, dated_after: float) -> dict[int, int]:
    """The flags of those that don't wait yet, and are recent or unread, and of a kind that waits or personal."""
    sql = f"""{_UNDECIDED} AND NOT waited AND (time > ? OR {_UNREAD})
        AND (kind {AMONG} OR (SELECT personal FROM headers WHERE message = id)) GROUP BY id"""
    return dict(store.rows(sql, [inbox, dated_after, listed(WAITING_KINDS)]))


def begun(store: Store, inbox: int, read_after: float) -> dict[int, int]:
    """The flags of those that have begun to wait and were not read before then, newest first."""
    sql = f"{_UNDECIDED} AND waited AND (read_at > ? OR {_UNREAD}) GROUP BY id ORDER BY time DESC, id DESC"
    return dict(store.rows(sql, [inbox, read_after]))

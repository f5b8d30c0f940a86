"""Which messages have begun to wait for their reader, or may be about to, and what the user wants to see first."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from itmd.connectors.base import Flag
from itmd.kinds import WAITING_KINDS, Kind
from itmd.store.database import AMONG, Store, listed

ALWAYS_WAITING = (Kind.CODE, Kind.SECURITY)  # whatever the user does with them

_UNDECIDED = """SELECT id, min(flags) FROM messages CROSS JOIN copies ON copies.message = id
    WHERE tree = '' AND NOT labelled AND +folder = ? AND filing_state IN ('new', 'backlog') AND category = 'mail'"""
_UNREAD = f"NOT flags & {Flag.SEEN:d}"


def begin(store: Store, needs: Mapping[int, int]) -> None:
    store.execute_many("UPDATE messages SET waited = ?2 WHERE id = ?1", needs.items())


def may_begin(store: Store, inbox: int, dated_after: float, fresh_after: float) -> dict[int, int]:
    """The flags of those that don't wait yet, and are fresh, or else recent or unread and personal or urgent."""
    sql = f"""{_UNDECIDED} AND NOT waited AND (time > ? OR {_UNREAD})
        AND (time > ? OR kind {AMONG} OR (SELECT personal FROM headers WHERE message = id)) GROUP BY id"""
    return dict(store.rows(sql, [inbox, dated_after, fresh_after, listed(WAITING_KINDS)]))


def begun(store: Store, inbox: int, read_after: float) -> dict[int, int]:
    """The flags of those that have begun to wait and were not read before then, newest first."""
    sql = f"{_UNDECIDED} AND waited AND (read_at > ? OR {_UNREAD}) GROUP BY id ORDER BY time DESC, id DESC"
    return dict(store.rows(sql, [inbox, read_after]))


def set_wish(store: Store, stream: str, waits: bool, now: float) -> None:
    store.execute("INSERT OR REPLACE INTO wishes VALUES (?, ?, ?)", [stream, waits, now])


def wishes(store: Store) -> dict[str, tuple[float, bool]]:
    """By stream, when the user last showed whether its mail is to wait, and whether it is.

    They have said so, or have taken one of itmd's filings back to the inbox while it was unread.
    """
    rows = store.rows(
        """SELECT stream, max(made), waits FROM (SELECT stream, made, waits FROM wishes UNION ALL
               SELECT stream, began, 1 FROM folders CROSS JOIN labels ON folder = folders.id AND ended IS NULL
               CROSS JOIN messages ON messages.id = labels.message CROSS JOIN headers USING (message)
               WHERE role = 'inbox' AND folders.tree = '' AND coalesce(read_at > began, 1) AND EXISTS (
                   SELECT 1 FROM moves JOIN runs ON runs.id = run
                   WHERE moves.message = labels.message AND runs.kind = 'run' AND state = 'done'))
           WHERE stream != '' GROUP BY stream"""
    )
    return {stream: (moment, bool(waits)) for stream, moment, waits in rows}


def fates(store: Store, streams: Iterable[str]) -> list[tuple[str, float, bool, str]]:
    """Stream, time, whether it is unread, and subject of the mail that waited and has been dealt with.

    The newest first. Codes, security alerts and what a server has marked are left out.
    """
    return store.rows(
        f"""SELECT stream, first_seen, read_at IS NULL, subject FROM headers CROSS JOIN messages ON id = message
            WHERE stream {AMONG} AND waited AND kind NOT {AMONG} AND warnings = ''
            AND (read_at NOT NULL OR labelled OR deleted_at
                OR EXISTS (SELECT 1 FROM copies JOIN folders ON folders.id = folder
                           WHERE copies.message = messages.id AND role = 'archive')) ORDER BY first_seen DESC""",
        [listed(streams), listed(ALWAYS_WAITING)],
    )

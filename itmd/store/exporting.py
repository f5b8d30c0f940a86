"""The labels and the journal, row by row and with names in place of ids.

Only mail is listed, since the headers of a digest or of a reply hold its token.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from itmd.model.data import Basis
from itmd.store.database import Store
from itmd.store.journal import Drop, why_not_moved

_MESSAGE = """messages.id, message_id, sender AS "from", subject"""
_MAIL = "JOIN messages ON messages.id = {0}.message AND messages.category = 'mail' JOIN headers USING (message)"
_BASIS = "CASE basis " + " ".join(f"WHEN {basis} THEN '{basis.name.lower()}'" for basis in Basis) + " END"
# Of a move that was given up, why that was.
_DROPPED = " ".join(f"WHEN '{drop}' THEN '{why_not_moved(drop, None).replace(chr(39), chr(39) * 2)}'" for drop in Drop)
_WHY = f"coalesce(refusal, CASE dropped {_DROPPED} END, reason)"


def _time(column: str) -> str:
    return f"strftime('%Y-%m-%dT%H:%M:%SZ', {column}, 'unixepoch')"


QUERIES = {
    "labels": f"""
        SELECT {_MESSAGE}, {_time("time")} AS date, name AS folder, {_BASIS} AS basis,
            {_time("began")} AS since, {_time("ended")} AS until
        FROM labels {_MAIL.format("labels")} JOIN folders ON folders.id = folder ORDER BY labels.id""",
    "moves": f"""
        SELECT {_MESSAGE}, run, runs.kind, sources.name AS source, targets.name AS folder, state,
            {_WHY} AS reason, confidence, {_time("finished")} AS time, {_time("moves.undone")} AS undone
        FROM moves {_MAIL.format("moves")} JOIN runs ON runs.id = run
        JOIN folders AS sources ON sources.id = source JOIN folders AS targets ON targets.id = target
        ORDER BY moves.id""",
    "pins": """
        SELECT sender, list, name AS folder, kind, iif(is_group, 'group', 'pin') AS origin, words AS mail
        FROM pins JOIN folders ON folders.id = folder ORDER BY pins.id""",
}


def table(store: Store, name: str) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    """Its columns and its rows."""
    cursor = store.execute(QUERIES[name])
    return [column[0] for column in cursor.description], cursor

"""What the choice of questions needs to know besides the model's evidence."""

from __future__ import annotations

from itmd.kinds import Kind
from itmd.store.database import Store


def codes_and_marked(store: Store, tree: str) -> list[int]:
    """The unlabelled one-time codes, and the unlabelled mail that a server has marked as forged or as spam."""
    return store.column(
        """SELECT id FROM messages CROSS JOIN headers ON message = id
           WHERE tree = ? AND NOT labelled AND (kind = ? OR warnings != '')""",
        [tree, Kind.CODE],
    )


def last_dealt_with(store: Store, count: int) -> list[int]:
    """The messages of the last questions that were answered or skipped."""
    return store.column(
        """SELECT message FROM (
               SELECT message, skipped AS moment FROM questions WHERE skipped IS NOT NULL
               UNION ALL SELECT message, answered FROM questions CROSS JOIN answers USING (message)
               WHERE undone IS NULL AND covered_by IS NULL)
           WHERE message IN (SELECT message FROM terms) ORDER BY moment DESC LIMIT ?""",
        [count],
    )

"""What must be known before an answer is followed: what the user has done since, and which mail it would cover."""

from __future__ import annotations

from itmd.connectors.base import Flag
from itmd.folders import Role
from itmd.model.data import Basis
from itmd.store.database import Store
from itmd.store.journal import RunKind


def when_placed_by_hand(store: Store, message: int) -> float | None:
    """When the user moved it to where it is, in a mail client. None if they didn't."""
    moment: float | None = store.value(
        "SELECT max(began) FROM labels WHERE message = ? AND ended IS NULL AND basis IN (?, ?)",
        [message, int(Basis.MOVED), int(Basis.JUNKED)],
    )
    return moment


def can_continue(store: Store, run: int, kind: RunKind) -> bool:
    return bool(store.value("SELECT 1 FROM runs WHERE id = ? AND kind = ? AND undone IS NULL", [run, kind]))


def mail_from(
    store: Store, sender: str | None, list_id: str | None, tree: str, target: int
) -> list[tuple[int, bool, bool]]:
    """A sender's or a list's mail in a tree: each message, whether it is in a topic, and whether it is flagged.

    Mail that is in the target already is left out, unless that is the inbox.
    """
    return store.rows(
        f"""SELECT message, max(role = :topic), max(flags & {Flag.FLAGGED:d}) > 0
            FROM headers CROSS JOIN copies USING (message) CROSS JOIN folders ON folders.id = folder
            WHERE (sender = :sender OR list_id = :list) AND tree = :tree AND role IN (:inbox, :topic)
            AND (SELECT category FROM messages WHERE id = message) = 'mail'
            GROUP BY message HAVING NOT max(folder = :target AND role = :topic)""",
        {"sender": sender, "list": list_id, "tree": tree, "target": target, "inbox": Role.INBOX, "topic": Role.TOPIC},
    )

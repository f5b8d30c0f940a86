"""What must be known before an answer is followed: what the user has done since, and which mail it would cover."""

from __future__ import annotations

from typing import NamedTuple

from itmd.connectors.base import Flag
from itmd.model.data import Basis
from itmd.store.answers import StoredPin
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


class Alike(NamedTuple):
    """A message that a new pin may take."""

    message: int
    topic: int | None  # that holds it
    flags: int
    is_under_way: bool

    @property
    def is_flagged(self) -> bool:
        return bool(self.flags & Flag.FLAGGED.value)


def mail_like(store: Store, pin: StoredPin, tree: str) -> list[Alike]:
    """The mail in a tree's inbox and topics that the pin may match. For a group, only the inbox's.

    Mail that is in the pin's folder already is left out, unless that is the inbox.
    """
    column = next((each for each in ("stream", "firm", "sender", "list") if getattr(pin, each)), None)
    takes = (
        f"{'list_id' if column == 'list' else column} = :value" if column else "kind != 'personal' AND role = 'inbox'"
    )
    rows = store.rows(
        f"""SELECT message, max(iif(role = 'topic', folder, NULL)), max(flags),
                message IN (SELECT message FROM moves INDEXED BY moves_open WHERE finished IS NULL)
            FROM headers CROSS JOIN copies USING (message) CROSS JOIN folders ON folders.id = folder
            CROSS JOIN messages ON messages.id = message
            WHERE {takes} AND folders.tree = :tree AND role IN ('inbox', 'topic') AND category = 'mail'
            GROUP BY message HAVING NOT max(folder = :target AND role = 'topic')""",
        {"value": column and getattr(pin, column), "tree": tree, "target": pin.folder},
    )
    return [Alike(*row) for row in rows]

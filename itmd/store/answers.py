"""Questions, the user's answers, and the pins that answers made."""

from __future__ import annotations

from dataclasses import dataclass

import msgspec

from itmd.kinds import Kind
from itmd.store.database import Store
from itmd.store.states import State


@dataclass(frozen=True, slots=True)
class StoredAnswer:
    run: int
    folder: int
    before: State


@dataclass(frozen=True, slots=True)
class StoredPin:
    id: int
    sender: str | None
    list: str | None
    kind: Kind | None
    folder: int
    is_group: bool


def record_question(store: Store, message: int, purpose: int, guess: int | None, now: float) -> None:
    store.table("questions").upsert({"message": message, "purpose": int(purpose), "asked": now, "guess": guess})


def set_skipped(store: Store, message: int, when: float | None) -> None:
    store.execute(
        """INSERT INTO questions (message, purpose, asked, skipped) VALUES (:message, 0, coalesce(:when, 0), :when)
           ON CONFLICT (message) DO UPDATE SET skipped = :when""",
        {"message": message, "when": when},
    )


def record(
    store: Store, run: int, message: int, folder: int, was_left: bool, before: State, covered_by: int | None, now: float
) -> None:
    store.execute(
        """INSERT INTO answers (run, message, folder, answered, was_left, covered_by, before)
           VALUES (?, ?, ?, ?, ?, ?, ?)""",
        [run, message, folder, now, was_left, covered_by, msgspec.json.encode(before).decode()],
    )


def standing_answers(store: Store, message: int) -> list[StoredAnswer]:
    """The answers about a message that were not undone, oldest first."""
    rows = store.rows(
        "SELECT run, folder, before FROM answers WHERE message = ? AND undone IS NULL ORDER BY id",
        [message],
    )
    return [StoredAnswer(run, folder, msgspec.json.decode(before, type=State)) for run, folder, before in rows]


def answered_in(store: Store, run: int) -> list[int]:
    return store.column("SELECT DISTINCT message FROM answers WHERE run = ? AND undone IS NULL", [run])


def count(store: Store) -> int:
    """How many answers the user has given. Mail that an answer covered is not counted."""
    number: int = store.value("SELECT count(*) FROM answers WHERE undone IS NULL AND covered_by IS NULL")
    return number


def mark_undone(store: Store, run: int, message: int, now: float) -> None:
    store.execute("UPDATE answers SET undone = ? WHERE run = ? AND message = ?", [now, run, message])


def add_pin(
    store: Store,
    run: int,
    message: int,
    folder: int,
    *,
    sender: str | None = None,
    list_id: str | None = None,
    kind: Kind | None = None,
    is_group: bool = False,
) -> int:
    """Store a pin and return its id. `message` is the one that was answered, or an example of the group."""
    return store.insert(
        "INSERT INTO pins (run, message, sender, list, kind, folder, is_group) VALUES (?, ?, ?, ?, ?, ?, ?)",
        [run, message, sender, list_id, kind, folder, is_group],
    )


def pin_key(pin: int) -> str:
    """What the journal's `rule` holds for the moves that a pin made."""
    return f"pin {pin}"


def pins(store: Store) -> list[StoredPin]:
    """All pins in the order in which they apply: the newest first, then groups for a list, then groups for a kind."""
    rows = store.rows(
        "SELECT id, sender, list, kind, folder, is_group FROM pins ORDER BY is_group, kind IS NOT NULL, id DESC"
    )
    return [
        StoredPin(pin, sender, list_id, Kind(kind) if kind else None, folder, bool(is_group))
        for pin, sender, list_id, kind, folder, is_group in rows
    ]


def senders_that_beat_groups(store: Store) -> set[str]:
    """Those with a message that an accepted group would take, and that the user has put somewhere else."""
    from itmd.model.data import Basis  # brings numpy, which `itmd status` does without

    senders = store.column(
        f"""SELECT DISTINCT headers.sender FROM labels CROSS JOIN messages ON messages.id = labels.message
            CROSS JOIN headers ON headers.message = messages.id
            WHERE ended IS NULL AND basis IN ({Basis.MOVED}, {Basis.ANSWERED}, {Basis.JUNKED}) AND NOT forgotten
            AND (SELECT coalesce(successor, id) FROM folders WHERE id = labels.folder) != (
                SELECT coalesce(successor, folder) FROM pins JOIN folders ON folders.id = pins.folder
                WHERE is_group AND (pins.list = list_id OR pins.kind = messages.kind)
                ORDER BY pins.kind IS NOT NULL, pins.id DESC)"""
    )
    return set(senders)


def covered_by(store: Store, run: int, message: int) -> list[int]:
    return store.column(
        "SELECT message FROM answers WHERE run = ? AND covered_by = ? AND undone IS NULL", [run, message]
    )


def remove_pin(store: Store, pin: int) -> bool:
    return store.execute("DELETE FROM pins WHERE id = ?", [pin]).rowcount == 1

"""Questions, the user's answers, and the pins that answers made."""

from __future__ import annotations

from dataclasses import dataclass

import msgspec

from itmd.store.database import Store
from itmd.store.states import State


@dataclass(frozen=True, slots=True)
class Answer:
    run: int
    folder: int
    before: State


@dataclass(frozen=True, slots=True)
class StoredPin:
    id: int
    sender: str | None
    list: str | None
    folder: int


def record_question(store: Store, message: int, purpose: int, guess: int | None, now: float) -> None:
    store.execute(
        """INSERT INTO questions VALUES (?, ?, ?, ?, NULL) ON CONFLICT (message) DO UPDATE
           SET purpose = excluded.purpose, asked = excluded.asked, guess = excluded.guess""",
        [message, int(purpose), now, guess],
    )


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


def standing_answers(store: Store, message: int) -> list[Answer]:
    """Those that were not undone, oldest first."""
    rows = store.rows(
        "SELECT run, folder, before FROM answers WHERE message = ? AND undone IS NULL ORDER BY id",
        [message],
    )
    return [Answer(run, folder, msgspec.json.decode(before, type=State)) for run, folder, before in rows]


def answered_in(store: Store, run: int) -> list[int]:
    return store.column("SELECT DISTINCT message FROM answers WHERE run = ? AND undone IS NULL", [run])


def count(store: Store) -> int:
    number: int = store.value("SELECT count(*) FROM answers WHERE undone IS NULL")
    return number


def mark_undone(store: Store, run: int, message: int, now: float) -> None:
    store.execute("UPDATE answers SET undone = ? WHERE run = ? AND message = ?", [now, run, message])


def add_pin(store: Store, run: int, message: int, sender: str | None, list_id: str | None, folder: int) -> None:
    store.execute(
        "INSERT INTO pins (run, message, sender, list, folder) VALUES (?, ?, ?, ?, ?)",
        [run, message, sender, list_id, folder],
    )


def pins(store: Store) -> list[StoredPin]:
    """Newest first."""
    return [StoredPin(*row) for row in store.rows("SELECT id, sender, list, folder FROM pins ORDER BY id DESC")]


def covered_by(store: Store, run: int, message: int) -> list[int]:
    return store.column(
        "SELECT message FROM answers WHERE run = ? AND covered_by = ? AND undone IS NULL", [run, message]
    )


def remove_pins_of(store: Store, run: int, message: int | None = None) -> int:
    return store.execute("DELETE FROM pins WHERE run = ? AND coalesce(message = ?, 1)", [run, message]).rowcount


def remove_pin(store: Store, pin: int) -> bool:
    return store.execute("DELETE FROM pins WHERE id = ?", [pin]).rowcount == 1

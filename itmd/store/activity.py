"""The journal and the folders' contents, as the page lists them."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from itmd.folders import fold
from itmd.store import states
from itmd.store.database import Store
from itmd.store.evidence import SKIPPED_FOR
from itmd.store.journal import Drop, why_not_moved


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    message: int
    kind: str  # of its run
    state: str
    reason: str
    time: float
    undone: float | None
    source: str
    target: str
    author: str
    sender: str
    subject: str
    dropped: str | None
    refusal: str | None
    is_latest: bool  # nothing was done to the message since

    @property
    def why(self) -> str:
        """Why it was moved, or else why it was not."""
        return why_not_moved(self.dropped, self.refusal) if self.dropped else self.reason


@dataclass(frozen=True, slots=True)
class Sort:
    run: int
    time: float
    moves: int


_ENTRIES = """SELECT moves.id, moves.message, kind, state, reason, coalesce(finished, started), moves.undone,
        source.name, target.name, sender_name, sender, subject, dropped, refusal,
        NOT EXISTS (SELECT 1 FROM moves AS later JOIN runs ON runs.id = later.run
                    WHERE later.message = moves.message AND later.run > moves.run
                    AND later.state != 'dropped' AND later.undone IS NULL AND runs.kind != 'undo')
    FROM moves CROSS JOIN runs ON runs.id = run CROSS JOIN headers ON headers.message = moves.message
    CROSS JOIN folders AS source ON source.id = moves.source CROSS JOIN folders AS target ON target.id = moves.target"""


def entries(store: Store, tree: str, query: str, skip: int, count: int) -> list[Entry]:
    """A tree's moves that match the query, newest first."""
    ids = islice(search(store, query, tree), skip, skip + count)
    return [Entry(*store.rows(f"{_ENTRIES} WHERE moves.id = ?", [move])[0]) for move in list(ids)]


def search(store: Store, query: str, tree: str | None = None) -> Iterator[int]:
    """The moves whose sender, subject or folder has every word of the query, newest first."""
    wanted = fold(query).split()  # compared here, since SQLite ignores the case of ASCII letters only
    rows = store.execute(
        """SELECT moves.id, sender_name || ' ' || sender || ' ' || subject || ' ' || name
           FROM moves CROSS JOIN headers USING (message) CROSS JOIN folders ON folders.id = target
           WHERE coalesce(tree = ?, 1) AND dropped IS NOT ? ORDER BY moves.id DESC""",
        [tree, Drop.WITHDRAWN],
    )
    for move, text in rows:
        folded = fold(text)
        if all(word in folded for word in wanted):
            yield move


def entry(store: Store, move: int) -> Entry | None:
    return next((Entry(*row) for row in store.rows(f"{_ENTRIES} WHERE moves.id = ?", [move])), None)


def refused_since(store: Store, since: float, count: int) -> list[Entry]:
    """Moves that the user asked for and that could not be made, newest first."""
    rows = store.rows(
        f"""{_ENTRIES} WHERE state = 'dropped' AND finished > ? AND kind != 'run' AND dropped NOT IN (?, ?)
            ORDER BY moves.id DESC LIMIT ?""",
        [since, Drop.WITHDRAWN, Drop.STOPPED, count],
    )
    return [Entry(*row) for row in rows]


def count_open(store: Store) -> int:
    count: int = store.value("SELECT count(*) FROM moves INDEXED BY moves_open WHERE finished IS NULL")
    return count


def last_sort(store: Store, tree: str) -> Sort | None:
    """The latest that still stands."""
    rows = store.rows(
        """SELECT run, started, count(*) FROM runs CROSS JOIN moves ON run = runs.id
           CROSS JOIN folders ON folders.id = source
           WHERE kind = 'sort' AND runs.undone IS NULL AND moves.undone IS NULL AND state != 'dropped' AND tree = ?
           GROUP BY run ORDER BY run DESC LIMIT 1""",
        [tree],
    )
    return Sort(*rows[0]) if rows else None


def newest_in(store: Store, folder: int, skip: int, count: int) -> list[int]:
    return store.column(
        """SELECT DISTINCT id FROM copies CROSS JOIN messages ON id = message WHERE folder = ?
           ORDER BY time DESC, id DESC LIMIT ? OFFSET ?""",
        [folder, count, skip],
    )


def is_open_question(store: Store, message: int, now: float) -> bool:
    """Nobody has answered, skipped, placed or deleted it since it was asked."""
    return bool(
        store.value(
            f"""SELECT 1 FROM questions JOIN messages ON id = message
               WHERE id = :id AND filing_state != 'held'
               AND coalesce(skipped, 0) NOT BETWEEN :now - {SKIPPED_FOR} AND :now
               AND NOT EXISTS (SELECT 1 FROM labels WHERE message = :id AND ended IS NULL)
               AND EXISTS (SELECT 1 FROM copies JOIN folders ON folders.id = folder
                           WHERE message = :id AND role IN ('inbox', 'topic'))""",
            {"id": message, "now": now},
        )
    )


def labels_version(store: Store) -> tuple[object, ...]:
    """Differs whenever what the model learns from or may ask about does."""
    shape = store.rows("SELECT id, name, role, gone, fill, keywords FROM folders")
    skips = store.rows("SELECT count(skipped), max(skipped) FROM questions")[0]
    trained = store.rows("SELECT value FROM facts WHERE name LIKE 'trained:%'")
    uninterpreted = store.value("SELECT 1 FROM messages WHERE filing_state = 'unseen' AND category = 'mail' LIMIT 1")
    return *states.revision(store), *skips, uninterpreted, zlib.crc32(repr([shape, trained]).encode())


def places_version(store: Store) -> tuple[object, ...]:
    """Differs whenever mail is to be moved or has been, or is read or flagged."""
    moves = store.value("SELECT max(id) FROM moves"), count_open(store)
    return *moves, *store.rows("SELECT count(*), total(flags * folder) FROM copies")[0]

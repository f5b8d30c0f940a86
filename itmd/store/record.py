"""itmd's track record: what became of its own moves, and of its guesses when it asked."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from itmd.store import streams
from itmd.store.database import AMONG, Store, listed

# The user has put it somewhere else, or back. Undoing a whole run teaches nothing, and counts as nothing here.
_MOVED_ON = """EXISTS (SELECT 1 FROM labels WHERE labels.message = moves.message AND ended IS NULL)
    AND NOT EXISTS (SELECT 1 FROM labels WHERE labels.message = moves.message AND ended IS NULL AND +folder = target)"""
_CORRECTED = f"({_MOVED_ON} OR moves.message IN (SELECT value FROM json_each(:spurned)))"
_STANDING = f"state = 'done' AND runs.undone IS NULL AND (moves.undone IS NULL OR {_MOVED_ON})"


def filed_by_folder(store: Store) -> dict[int, tuple[int, int]]:
    """How many messages itmd has put in each folder on its own, and how many of them the user corrected."""
    rows = store.rows(
        f"""SELECT target, count(*), sum({_CORRECTED}) FROM moves CROSS JOIN runs ON runs.id = run
            WHERE kind IN ('run', 'sort') AND {_STANDING} GROUP BY target""",
        {"spurned": listed(streams.spurned(store))},
    )
    return {folder: (filed, corrected) for folder, filed, corrected in rows}


def arrivals(store: Store, tree: str) -> list[tuple[float, bool, bool]]:
    """The time of each message that came as new mail, whether itmd filed it, and whether the user corrected that."""
    return store.rows(
        f"""WITH filed AS (
                SELECT message, max({_CORRECTED}) AS corrected FROM moves CROSS JOIN runs ON runs.id = run
                WHERE kind = 'run' AND {_STANDING} GROUP BY message)
            SELECT time, corrected IS NOT NULL, coalesce(corrected, 0)
            FROM arrivals CROSS JOIN messages ON messages.id = message LEFT JOIN filed USING (message)
            WHERE arrivals.tree = :tree ORDER BY time""",
        {"tree": tree, "spurned": listed(streams.spurned(store))},
    )


def not_yet_noted(store: Store, messages: Iterable[int]) -> list[int]:
    sql = f"SELECT id FROM messages WHERE id {AMONG} AND id NOT IN (SELECT message FROM arrivals)"
    return store.column(sql, [listed(messages)])


def note_arrivals(store: Store, tree: str, guesses: Mapping[int, int | None]) -> None:
    """New mail, each with itmd's guess if it has made one. The first guess at a message stands for good."""
    store.execute_many(
        "INSERT INTO arrivals VALUES (?, ?, ?) ON CONFLICT (message) DO UPDATE SET guess = excluded.guess\n"
        "WHERE guess IS NULL AND excluded.guess IS NOT NULL",
        ((message, tree, guess) for message, guess in guesses.items()),
    )


def checked_first_guesses(store: Store, tree: str, bases: Iterable[int]) -> list[tuple[int, int, bool]]:
    """Each arrival that has a label of one of these bases, itmd's first guess at it, and whether that was right."""
    return store.rows(
        f"""SELECT message, guess, max(folder = guess) FROM arrivals CROSS JOIN labels USING (message)
            WHERE tree = ? AND guess IS NOT NULL AND ended IS NULL AND basis {AMONG} GROUP BY message""",
        [tree, listed(bases)],
    )


def guesses_when_asked(store: Store, tree: str) -> list[bool]:
    """For each question that was answered with a topic, in order: whether itmd's first suggestion was that."""
    return store.column(
        """SELECT guess IS folder FROM answers CROSS JOIN questions USING (message)
           CROSS JOIN folders ON folders.id = folder
           WHERE answers.id IN (SELECT min(id) FROM answers WHERE undone IS NULL GROUP BY message)
           AND tree = ? AND role = 'topic' AND purpose AND covered_by IS NULL
           AND (SELECT kind FROM runs WHERE id = run) = 'answer' ORDER BY answers.id""",
        [tree],
    )

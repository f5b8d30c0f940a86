"""What is kept of each message: who wrote it, what about, and its terms."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from itmd.errors import InputError
from itmd.store.database import AMONG, Store, listed


class Category(StrEnum):
    MAIL = "mail"  # the only one that is learned from, asked about or filed
    OWN = "own"  # written by itmd
    REPLY = "reply"  # claims to answer a digest
    UNREADABLE = "unreadable"


class Headers(NamedTuple):
    message_id: str = ""
    sender: str = ""
    sender_name: str = ""
    subject: str = ""
    snippet: str = ""
    list_id: str = ""
    parents: str = ""
    personal: bool = False


class Parsed(NamedTuple):
    identity: bytes
    category: Category
    time: float
    headers: Headers
    terms: bytes


@dataclass(frozen=True, slots=True)
class Summary:
    id: int
    category: str
    time: float
    first_seen: float
    message_id: str
    sender: str
    sender_name: str
    subject: str
    snippet: str
    list_id: str
    parents: str
    personal: bool

    @property
    def author(self) -> str:
        return self.sender_name or self.sender or "(no sender)"

    @property
    def title(self) -> str:
        return self.subject or "(no subject)"


def id_of(store: Store, identity: bytes) -> int | None:
    found: int | None = store.value("SELECT id FROM messages WHERE identity = ?", [identity])
    return found


def add(store: Store, parsed: Parsed, now: float) -> int:
    message = store.insert(
        "INSERT INTO messages (identity, category, time, first_seen) VALUES (?, ?, ?, ?)",
        [parsed.identity, parsed.category, parsed.time, now],
    )
    store.execute(
        "INSERT INTO headers VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, '', '', '{}')",
        [message, *parsed.headers],
    )
    store.execute("INSERT INTO terms VALUES (?, ?)", [message, parsed.terms])
    return message


def keep_terms(store: Store, message: int, parsed: Parsed) -> None:
    """For a message that is back after `forget_deleted`."""
    if store.execute("INSERT OR IGNORE INTO terms VALUES (?, ?)", [message, parsed.terms]).rowcount:
        store.execute("UPDATE headers SET snippet = ? WHERE message = ?", [parsed.headers.snippet, message])


def forget_deleted(store: Store, seen_before: float) -> None:
    """Drop the text of mail that has gone and teaches nothing. Its identity and its line in the log stay."""
    gone = store.column(
        """SELECT id FROM messages WHERE first_seen < ? AND NOT labelled
           AND NOT EXISTS (SELECT 1 FROM locations WHERE message = messages.id)
           AND EXISTS (SELECT 1 FROM terms WHERE message = messages.id)""",
        [seen_before],
    )
    with store.write():
        for table in ("terms", "predictions", "decisions"):
            store.execute(f"DELETE FROM {table} WHERE message {AMONG}", [listed(gone)])
        store.execute(f"UPDATE headers SET snippet = '', parents = '' WHERE message {AMONG}", [listed(gone)])


def summaries(store: Store, messages: Iterable[int]) -> dict[int, Summary]:
    rows = store.rows(
        f"""SELECT id, category, time, first_seen, message_id, sender, sender_name, subject, snippet, list_id, parents,
            personal FROM messages JOIN headers ON message = id WHERE id {AMONG}""",
        [listed(messages)],
    )
    return {row[0]: Summary(*row) for row in rows}


def summary(store: Store, message: int) -> Summary:
    if found := summaries(store, [message]):
        return found[message]
    raise InputError(f"No message has the id {message}. `itmd ask` and `itmd log` show ids.")


def packed_terms(store: Store, messages: Sequence[int]) -> list[bytes]:
    found = dict(store.rows(f"SELECT message, packed FROM terms WHERE message {AMONG}", [listed(messages)]))
    return [found.get(message, b"") for message in messages]


def add_words(store: Store, words: Iterable[tuple[int, str]]) -> None:
    """They count after `sort_words`. Put in place at once, their random keys would rewrite most pages each time."""
    store.execute_many("INSERT INTO unsorted_words VALUES (?, ?)", words)


def sort_words(store: Store) -> None:
    if store.value("SELECT 1 FROM unsorted_words LIMIT 1"):
        with store.write():
            store.execute("INSERT OR IGNORE INTO words SELECT key, text FROM unsorted_words ORDER BY key")
            store.execute("DELETE FROM unsorted_words")


def words(store: Store, keys: Iterable[int]) -> dict[int, str]:
    return dict(store.rows(f"SELECT key, text FROM words WHERE key {AMONG}", [listed(map(int, keys))]))


def add_correspondents(store: Store, addresses: Iterable[str]) -> None:
    store.execute_many("INSERT OR IGNORE INTO correspondents VALUES (?)", ([address] for address in addresses))


def correspondents_among(store: Store, addresses: Iterable[str]) -> set[str]:
    """Those that the user has written to."""
    return set(store.column(f"SELECT address FROM correspondents WHERE address {AMONG}", [listed(addresses)]))


def topic_holding(store: Store, message_id: str, tree: str) -> int | None:
    folder: int | None = store.value(
        """SELECT folders.id FROM headers JOIN copies USING (message) JOIN folders ON folders.id = copies.folder
           WHERE message_id = ? AND role = 'topic' AND tree = ?""",
        [message_id, tree],
    )
    return folder


def count_present(store: Store, category: Category) -> int:
    count: int = store.value(
        """SELECT count(*) FROM messages WHERE category != 'mail' AND category = ?
           AND EXISTS (SELECT 1 FROM copies WHERE message = messages.id)""",
        [category],
    )
    return count

"""Which folders hold the same messages, and which have turned out to copy nearly all other mail."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from itmd.store.database import AMONG, Store, listed

SAMPLE_SIZE = 300
_COPY_FOLDERS = "copy folders"


def copy_folders(store: Store) -> set[int]:
    return set(store.fact(_COPY_FOLDERS) or ())


def add_copy_folders(store: Store, folders: set[int]) -> None:
    if folders or store.fact(_COPY_FOLDERS) is None:
        store.set_fact(_COPY_FOLDERS, sorted(copy_folders(store) | folders))


def may_have_grown(store: Store) -> bool:
    """Whether a new copy is of a message that another folder holds too. True until `add_copy_folders` has run."""
    return store.fact(_COPY_FOLDERS) is None or bool(
        store.value(
            """SELECT 1 FROM locations AS new INDEXED BY locations_changed CROSS JOIN copies USING (message)
               WHERE new.flags IS NOT new.interpreted AND new.interpreted IS NULL AND copies.folder != new.folder
               LIMIT 1"""
        )
    )


def samples(store: Store, folders: Collection[int]) -> Iterator[list[set[int]]]:
    """Two samples of these folders' mail, each message as the set of all folders that hold it.

    One is the latest mail, which a first sync reads first. The other is in the order of a hash, so it spans all.
    """
    for order in ("time DESC", "identity"):
        holders = defaultdict(set)
        for message, folder in store.rows(
            f"""SELECT message, folder FROM copies WHERE message IN (
                    SELECT id FROM messages WHERE EXISTS (
                        SELECT 1 FROM copies WHERE message = messages.id AND +folder {AMONG}
                    ) ORDER BY {order} LIMIT ?)""",
            [listed(folders), SAMPLE_SIZE],
        ):
            holders[message].add(folder)
        yield list(holders.values())

"""The addresses that the user has written to."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from itmd.message.addresses import one_spelling
from itmd.store.database import AMONG, Store, listed


def add(store: Store, addresses: Iterable[str], own: Collection[str]) -> None:
    """Remember that the user has written to these addresses, leaving out their own."""
    others = set(map(one_spelling, addresses)).difference(map(one_spelling, own))
    store.execute_many("INSERT OR IGNORE INTO correspondents VALUES (?)", ([address] for address in others))


def among(store: Store, addresses: Iterable[str]) -> set[str]:
    """Those that the user has written to, in any spelling."""
    spellings = {address: one_spelling(address) for address in addresses}
    known = set(store.column(f"SELECT address FROM correspondents WHERE address {AMONG}", [listed(spellings.values())]))
    return {address for address, spelling in spellings.items() if spelling in known}


def count(store: Store) -> int:
    return int(store.value("SELECT count(*) FROM correspondents"))

"""Why mail may need its reader, besides its kind: what people ask, what is out of character, and the user's wishes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import IntEnum
from functools import cache

from itmd.kinds import Kind
from itmd.store import streams, waiting
from itmd.store.database import Store
from itmd.store.messages import Summary

SMALL_LIST, LATEST_POSTS = 25, 100  # at most so many people have written so many posts
DISMISSED_AFTER = 3  # messages in a row


class Need(IntEnum):
    """The values are a stored format."""

    NONE = 0
    URGENT = 1  # by its kind, or since it is a correspondent's
    ASKS = 2
    OUT_OF_CHARACTER = 3
    WISHED = 4


def needs_of(store: Store, mail: Sequence[Summary], terms: Sequence[bytes] | None = None) -> list[Need]:
    """One for each message. `terms` is for mail that the store does not have."""
    if not mail:
        return []
    from itmd.sorting.filing.character import out_of_character  # late, since it brings numpy

    unusual, wished = set(out_of_character(store, mail, terms)), wished_streams(store)
    is_small = cache(lambda stream: streams.count_writers(store, stream, LATEST_POSTS) <= SMALL_LIST)

    def need_of(place: int, message: Summary) -> Need:
        if message.asks and (message.kind is Kind.PERSONAL or is_small(message.stream)):
            return Need.ASKS
        if place in unusual:
            return Need.OUT_OF_CHARACTER
        return Need.WISHED if message.stream in wished else Need.NONE

    return [need_of(place, message) for place, message in enumerate(mail)]


def wished_streams(store: Store) -> set[str]:
    """Those of which the user wants to see each message first."""
    wished = {stream for stream, (_, waits) in waiting.wishes(store).items() if waits}
    return wished - dismissed_streams(store, wished)


def dismissed_streams(store: Store, among: Collection[str]) -> set[str]:
    """Those of which the user keeps filing or deleting unread what waits, since their last wish."""
    if not among:
        return set()
    wishes, unread = waiting.wishes(store), defaultdict(list)
    for stream, seen, is_unread in waiting.fates(store, set(among) - {""}):
        if seen > wishes.get(stream, (0,))[0]:
            unread[stream].append(is_unread)
    return {stream for stream, latest in unread.items() if sum(latest[:DISMISSED_AFTER]) == DISMISSED_AFTER}

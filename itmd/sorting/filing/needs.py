"""Why mail may need its reader, besides its kind: what people ask, what is out of character, and the user's wishes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import IntEnum
from functools import cache

from itmd.kinds import Ask, Kind
from itmd.store import streams, waiting
from itmd.store.database import Store
from itmd.store.messages import Summary

LATEST = 100  # messages of a stream
SMALL_LIST = 25  # at most so many people have written those
SELDOM = 0.15
FEWEST = int(__import__("os").environ.get("FEWEST", 5))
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
    latest = cache(lambda stream: streams.writers(store, stream, LATEST))

    def need_of(place: int, message: Summary) -> Need:
        if message.asks and _is_worth_seeing(message, latest(message.stream)):
            return Need.ASKS
        if place in unusual:
            return Need.OUT_OF_CHARACTER
        return Need.WISHED if message.stream in wished else Need.NONE

    return [need_of(place, message) for place, message in enumerate(mail)]


def _is_worth_seeing(message: Summary, latest: Sequence[tuple[int, str, int]]) -> bool:
    """Whether a question can't wait or stands out. Some people ask in every other mail, which the user files anyway."""
    if message.kind is Kind.LIST and len({sender for _, sender, _ in latest}) > SMALL_LIST:
        return False
    earlier = [bool(asks) for each, _, asks in latest if each != message.id]
    return message.asks == Ask.SOON or (len(earlier) >= FEWEST and sum(earlier) <= SELDOM * len(earlier))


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

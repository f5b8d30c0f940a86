"""Why mail may need its reader, besides its kind: what people ask, what is out of character, and the user's wishes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from enum import IntEnum
from functools import cache
from itertools import takewhile

from itmd.kinds import WAITING_KINDS, Ask, Kind
from itmd.store import streams, waiting
from itmd.store.database import Store
from itmd.store.messages import Summary

LATEST = 100  # messages of a stream
SMALL_LIST = 25  # at most so many people have written those
SELDOM = 0.15
FEWEST = 5  # messages that show how often someone asks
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
    return wished - dismissed_streams(store, wished).keys()


def dismissed_streams(store: Store, among: Collection[str]) -> dict[str, set[str]]:
    """Those of which the user keeps filing or deleting unread what waits, with the words of those subjects."""
    if not among:
        return {}
    wishes, fates = waiting.wishes(store), defaultdict(list)
    for stream, seen, is_unread, subject in waiting.fates(store, set(among) - {""}):
        if seen > wishes.get(stream, (0,))[0]:
            fates[stream].append((is_unread, subject))
    in_a_row = {stream: list(takewhile(lambda fate: fate[0], latest)) for stream, latest in fates.items()}
    return {
        stream: {word for _, subject in unread for word in _words(subject)}
        for stream, unread in in_a_row.items()
        if len(unread) >= DISMISSED_AFTER
    }


def is_dismissed(message: Summary, dismissed: Mapping[str, set[str]]) -> bool:
    """Whether it is no longer to wait. Reminders that were ignored say nothing of an emergency from the same sender."""
    if message.stream not in dismissed or message.kind in waiting.ALWAYS_WAITING:
        return False
    is_pressing, words = message.kind in WAITING_KINDS or message.asks == Ask.SOON, _words(message.subject)
    return not is_pressing or 2 * len(words & dismissed[message.stream]) >= len(words)


def _words(subject: str) -> set[str]:
    return set(re.findall(r"[^\W\d]+", subject.casefold()))

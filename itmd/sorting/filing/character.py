"""Tells mail that is out of character: its stream has always said much the same, and it does not. Needs no language."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from itmd.kinds import WAITING_KINDS, Kind
from itmd.message.senders import FROM_FIRMS, sort_of, streams_of_sender
from itmd.store import messages, streams
from itmd.store.database import Store
from itmd.store.messages import Summary
from itmd.terms import TERM, Field

REMEMBERED = 60  # of each of a sender's streams
LATEST = 20  # that show how much news is usual
FEWEST = 5
MUCH_THE_SAME = 0.2  # the largest median share of new words in a stream that repeats itself
# New words are counted, since a long footer would hide them in a share or a cosine.
TIMES_THE_USUAL, AND_MORE = 2, 4

Words = NDArray[np.uint32]


def out_of_character(store: Store, mail: Sequence[Summary], terms: Sequence[bytes] | None = None) -> Iterator[int]:
    """The places of such messages in `mail`. `terms` is for mail that the store does not have."""
    by_stream = defaultdict(list)
    for place, message in enumerate(mail):
        if sort_of(message.stream) in FROM_FIRMS and message.kind not in (Kind.PROMOTION, *WAITING_KINDS):
            by_stream[message.stream].append(place)
    for stream, places in by_stream.items():
        judged = {mail[place].id for place in places}
        earlier = {each: streams.latest(store, each, REMEMBERED, judged) for each in streams_of_sender(stream)}
        # Its wording may have put it in another sort than the sender's usual mail.
        usual = stream if len(earlier[stream]) >= FEWEST else max(earlier, key=lambda each: len(earlier[each]))
        if len(earlier[usual]) < FEWEST:
            continue
        habit = streams.habits(store, [usual])[usual]
        if habit.is_unwanted or habit.is_unopened:
            continue
        latest = earlier[usual][:LATEST]
        history = list(dict.fromkeys([*latest, *(message for each in earlier.values() for message in each)]))
        known, most = _character(_words(messages.packed_terms(store, history)), len(latest))
        own = [terms[each] for each in places] if terms else messages.packed_terms(store, [mail[e].id for e in places])
        news = (np.isin(words, known, invert=True).sum() for words in _words(own))
        yield from (place for place, count in zip(places, news, strict=True) if count >= most)


def _character(history: Sequence[Words], latest: int) -> tuple[Words, float]:
    """The sender's words, and how many new ones are too many, going by the first `latest` messages."""
    known, holders = np.unique(np.concatenate(history), return_counts=True)
    used_once = known[holders == 1]
    news = np.array([np.isin(words, used_once).sum() for words in history[:latest]])
    if np.median(news / [max(1, len(words)) for words in history[:latest]]) > MUCH_THE_SAME:
        return known, float("inf")
    return known, TIMES_THE_USUAL * float(np.quantile(news, 0.75)) + AND_MORE


def _words(packed: Sequence[bytes]) -> list[Words]:
    every = (np.frombuffer(each, TERM) for each in packed)
    return [np.unique(terms["key"][terms["field"] <= Field.SUBJECT]) for terms in every]

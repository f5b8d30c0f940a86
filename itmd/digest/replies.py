"""Finds the replies that have come, by any way, and lets each count once."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from itmd.digest.admission import admit
from itmd.digest.answering import Reading
from itmd.digest.body import text_of
from itmd.digest.quotes import own_words
from itmd.errors import InputError, RefusedError
from itmd.message.parse import parse
from itmd.message.parsed import Message
from itmd.sorting.account import Account
from itmd.sorting.answers import Answering
from itmd.store import digests
from itmd.store.digests import Digest

log = logging.getLogger(__name__)

COPY_SECONDS = 120  # by which the Date of a reply in Sent can differ from that of the one that arrives


@dataclass(frozen=True)
class _Arrival:
    raw: bytes
    message: Message
    time: float
    tick_off: Callable[[], None]

    @property
    def written(self) -> float:
        return self.time if self.message.date is None else min(self.message.date, self.time)


def read_replies(account: Account) -> None:
    """Needs the lock and a fresh mirror. Teaches and requests moves, in the order that the replies were written."""
    for arrival in sorted(_arrivals(account), key=lambda arrival: (arrival.written, arrival.time)):
        with account.store.write():
            try:
                _count(account, admit(account, arrival.message, arrival.raw), arrival)
            except InputError as reason:
                log.info("%s: a mail about a digest does not count: %s", account.name, reason)
            arrival.tick_off()


def _arrivals(account: Account) -> Iterator[_Arrival]:
    store = account.store
    for message, folder, key in digests.unread_replies(store):
        try:
            for found in list(account.mailbox.fetch(folder, [key])):
                yield _Arrival(found.raw, parse(found.raw), found.arrival, partial(digests.mark_read, store, message))
        except RefusedError as error:  # the folder was renamed since the mirror; the next pass finds it
            log.warning("%s: %s", account.name, error)
    for posting, raw, time in digests.posted(store):
        yield _Arrival(raw, parse(raw), time, partial(digests.remove_posted, store, posting))


def _count(account: Account, digest: Digest, arrival: _Arrival) -> None:
    store = account.store
    quotable = [text for letter in digests.letters_of(store, digest.token) for text in (letter.plain, letter.shown)]
    reading = Reading(account, digest, own_words(text_of(arrival.raw), quotable))
    written = max(arrival.written, digest.created)  # a phone's clock may be behind
    if not reading.wording:
        raise InputError("it holds no answer")
    if not _is_second_copy(account, digest, reading.wording, written):
        answering = Answering(account)
        reply = digests.add_reply(
            store, digest.token, arrival.message.message_id, written, reading.wording, answering.run
        )
        digests.set_complaints(store, reply, reading.apply(answering, written))
        log.info("%s: read a reply to the digest", account.name)


def _is_second_copy(account: Account, digest: Digest, wording: str, written: float) -> bool:
    """Not by Message-ID, which Microsoft rewrites on sending. The same words after other ones are a change of mind."""
    earlier = digests.replies_to(account.store, digest.token)
    return any(
        reply.words == wording
        and abs(reply.written - written) <= COPY_SECONDS
        and not any(reply.written <= other.written < written and other.id > reply.id for other in earlier)
        for reply in earlier
    )

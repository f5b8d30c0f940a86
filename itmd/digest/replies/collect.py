"""Finds the replies that have come, by any way, and lets each count once."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from itmd.digest.replies.apply import Reading
from itmd.digest.replies.authenticate import UnusableReplyError, admit
from itmd.digest.replies.unquote import own_words, text_of
from itmd.errors import InputError, RefusedError, describe
from itmd.message.marks import token_in
from itmd.message.parse import parse
from itmd.message.parsed import Message
from itmd.sorting.account import Account
from itmd.sorting.asking.answers import Answering
from itmd.store import digests
from itmd.store.digests import Digest, Reply, UnusedReply

log = logging.getLogger(__name__)

FAST_CLOCK_SECONDS = 900  # a Date that lies further ahead is not believed
COPY_SECONDS = 120  # by which the Date of a reply in Sent can differ from that of the one that arrives


@dataclass(frozen=True)
class _Arrival:
    raw: bytes
    message: Message
    time: float
    tick_off: Callable[[], None]

    @property
    def dated(self) -> float:
        return self.message.date or self.time

    @property
    def written(self) -> float:
        return self.dated if self.dated <= self.time + FAST_CLOCK_SECONDS else self.time


def read_replies(account: Account) -> None:
    """Follow the replies in the order in which they were written. Needs the lock and a fresh mirror."""
    for arrival in sorted(_arrivals(account), key=lambda arrival: (arrival.written, arrival.time)):
        try:
            _count_or_give_up(account, admit(account, arrival.message), arrival)
        except InputError as reason:
            log.info("%s: a mail about a digest does not count: %s", account.name, reason)
            with account.store.write():
                if isinstance(reason, UnusableReplyError):
                    _note_unused(account, arrival, str(reason))
                arrival.tick_off()


def _note_unused(account: Account, arrival: _Arrival, why: str) -> None:
    """For `status` and the next digest. No mail goes back, since its sender may be a stranger or forged."""
    store, message = account.store, arrival.message
    counted = digests.replies_to(store, token_in(message) or "")
    is_copy = any(reply.message_id == message.message_id != "" for reply in counted) or any(
        (other.sender, other.why) == (message.sender, why) and abs(other.dated - arrival.written) <= COPY_SECONDS
        for other in digests.unused_since(store, 0)
    )
    if not is_copy:
        digests.note_unused(store, UnusedReply(account.now(), max(arrival.written, 0), message.sender, why))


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


def _count_or_give_up(account: Account, digest: Digest, arrival: _Arrival) -> None:
    """A fault that this reply would cause again must not hold up those after it."""
    store = account.store
    try:
        _count(account, digest, arrival)
    except (InputError, OSError, MemoryError, sqlite3.OperationalError):
        raise
    except Exception as error:
        log.error("%s: a reply to the digest could not be read. %s", account.name, describe(error))
        log.debug("where it happened", exc_info=True)
        with store.write():
            reply = _record(account, digest, arrival, "", Answering(account))
            digests.set_complaints(store, reply, ["A fault in itmd kept it from reading any of it. Answer once more."])
            arrival.tick_off()


def _count(account: Account, digest: Digest, arrival: _Arrival) -> None:
    store, message = account.store, arrival.message
    letters = digests.letters_of(store, digest.token)
    words = own_words(text_of(arrival.raw), [text for letter in letters for text in (letter.plain, letter.shown)])
    is_to_note = any(letter.reply and letter.subject in message.subject for letter in letters)
    reading = Reading(account, digest, words, takes_ok=not is_to_note)  # there, "ok" only means "I see"
    if not (wording := reading.meaning.wording):
        if is_to_note and words.passages[0].lines:
            raise InputError("it only acknowledges a note.")
        raise UnusableReplyError('itmd found no answer in it. Write lines such as "1 a", and don\'t encrypt the reply.')
    answering = Answering(account)
    reading.check_new_names(answering)
    with store.write():
        if not _is_second_copy(digests.replies_to(store, digest.token), wording, arrival.dated):
            reply = _record(account, digest, arrival, wording, answering)
            digests.set_complaints(store, reply, reading.apply(answering, arrival.written))
            log.info("%s: read a reply to the digest", account.name)
        arrival.tick_off()


def _record(account: Account, digest: Digest, arrival: _Arrival, wording: str, answering: Answering) -> int:
    return digests.add_reply(
        account.store, digest.token, arrival.message.message_id, arrival.written, arrival.dated, wording, answering.run
    )


def _is_second_copy(earlier: list[Reply], wording: str, dated: float) -> bool:
    """Not by Message-ID, which Microsoft rewrites on sending. The same words after other ones are a change of mind."""
    return any(
        reply.words == wording
        and abs(reply.dated - dated) <= COPY_SECONDS
        and not any(reply.dated <= other.dated < dated and other.id > reply.id for other in earlier)
        for reply in earlier
    )

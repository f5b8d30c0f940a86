"""Finds the replies that have come, by any way, lets each count once, and then moves it out of the inbox."""

from __future__ import annotations

import logging
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass

from itmd.digest.replies.apply import Reading
from itmd.digest.replies.authenticate import UnusableReplyError, admit
from itmd.digest.replies.unquote import own_words, text_of
from itmd.errors import InputError, RefusedError, describe
from itmd.folders import Role
from itmd.message.marks import token_in
from itmd.message.parse import parse
from itmd.message.parsed import Message
from itmd.sorting.account import Account
from itmd.sorting.asking.answers import Answering
from itmd.sorting.moves.reconcile import source_stays
from itmd.sorting.moves.request import request_move
from itmd.store import digests
from itmd.store.digests import Digest, Reply, UnusedReply
from itmd.store.folders import OWN_TREE, Folder

log = logging.getLogger(__name__)

FAST_CLOCK_SECONDS = 900  # a Date that lies further ahead is not believed
COPY_SECONDS = 120  # by which the Date of a reply in Sent can differ from that of the one that arrives


class _MovesFirstError(Exception):
    """A reply has taken back an earlier answer, and is to be read again when that mail has returned."""


@dataclass(frozen=True)
class _Arrival:
    raw: bytes
    message: Message
    time: float
    stored_as: int  # the id of its message, or of its posting
    is_posted: bool = False  # it came through the listener, and is in no folder

    @property
    def dated(self) -> float:
        return self.message.date or self.time

    @property
    def written(self) -> float:
        return self.dated if self.dated <= self.time + FAST_CLOCK_SECONDS else self.time


def read_replies(account: Account) -> bool:
    """Follow the replies in the order in which they were written. Needs the lock and a fresh mirror.

    Return whether to call it again once the moves that it has requested are made.
    """
    for arrival in sorted(_arrivals(account), key=lambda arrival: (arrival.written, arrival.time)):
        try:
            _count_or_give_up(account, admit(account, arrival.message), arrival)
        except _MovesFirstError:
            return True
        except InputError as reason:
            log.info("%s: a mail about a digest does not count: %s", account.name, reason)
            with account.store.write():
                if isinstance(reason, UnusableReplyError):
                    _note_unused(account, arrival, str(reason))
                _tick_off(account, arrival)
    _put_away(account)
    return False


def _tick_off(account: Account, arrival: _Arrival, run: int | None = None) -> None:
    """Note that it needs no more reading. `run` is that of its answers, if it was used."""
    if arrival.is_posted:
        digests.remove_posted(account.store, arrival.stored_as)
    else:
        digests.mark_read(account.store, arrival.stored_as, run)


def _put_away(account: Account) -> None:
    """Move each used reply out of the inbox, once, in the run of its answers. One that is flagged stays for good."""
    store, inbox = account.store, account.folders.inboxes[OWN_TREE]
    for message, run, is_flagged in digests.used_replies_in(store, inbox.id):
        if is_flagged or source_stays(account, inbox):
            digests.mark_read(store, message)
        elif target := _place_for(account, message):
            with store.write():
                request_move(account, run, message, inbox.id, target.id, "itmd has followed this reply")
                digests.mark_read(store, message)


def _place_for(account: Account, reply: int) -> Folder | None:
    """The archive, or else Sent unless that has the reply already."""
    if archive := account.folders.special(Role.ARCHIVE):
        return archive
    sent = [folder for folder in account.folders.by_name.values() if folder.role is Role.SENT]
    is_in_sent = any(digests.has_copy_in(account.store, folder.id, reply, COPY_SECONDS) for folder in sent)
    return sent[0] if sent and not is_in_sent else None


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
                yield _Arrival(found.raw, parse(found.raw), found.arrival, message)
        except RefusedError as error:  # the folder was renamed since the mirror; the next pass finds it
            log.warning("%s: %s", account.name, error)
    for posting, raw, time in digests.posted(store):
        yield _Arrival(raw, parse(raw), time, posting, is_posted=True)


def _count_or_give_up(account: Account, digest: Digest, arrival: _Arrival) -> None:
    """A fault that this reply would cause again must not hold up those after it."""
    store = account.store
    try:
        _count(account, digest, arrival)
    except (_MovesFirstError, InputError, OSError, MemoryError, sqlite3.OperationalError):
        raise
    except Exception as error:
        log.error("%s: a reply to the digest could not be read. %s", account.name, describe(error))
        log.debug("where it happened", exc_info=True)
        with store.write():
            reply = _record(account, digest, arrival, "", Answering(account))
            digests.set_complaints(store, reply, ["A fault in itmd kept it from reading any of it. Answer once more."])
            _tick_off(account, arrival)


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
    first = _first_copy(digests.replies_to(store, digest.token), wording, arrival.dated)
    if not first and reading.take_back_pins(arrival.written):
        raise _MovesFirstError
    answering = Answering(account)
    reading.check_new_names(answering)
    with store.write():
        if not first:
            reply = _record(account, digest, arrival, wording, answering)
            digests.set_complaints(store, reply, reading.apply(answering, arrival.written))
            log.info("%s: read a reply to the digest", account.name)
        _tick_off(account, arrival, first.run if first else answering.run)


def _record(account: Account, digest: Digest, arrival: _Arrival, wording: str, answering: Answering) -> int:
    return digests.add_reply(
        account.store, digest.token, arrival.message.message_id, arrival.written, arrival.dated, wording, answering.run
    )


def _first_copy(earlier: list[Reply], wording: str, dated: float) -> Reply | None:
    """The earlier reply that this is a copy of. The same words after other ones are a change of mind.

    It is not found by Message-ID, which Microsoft rewrites on sending.
    """
    copies = (
        reply
        for reply in earlier
        if reply.words == wording
        and abs(reply.dated - dated) <= COPY_SECONDS
        and not any(reply.dated <= other.dated < dated and other.id > reply.id for other in earlier)
    )
    return next(copies, None)

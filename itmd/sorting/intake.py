"""Fetches the copies that the store does not know yet, parses each once, and keeps what it needs of them."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from itmd.connectors.base import Fetched
from itmd.errors import RefusedError, UnreadableMessageError
from itmd.folders import Role
from itmd.message import marks
from itmd.message.batch import in_parallel
from itmd.message.counting import count_terms
from itmd.message.identity import identity_of
from itmd.message.parse import parse
from itmd.message.parsed import Message
from itmd.sorting.account import Account
from itmd.store import folders, locations, messages
from itmd.store.folders import Folder
from itmd.store.messages import Headers, Kind, Parsed
from itmd.terms import key_of, pack
from itmd.text import shorten

log = logging.getLogger(__name__)

CHUNK_MESSAGES = 300
CHUNK_BYTES = 4 * 1024 * 1024
FETCH_TOGETHER = 2000
SNIPPET_LENGTH = 240
HEADER_LENGTH = 300
PARENTS_KEPT = 5


@dataclass
class _Copy:
    folder: int
    key: str
    parsed: Parsed
    recipients: tuple[str, ...]


@dataclass
class _ParsedChunk:
    copies: list[_Copy] = field(default_factory=list)
    words: dict[int, str] = field(default_factory=dict)


def fetch_unknown(account: Account) -> None:
    """Newest first and committed in chunks, so that an interrupted first sync resumes where it stopped."""
    wanted = locations.unfetched(account.store)
    if not wanted:
        return
    every, done = folders.every(account.store), 0
    for chunk in in_parallel(_parse_chunk, _chunks(account, wanted, every)):
        _keep(account, chunk, every)
        done += len(chunk.copies)
        account.progress("Reading mail", done, len(wanted))


def _chunks(
    account: Account, wanted: Sequence[tuple[int, str]], every: Mapping[int, Folder]
) -> Iterator[list[tuple[int, Fetched]]]:
    chunk: list[tuple[int, Fetched]] = []
    size = 0
    for start in range(0, len(wanted), FETCH_TOGETHER):
        keys: dict[int, list[str]] = defaultdict(list)
        for folder, key in wanted[start : start + FETCH_TOGETHER]:
            keys[folder].append(key)
        for folder in keys:
            for fetched in _fetch(account, every[folder].name, keys[folder]):
                chunk.append((folder, fetched))
                size += len(fetched.raw)
                if len(chunk) >= CHUNK_MESSAGES or size >= CHUNK_BYTES:
                    yield chunk
                    chunk, size = [], 0
    if chunk:
        yield chunk


def _fetch(account: Account, folder: str, keys: Sequence[str]) -> Iterator[Fetched]:
    try:
        yield from account.mailbox.fetch(folder, keys)
    except RefusedError as error:  # renamed or removed since it was listed; the next pass sees which
        log.warning("%s: %s", account.name, error)


def _parse_chunk(chunk: list[tuple[int, Fetched]]) -> _ParsedChunk:
    result, terms = _ParsedChunk(), set[str]()
    for folder, fetched in chunk:
        try:
            message = parse(fetched.raw)
        except UnreadableMessageError as error:
            parsed = Parsed(
                identity_of(fetched.raw), Kind.UNREADABLE, fetched.arrival, Headers(snippet=str(error)), b""
            )
            result.copies.append(_Copy(folder, fetched.key, parsed, ()))
            continue
        counts = count_terms(message)
        terms.update(chain(*counts.values()))
        # Sync tools reset file times, so the Date is believed unless it lies ahead.
        time = fetched.arrival if message.date is None else min(message.date, fetched.arrival)
        parsed = Parsed(message.identity, _kind_of(message), time, _headers_of(message), pack(counts))
        result.copies.append(_Copy(folder, fetched.key, parsed, message.recipients))
    result.words = {key_of(term): term for term in terms if not term.startswith(("thread:", "people:"))}
    return result


def _kind_of(message: Message) -> Kind:
    if marks.is_own(message):
        return Kind.OWN
    return Kind.REPLY if marks.token_in(message) else Kind.MAIL


def _headers_of(message: Message) -> Headers:
    lines = message.text[: 20 * SNIPPET_LENGTH].splitlines()
    own_words = " ".join(line for line in lines if not line.startswith(">")).split() or " ".join(lines).split()
    return Headers(
        message_id=message.message_id[:HEADER_LENGTH],
        sender=message.sender[:HEADER_LENGTH],
        sender_name=shorten(message.sender_name, HEADER_LENGTH),
        subject=shorten(message.subject, HEADER_LENGTH),
        snippet=shorten(" ".join(own_words), SNIPPET_LENGTH),
        list_id=message.list_id[:HEADER_LENGTH],
        parents=" ".join(parent[:HEADER_LENGTH] for parent in message.references[-PARENTS_KEPT:]),
        personal=message.personal,
    )


def _keep(account: Account, chunk: _ParsedChunk, every: Mapping[int, Folder]) -> None:
    store, now = account.store, account.now()
    identified, written_to, is_any_new = [], set[str](), False
    with store.write():
        for copy in chunk.copies:
            message = messages.id_of(store, copy.parsed.identity)
            if message is None:
                message, is_any_new = messages.add(store, copy.parsed, now), True
                if copy.parsed.kind is Kind.UNREADABLE:
                    where, why = every[copy.folder].name, copy.parsed.headers.snippet
                    log.warning("%s: message %d (%s) stays in %s: %s", account.name, message, copy.key, where, why)
            identified.append((message, copy.folder, copy.key))
            if every[copy.folder].role is Role.SENT or copy.parsed.headers.sender in account.config.me:
                written_to.update(copy.recipients)
        locations.identify(store, identified)
        messages.add_correspondents(store, written_to.difference(account.config.me))
        if is_any_new:
            messages.add_words(store, chunk.words)

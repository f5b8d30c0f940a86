"""Reading messages without marking them read (BODY.PEEK, §6.4.5), and without the bulk of their attachments."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from itmd.connectors.base import FETCH_LIMIT, Fetched
from itmd.connectors.imap import uids
from itmd.connectors.imap.session import Session
from itmd.errors import ConnectorError, RefusedError, ThrottledError

FIRST_BYTES = 64 * 1024  # all of most messages
PART_HEADER_BYTES = 1024  # an allowance: BODYSTRUCTURE gives only the size of a part's content
BATCH = 100
MAX_DROPS = 3  # in a row, before the fault is taken to be the server's and not a message's


def download(session: Session, path: str, keys: Sequence[str]) -> Iterator[Fetched]:
    session.ready()
    selection = session.selection
    validity = (selection.status if selection and selection.path == path else session.select(path)).validity
    for batch in uids.batches(uids.from_keys(validity, keys), BATCH):
        try:
            found = _read(session, path, validity, batch)
        except ConnectorError as error:
            if _is_no_messages_fault(error):
                raise
            found = []
        yield from found
        # The folder may have been opened before these arrived, or one unreadable message has spoilt the batch.
        if missing := set(batch) - set(uids.from_keys(validity, (message.key for message in found))):
            yield from _singly(session, path, validity, [uid for uid in batch if uid in missing])


def whole(session: Session, uid: int) -> bytes | None:
    return _content(session.fetch([uid], "BODY.PEEK[]").get(uid, {}))


def _singly(session: Session, path: str, validity: int, batch: Sequence[int]) -> Iterator[Fetched]:
    """Exchange answers NO for a message that it can't read, and Dovecot hangs up."""
    if session.select(path).validity != validity:
        return
    drops = 0
    for uid in session.search(f"UID {uids.pack(batch)}"):
        session.ready()
        try:
            yield from _read(session, path, validity, [uid])
            drops = 0
        except RefusedError:
            continue
        except ConnectorError as error:
            drops += 1
            if drops > MAX_DROPS or _is_no_messages_fault(error):
                raise


def _is_no_messages_fault(error: ConnectorError) -> bool:
    return isinstance(error, ThrottledError) or isinstance(error.__cause__, TimeoutError)


def _read(session: Session, path: str, validity: int, batch: Sequence[int]) -> list[Fetched]:
    if not session.selection or session.selection.path != path:  # the caller may have used the session meanwhile
        session.select(path)
    if not session.selection or session.selection.status.validity != validity:
        return []
    answers = session.fetch(batch, f"INTERNALDATE BODY.PEEK[]<0.{FIRST_BYTES}>")
    starts = {uid: start for uid, answer in answers.items() if (start := _content(answer)) is not None}
    for length, longer in _lengths_needed(session, starts).items():
        rests = session.fetch(longer, f"BODY.PEEK[]<{FIRST_BYTES}.{length - FIRST_BYTES}>")
        for uid in longer:
            starts[uid] += _content(rests.get(uid, {})) or b""
    return [Fetched(uids.key(validity, uid), raw[:FETCH_LIMIT], _arrival(answers[uid])) for uid, raw in starts.items()]


def _content(answer: dict[bytes, Any]) -> bytes | None:
    return next((value for name, value in answer.items() if name.startswith(b"BODY[]")), None)


def _arrival(answer: dict[bytes, Any]) -> float:
    date = answer.get(b"INTERNALDATE")
    return date.timestamp() if date else time.time()


def _lengths_needed(session: Session, starts: dict[int, bytes]) -> dict[int, list[int]]:
    """The messages whose text goes on past their start, grouped by a few lengths to save round trips."""
    cut = [uid for uid, start in starts.items() if len(start) == FIRST_BYTES]
    try:
        structures = session.fetch(cut, "BODYSTRUCTURE") if cut else {}
    except RefusedError:
        structures = {}
    groups = defaultdict(list)
    for uid in cut:
        end = _end_of_text(starts[uid], structures.get(uid, {}).get(b"BODYSTRUCTURE"))
        if end > FIRST_BYTES:
            groups[min(1 << end.bit_length(), FETCH_LIMIT)].append(uid)
    return groups


def _end_of_text(start: bytes, structure: Any) -> int:
    """About where the last text ends that begins within the limit."""
    position = end = len(start.partition(b"\r\n\r\n")[0])
    try:
        for kind, size in _parts(structure):
            is_wanted = kind in (b"text", b"message") and position < FETCH_LIMIT
            position += PART_HEADER_BYTES + size
            if is_wanted:
                end = position
    except (TypeError, IndexError, AttributeError):  # not described, or not as §7.4.2 has it
        return FETCH_LIMIT
    return end + PART_HEADER_BYTES  # reaches the name of the first attachment


def _parts(structure: Any) -> Iterator[tuple[bytes, int]]:
    if structure.is_multipart:
        for part in structure[0]:
            yield from _parts(part)
    else:
        yield structure[0].lower(), structure[6]

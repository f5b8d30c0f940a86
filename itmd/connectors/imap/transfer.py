"""Moves, copies and removes messages of the folder that is open, with whichever commands the server has."""

from __future__ import annotations

from collections.abc import Sequence

from itmd.connectors.base import Flag
from itmd.connectors.imap import uids
from itmd.connectors.imap.compat import Answers
from itmd.connectors.imap.listing import text_of
from itmd.connectors.imap.session import Session
from itmd.connectors.imap.syntax import quoted
from itmd.errors import ConnectorError, RefusedError
from itmd.folders import INBOX

NewKeys = dict[int, str | None]  # by old UID; None where the server did not tell


def copy(session: Session, batch: Sequence[int], path: str) -> NewKeys:
    return _new_keys(session.run("UID", "COPY", uids.pack(batch), quoted(path)), batch)


def move(session: Session, batch: Sequence[int], path: str) -> NewKeys:
    if session.offers("MOVE"):
        return _move_at_once(session, batch, path)
    copies = copy(session, batch, path)
    try:
        remove(session, list(copies))
    except RefusedError as error:
        raise ConnectorError(f"Messages were copied, but their originals remain. {error}") from error
    return copies


def remove(session: Session, batch: Sequence[int]) -> None:
    """Without UIDPLUS they are only marked deleted, since a plain EXPUNGE would also take what the user has marked."""
    if not batch:
        return
    session.run("UID", "STORE", uids.pack(batch), "+FLAGS.SILENT", r"(\Deleted)")
    if session.offers("UIDPLUS"):
        session.run("UID", "EXPUNGE", uids.pack(batch))  # RFC 4315 §2.1


def undeleted(session: Session, batch: Sequence[int]) -> list[int]:
    """Those that are there and not marked deleted."""
    return [uid for uid, flags in session.flags(batch).items() if Flag.DELETED not in flags]


def flags_as_written(session: Session, uid: int) -> set[str]:
    """A message's flags, and its keywords in the letter case in which a client wrote them."""
    words = map(text_of, session.fetch([uid], "FLAGS").get(uid, {}).get(b"FLAGS", ()))
    return {word.title() if word.startswith("\\") else word for word in words}


def is_only_here(session: Session, batch: Sequence[int], path: str) -> dict[int, bool]:
    """Whether each message has no Gmail label but that of the open folder, whose path is given."""
    own = {path, r"\Inbox" if path == INBOX else "", r"\Important"}
    labels = {uid: answer.get(b"X-GM-LABELS") for uid, answer in session.fetch(batch, "X-GM-LABELS").items()}
    return {uid: each is not None and own.issuperset(map(text_of, each)) for uid, each in labels.items()}


def _move_at_once(session: Session, batch: Sequence[int], path: str) -> NewKeys:
    try:
        copies = _new_keys(session.run("UID", "MOVE", uids.pack(batch), quoted(path)), batch)
    except RefusedError as error:
        if len(undeleted(session, batch)) < len(batch):  # RFC 6851 §3.3: a MOVE that fails may have moved some
            raise ConnectorError(f"Only some messages were moved. {error}") from error
        raise
    if session.is_gmail():  # no new UID is told for a message that already had the label
        return {uid: copies.get(uid) for uid in batch}
    return copies


def _new_keys(answers: Answers, batch: Sequence[int]) -> NewKeys:
    """What COPYUID leaves out was not copied (RFC 4315 §3)."""
    if "COPYUID" not in answers:
        return dict.fromkeys(batch)
    copies: NewKeys = {}
    for told in answers["COPYUID"]:
        validity, *sets = told.decode().split()
        if len(sets) == 2:
            pairs = zip(uids.unpack(sets[0]), uids.unpack(sets[1]), strict=False)
            copies.update((old, uids.key(int(validity), new)) for old, new in pairs)
    return {uid: copies[uid] for uid in batch if uid in copies}

"""What has changed in a folder, at a cost in proportion to the change where the server allows it."""

from __future__ import annotations

import hashlib
from dataclasses import astuple, dataclass, replace

from itmd.connectors.base import Changes, Flag
from itmd.connectors.imap import uids
from itmd.connectors.imap.listing import status_of
from itmd.connectors.imap.session import FolderStatus, Session
from itmd.connectors.imap.syntax import quoted

ARCHIVE_SAMPLE = 2000
WIDEST_GUESS = 1_000_000  # UIDs
_ARCHIVED = "has:nouserlabels -in:inbox -in:sent -in:drafts -in:chats -in:snoozed -in:scheduled newer_than:1y"


@dataclass(frozen=True)
class Cursor:
    status: FolderStatus
    contents: str  # with CONDSTORE the UIDs reported so far, without it a digest of the flags; in a window both

    def __str__(self) -> str:
        return " ".join(map(str, (*astuple(self.status), self.contents)))

    @classmethod
    def parse(cls, text: str | None) -> Cursor | None:
        """A cursor of another kind of mailbox is as good as none."""
        *numbers, contents = (text or "").split(" ")
        if len(numbers) != 4 or not all(map(str.isdecimal, numbers)):
            return None
        return cls(FolderStatus(*map(int, numbers)), contents)


def is_unchanged(session: Session, path: str, old: Cursor | None, listed: FolderStatus | None) -> bool:
    """Tell without opening the folder. Only a mod-sequence shows every change of flags (RFC 7162 §3.1.7)."""
    if not old or not old.status.modseq or not session.offers("CONDSTORE"):
        return False
    if session.selection and session.selection.path == path:  # §6.3.10: its STATUS may be stale
        return False
    return (listed or status_of(session, path)) == old.status


def folder_changes(session: Session, path: str, old: Cursor | None) -> Changes | None:
    # The status is read before the contents, so what changes meanwhile is found again by the next call.
    status = session.select(path)
    changes = _changes(session, old, status)
    if not (changes and old and old.status.next_uid and old.status.validity == status.validity):
        return changes
    # UIDNEXT grows only when a message is added (§2.3.1.1). UIDs may have gaps, so only the last ones tell.
    last_seen = max([old.status.next_uid - 1, *uids.from_keys(status.validity, changes.flags)])
    return replace(changes, missed=max(0, status.next_uid - 1 - last_seen))


def _changes(session: Session, old: Cursor | None, status: FolderStatus) -> Changes | None:
    if limit := session.message_limit():
        return _window_changes(session, old, status, limit)
    if not status.modseq:
        cursor = Cursor(status, _flag_digest(session, status))
        return None if cursor == old else _complete(_all_flags(session, status), cursor)
    if old and old.status == status:
        return None
    if old and old.status.validity == status.validity and 0 < old.status.modseq <= status.modseq and status.messages:
        return _since(session, old, status)
    flags = _all_flags(session, status)
    return _complete(flags, Cursor(status, uids.pack(flags)))


def archive_changes(session: Session, path: str, old: Cursor | None) -> Changes | None:
    """Gmail's archive is what All Mail holds without a label. Only the newest of it is shown."""
    status = session.select(path)
    if old and status.modseq and old.status == status:
        return None
    flags = session.flags(session.search(f"X-GM-RAW {quoted(_ARCHIVED)}")[-ARCHIVE_SAMPLE:])
    cursor = Cursor(status, _digest([(uid, int(flag)) for uid, flag in flags.items()]))
    return None if cursor == old else _complete(flags, cursor)


def _since(session: Session, old: Cursor, status: FolderStatus) -> Changes:
    changed = session.list_flags("1:*", f"(CHANGEDSINCE {old.status.modseq})")  # RFC 7162 §3.1.4.1
    reported = {*uids.unpack(old.contents.rpartition("/")[2]), *changed}
    gone: set[int] = set()
    if len(reported) != status.messages or max(reported) >= status.next_uid:
        present = set(session.search("ALL"))
        gone = reported - present
        changed |= session.flags(sorted(present - reported))
    return Changes(
        {uids.key(status.validity, uid): changed[uid] for uid in sorted(changed.keys() - gone)},
        str(Cursor(status, uids.pack((reported | changed.keys()) - gone))),
        complete=False,
        gone=frozenset(uids.key(status.validity, uid) for uid in gone),
    )


def _window_changes(session: Session, old: Cursor | None, status: FolderStatus, limit: int) -> Changes | None:
    """Yahoo shows only the newest messages of a large folder. One that is older than all of those has not gone."""
    digest = _flag_digest(session, status)
    old_digest, has_uids, old_uids = old.contents.partition("/") if old else ("", "", "")
    if old and has_uids and (old.status, old_digest) == (status, digest):
        return None
    flags = _flags_in_pages(session, status)
    cursor = Cursor(status, f"{digest}/{uids.pack(flags)}")
    if not old or old.status.validity != status.validity or len(flags) == status.messages < limit:
        return _complete(flags, cursor)
    oldest = min(flags, default=status.next_uid)
    # A cursor from before the server announced its limit lists no UIDs.
    reported = uids.unpack(old_uids) if has_uids else range(oldest, min(old.status.next_uid, oldest + WIDEST_GUESS))
    gone = frozenset(uids.key(status.validity, uid) for uid in reported if uid > oldest and uid not in flags)
    return replace(_complete(flags, cursor), complete=False, gone=gone)


def _flags_in_pages(session: Session, status: FolderStatus) -> dict[int, Flag]:
    """A command that reaches the server's limit gives the messages with the highest UIDs (RFC 9738 §3.1)."""
    flags: dict[int, Flag] = {}
    wanted = "1:*"
    while len(flags) < status.messages:
        page = session.list_flags(wanted)
        if len(page) < status.messages:  # a message that the server failed to describe has not gone
            page = dict.fromkeys(session.search(f"UID {wanted}"), Flag.NONE) | page
        is_further = bool(page.keys() - flags.keys())
        flags |= page
        if not is_further or min(flags) == 1:
            break
        wanted = f"1:{min(flags) - 1}"
    return dict(sorted(flags.items()))


def _all_flags(session: Session, status: FolderStatus) -> dict[int, Flag]:
    if not status.messages:  # some servers refuse `1:*` in an empty folder
        return {}
    flags = session.list_flags("1:*")
    if len(flags) < status.messages:  # a message that the server failed to describe has not gone
        flags = {uid: flags.get(uid, Flag.NONE) for uid in session.search("ALL")}
    return flags


def _complete(flags: dict[int, Flag], cursor: Cursor) -> Changes:
    keyed = {uids.key(cursor.status.validity, uid): flag for uid, flag in flags.items()}
    return Changes(keyed, str(cursor), complete=True)


def _flag_digest(session: Session, status: FolderStatus) -> str:
    """Searches answer with a few numbers, where fetching the flags takes a line for each message."""
    if not status.messages:
        return ""
    found = [session.search("UNSEEN"), session.search("OR FLAGGED OR DELETED DRAFT")]
    if found[-1]:
        found += [session.search(flag) for flag in ("FLAGGED", "DELETED", "DRAFT")]
    if session.selection:
        found += filter(None, (session.search(f"KEYWORD {keyword}") for keyword in sorted(session.selection.keywords)))
    if not status.next_uid:
        found.append(session.search("ALL"))
    return _digest(found)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:32]

"""The `Mailbox` contract on IMAP, Gmail's labels included."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from itmd.config.schema import ImapAccount
from itmd.connectors.base import Changes, Fetched, Flag, Mailbox
from itmd.connectors.imap import checks, claims, idle, transfer, uids
from itmd.connectors.imap.allowance import Allowance
from itmd.connectors.imap.changes import Cursor, archive_changes, folder_changes, is_unchanged
from itmd.connectors.imap.download import download, whole
from itmd.connectors.imap.listing import FolderList, ListedFolder, list_folders
from itmd.connectors.imap.refusals import worth_retrying
from itmd.connectors.imap.session import FolderStatus, Session
from itmd.connectors.imap.syntax import ANY_KEYWORD, HELD_KEYWORD, quoted
from itmd.datadir import AccountDir
from itmd.errors import ConfigError, ConnectorError, RefusedError
from itmd.folders import INBOX, Role

STATUS_SECONDS = 5  # how long the statuses that came with the list of folders stand in for asking


class ImapMailbox(Mailbox):
    def __init__(self, name: str, settings: ImapAccount, state_dir: Path) -> None:
        self._name = name
        self._settings = settings
        self._state_dir = state_dir
        self._session = Session(settings, state_dir)
        self._allowance = Allowance(AccountDir(state_dir).downloads)
        self._listing: FolderList | None = None
        self._listed_at = 0.0
        self.keeps_inbox_copy = settings.keep_in_inbox

    def folders(self) -> dict[str, Role | None]:
        return {name: folder.role for name, folder in self._list().folders.items()}

    def changes(self, folder: str, cursor: str | None) -> Changes | None:
        found, old = self._find(folder), Cursor.parse(cursor)
        if is_unchanged(self._session, found.path, old, self._take_status(found)):
            return None
        changes = (archive_changes if found.is_all_mail else folder_changes)(self._session, found.path, old)
        if changes and folder == INBOX and self._listing and self._listing.statuses:
            self._list()  # mail that came since the last list may have been given a label too
        return changes

    def fetch(self, folder: str, keys: Sequence[str]) -> Iterator[Fetched]:
        path = self._find(folder).path
        return (self._allowance.download if self._session.is_gmail() else download)(self._session, path, keys)

    def postponed(self) -> str:
        return self._allowance.notice()

    @worth_retrying()
    def flags(self, folder: str, keys: Sequence[str]) -> dict[str, Flag]:
        validity = self._session.select(self._find(folder).path).validity
        found = self._session.flags(uids.from_keys(validity, keys))
        return {uids.key(validity, uid): flags for uid, flags in found.items()}

    @worth_retrying()
    def move(self, folder: str, keys: Sequence[str], target: str) -> dict[str, str | None]:
        source, destination = self._find(folder), self._find(target)
        self._check_route(source, destination)
        validity = self._open_to_change(source)
        moved: dict[str, str | None] = {}
        for batch in uids.batches(uids.from_keys(validity, keys)):
            try:
                copies = self._transfer(source, transfer.undeleted(self._session, batch), destination)
            except RefusedError as error:
                if moved:
                    raise ConnectorError(f"Only some messages reached {target}. {error}") from error
                raise
            moved.update((uids.key(validity, uid), copy) for uid, copy in copies.items())
        return moved

    def finish_move(self, folder: str, key: str, target: str, copy_key: str) -> bool:
        source, destination = self._find(folder), self._find(target)
        if source.path != destination.path or key == copy_key or self._session.is_gmail():
            self._check_route(source, destination)
        validity = self._session.select(destination.path).validity
        copies = transfer.undeleted(self._session, uids.from_keys(validity, [copy_key]))
        content = whole(self._session, copies[0]) if copies else None
        if content is None:
            return False
        has = transfer.flags_as_written(self._session, copies[0])
        originals = uids.from_keys(self._open_to_change(source), [key])
        if not originals or whole(self._session, originals[0]) != content:
            return False
        if self._session.is_gmail():  # both are one message, with one set of flags
            self._transfer(source, originals, destination)
            return True
        if lacking := transfer.flags_as_written(self._session, originals[0]) - has - {r"\Deleted", r"\Recent"}:
            if not self._add_flags(destination, copy_key, lacking):
                return False
            originals = uids.from_keys(self._open_to_change(source), [key])
        transfer.remove(self._session, originals)
        return bool(originals)

    def moves_by_copying(self) -> bool:
        return not (self._session.offers("MOVE") or self._session.is_gmail())

    @worth_retrying()
    def claim(self, folder: str, keys: Sequence[str]) -> list[str]:
        source, own = self._find(folder), claims.own_keyword(AccountDir(self._state_dir).machine)
        validity = self._open_to_change(source)
        if not (self._session.selection and self._session.selection.keeps(own)):
            return list(keys)
        won = []
        for batch in uids.batches(uids.from_keys(validity, keys)):
            won += claims.claim(self._session, source.path, validity, batch, own)
        return [uids.key(validity, uid) for uid in won]

    @worth_retrying()
    def mark_held(self, folder: str, holds: Mapping[str, bool]) -> None:
        validity = self._open_to_change(self._find(folder))
        if self._session.selection and self._session.selection.keeps(HELD_KEYWORD):
            for sign, wanted in (("+", True), ("-", False)):
                for batch in uids.batches(uids.from_keys(validity, (key for key in holds if holds[key] == wanted))):
                    self._session.run("UID", "STORE", uids.pack(batch), f"{sign}FLAGS.SILENT", f"({HELD_KEYWORD})")

    def keeps_claims(self) -> bool:
        self._open_to_change(self._find(INBOX))  # EXAMINE says that nothing can be stored
        return bool(self._session.selection and self._session.selection.keeps(ANY_KEYWORD))

    @worth_retrying()
    def name_for_new_folder(self, folder: str) -> str:
        return (self._listing or self._list()).name_for_new(folder)

    def problems(self, roles: Mapping[str, Role]) -> Iterator[str]:
        return checks.problems(self._session, self._list().folders, roles)

    def limits(self) -> Iterator[str]:
        yield from checks.limits(self._session, self._list().folders)
        with suppress(RefusedError):  # among the problems
            if not self.keeps_claims():
                yield "Run only one itmd for this account: this server can't tell a second one what it has filed."

    @worth_retrying()
    def create(self, folder: str) -> None:
        listing = self._list()
        if folder in listing.folders:
            return
        if (allowed := listing.name_for_new(folder)) != folder:
            raise RefusedError(f"This server makes no folder called {folder}. Call it {allowed}.")
        path = quoted(listing.path_for_new(folder))
        self._session.run("CREATE", path)
        with suppress(RefusedError):
            self._session.run("SUBSCRIBE", path)  # many clients show no other folders
        if folder not in self._list().folders:
            raise RefusedError(f"The server did not make {folder} under that name. Look for it in your mail client.")

    @worth_retrying()
    def append(self, folder: str, raw: bytes) -> str | None:
        path = self._find(folder).path
        self._forget_statuses()
        answers = self._session.run("APPEND", quoted(path), literal=re.sub(rb"\r\n|\r|\n", b"\r\n", raw))
        told = answers.get("APPENDUID")  # RFC 4315 §3
        return uids.key(*map(int, told[-1].split())) if told else None

    def delete(self, folder: str, keys: Sequence[str]) -> None:
        source = self._find(folder)
        for batch in uids.batches(uids.from_keys(self._open_to_change(source), keys)):
            if self._session.is_gmail():
                self._delete_on_gmail(source, batch)
            else:
                transfer.remove(self._session, batch)

    def watch(self, wake: Callable[[], None], stop: threading.Event) -> None:
        idle.watch(self._name, self._settings, self._state_dir, wake, stop)

    def close(self) -> None:
        self._session.close()
        self._listing = None

    def _list(self) -> FolderList:
        listing = list_folders(self._session)
        if self.keeps_inbox_copy and not self._session.is_gmail():
            raise ConfigError(f"keep_in_inbox needs Gmail's labels. Take it out of the account {self._name}.")
        self._listing, self._listed_at = listing, time.monotonic()
        return listing

    def _find(self, name: str) -> ListedFolder:
        self._session.ready()
        listing = self._listing if self._listing and name in self._listing.folders else self._list()
        if name not in listing.folders:
            raise RefusedError(f"{self._settings.host} has no folder {name}. Create it, or choose another.")
        return listing.folders[name]

    def _delete_on_gmail(self, source: ListedFolder, batch: Sequence[int]) -> None:
        """Trash what has no other label, and archive the rest. The Trash would take all labels off."""
        folders = (self._listing or self._list()).folders.values()
        trash = next((folder for folder in folders if folder.role is Role.TRASH), None)
        archive = next((folder for folder in folders if folder.is_all_mail), None)
        for uid, is_only_here in transfer.is_only_here(self._session, batch, source.path).items():
            if (target := trash if is_only_here and trash else archive) and target != source:
                self._session.run("UID", "MOVE", str(uid), quoted(target.path))
            elif is_only_here:
                transfer.remove(self._session, [uid])

    def _take_status(self, folder: ListedFolder) -> FolderStatus | None:
        if self._listing and time.monotonic() - self._listed_at < STATUS_SECONDS:
            return self._listing.statuses.pop(folder.path, None)
        return None

    def _forget_statuses(self) -> None:
        if self._listing:
            self._listing.statuses.clear()

    def _open_to_change(self, folder: ListedFolder) -> int:
        self._forget_statuses()
        return self._session.select(folder.path, writable=True).validity

    def _add_flags(self, folder: ListedFolder, key: str, words: set[str]) -> bool:
        """Say whether the message is still there."""
        found = uids.from_keys(self._open_to_change(folder), [key])
        if found:
            self._session.run("UID", "STORE", str(found[0]), "+FLAGS.SILENT", f"({' '.join(sorted(words))})")
        return bool(transfer.undeleted(self._session, found))

    def _check_route(self, source: ListedFolder, destination: ListedFolder) -> None:
        if source.path == destination.path:
            raise RefusedError("A message can't be moved to the folder that it is in. Choose another.")
        if source.is_label or destination.is_label:
            raise RefusedError("Proton's labels hold no mail of their own. Choose a folder below Folders/.")

    def _transfer(self, source: ListedFolder, batch: Sequence[int], destination: ListedFolder) -> transfer.NewKeys:
        """Move messages out of the open folder."""
        if not batch:
            return {}
        if self._session.is_gmail() and destination.role in (Role.TRASH, Role.JUNK):
            if self.keeps_inbox_copy or not all(transfer.is_only_here(self._session, batch, source.path).values()):
                raise RefusedError("On Gmail this would strip the message of all its labels. Do it in your client.")
        # Leaving All Mail would mean the trash, so there a move only adds a label.
        elif source.is_all_mail or (self.keeps_inbox_copy and source.path == INBOX and not destination.is_all_mail):
            return transfer.copy(self._session, batch, destination.path)
        return transfer.move(self._session, batch, destination.path)

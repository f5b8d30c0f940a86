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
from itmd.connectors.imap import checks, claims, idle, uids
from itmd.connectors.imap.allowance import Allowance
from itmd.connectors.imap.changes import Cursor, archive_changes, folder_changes, is_unchanged
from itmd.connectors.imap.compat import Answers
from itmd.connectors.imap.download import BATCH, download, whole
from itmd.connectors.imap.listing import ListedFolder, Listing, list_folders, text_of
from itmd.connectors.imap.session import FolderStatus, Session
from itmd.connectors.imap.syntax import ANY_KEYWORD, quoted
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
        self._listing: Listing | None = None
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
        return self._fetch_from_gmail(path, keys) if self._is_gmail() else download(self._session, path, keys)

    def postponed(self) -> str:
        return self._allowance.notice()

    def flags(self, folder: str, keys: Sequence[str]) -> dict[str, Flag]:
        validity = self._session.select(self._find(folder).path).validity
        found = self._session.flags(uids.from_keys(validity, keys))
        return {uids.key(validity, uid): flags for uid, flags in found.items()}

    def move(self, folder: str, keys: Sequence[str], target: str) -> dict[str, str | None]:
        source, destination = self._find(folder), self._find(target)
        self._check_route(source, destination)
        validity = self._open_to_change(source)
        moved: dict[str, str | None] = {}
        for batch in uids.batches(uids.from_keys(validity, keys)):
            try:
                copies = self._transfer(source, self._alive(batch), destination)
            except RefusedError as error:
                if moved:
                    raise ConnectorError(f"Only some messages reached {target}. {error}") from error
                raise
            moved.update((uids.key(validity, uid), copy) for uid, copy in copies.items())
        return moved

    def finish_move(self, folder: str, key: str, target: str, copy_key: str) -> bool:
        source, destination = self._find(folder), self._find(target)
        if source.path != destination.path or key == copy_key or self._is_gmail():
            self._check_route(source, destination)
        copies = self._alive(uids.from_keys(self._session.select(destination.path).validity, [copy_key]))
        content = whole(self._session, copies[0]) if copies else None
        if content is None:
            return False
        has = self._flag_words(copies[0])
        originals = uids.from_keys(self._open_to_change(source), [key])
        if not originals or whole(self._session, originals[0]) != content:
            return False
        if self._is_gmail():  # both are one message, with one set of flags
            self._transfer(source, originals, destination)
            return True
        if lacking := self._flag_words(originals[0]) - has - {r"\Deleted", r"\Recent"}:
            if not self._add_flags(destination, copy_key, lacking):
                return False
            originals = uids.from_keys(self._open_to_change(source), [key])
        self._remove(originals)
        return bool(originals)

    def moves_by_copying(self) -> bool:
        return not (self._session.offers("MOVE") or self._is_gmail())

    def claim(self, folder: str, keys: Sequence[str]) -> list[str]:
        source, own = self._find(folder), claims.own_keyword(AccountDir(self._state_dir).machine)
        validity = self._open_to_change(source)
        if not (self._session.selection and self._session.selection.keeps(own)):
            return list(keys)
        won = []
        for batch in uids.batches(uids.from_keys(validity, keys)):
            won += claims.claim(self._session, source.path, validity, batch, own)
        return [uids.key(validity, uid) for uid in won]

    def keeps_claims(self) -> bool:
        self._open_to_change(self._find(INBOX))  # EXAMINE says that nothing can be stored
        return bool(self._session.selection and self._session.selection.keeps(ANY_KEYWORD))

    def name_for_new_folder(self, folder: str) -> str:
        return (self._listing or self._list()).name_for_new(folder)

    def problems(self, roles: Mapping[str, Role]) -> Iterator[str]:
        return checks.problems(self._session, self._list().folders, roles)

    def limits(self) -> Iterator[str]:
        yield from checks.limits(self._session, self._list().folders)
        with suppress(RefusedError):  # among the problems
            if not self.keeps_claims():
                yield "The server keeps no keywords, so run only one itmd for this account."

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

    def append(self, folder: str, raw: bytes) -> str | None:
        path = self._find(folder).path
        self._forget_statuses()
        answers = self._session.run("APPEND", quoted(path), literal=re.sub(rb"\r\n|\r|\n", b"\r\n", raw))
        told = answers.get("APPENDUID")  # RFC 4315 §3
        return uids.key(*map(int, told[-1].split())) if told else None

    def delete(self, folder: str, keys: Sequence[str]) -> None:
        source = self._find(folder)
        for batch in uids.batches(uids.from_keys(self._open_to_change(source), keys)):
            if self._is_gmail():
                self._delete_on_gmail(source, batch)
            else:
                self._remove(batch)

    def watch(self, wake: Callable[[], None], stop: threading.Event) -> None:
        idle.watch(self._name, self._settings, self._state_dir, wake, stop)

    def close(self) -> None:
        self._session.close()
        self._listing = None

    def _is_gmail(self) -> bool:
        return self._session.offers("X-GM-EXT-1")

    def _list(self) -> Listing:
        listing = list_folders(self._session)
        if self.keeps_inbox_copy and not self._is_gmail():
            raise ConfigError(f"keep_in_inbox needs Gmail's labels. Take it out of the account {self._name}.")
        self._listing, self._listed_at = listing, time.monotonic()
        return listing

    def _find(self, name: str) -> ListedFolder:
        self._session.ready()
        listing = self._listing if self._listing and name in self._listing.folders else self._list()
        if name not in listing.folders:
            raise RefusedError(f"{self._settings.host} has no folder {name}. Create it, or choose another.")
        return listing.folders[name]

    def _fetch_from_gmail(self, path: str, keys: Sequence[str]) -> Iterator[Fetched]:
        for start in range(0, len(keys), BATCH):
            if permitted := self._allowance.permitted(self._session, path, keys[start : start + BATCH], len(keys)):
                sizes = []
                try:
                    for message in download(self._session, path, permitted):
                        sizes.append(len(message.raw))
                        yield message
                finally:
                    self._allowance.spend(sizes)

    def _delete_on_gmail(self, source: ListedFolder, batch: Sequence[int]) -> None:
        """Expunging only takes a label off, and the Trash takes all of them, so it gets only what has no other."""
        folders = (self._listing or self._list()).folders.values()
        trash = next((folder for folder in folders if folder.role is Role.TRASH), None)
        archive = next((folder for folder in folders if folder.is_all_mail), None)
        own = {source.path, r"\Inbox" if source.path == INBOX else "", r"\Important"}
        for uid, answer in self._session.fetch(batch, "X-GM-LABELS").items():
            labels = answer.get(b"X-GM-LABELS")
            is_only_here = labels is not None and own.issuperset(map(text_of, labels))
            if (target := trash if is_only_here and trash else archive) and target != source:
                self._session.run("UID", "MOVE", str(uid), quoted(target.path))
            elif is_only_here:
                self._remove([uid])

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

    def _alive(self, wanted: Sequence[int]) -> list[int]:
        return [uid for uid, flags in self._session.flags(wanted).items() if Flag.DELETED not in flags]

    def _flag_words(self, uid: int) -> set[str]:
        """A message's flags, and its keywords in the case in which a client wrote them."""
        words = map(text_of, self._session.fetch([uid], "FLAGS").get(uid, {}).get(b"FLAGS", ()))
        return {word.title() if word.startswith("\\") else word for word in words}

    def _add_flags(self, folder: ListedFolder, key: str, words: set[str]) -> bool:
        """Say whether the message is still there."""
        found = uids.from_keys(self._open_to_change(folder), [key])
        if found:
            self._session.run("UID", "STORE", str(found[0]), "+FLAGS.SILENT", f"({' '.join(sorted(words))})")
        return bool(self._alive(found))

    def _check_route(self, source: ListedFolder, destination: ListedFolder) -> None:
        if source.path == destination.path:
            raise RefusedError("A message can't be moved to the folder that it is in. Choose another.")
        if source.is_label or destination.is_label:
            raise RefusedError("Proton's labels hold no mail of their own. Choose a folder below Folders/.")
        if self._is_gmail() and destination.role in (Role.TRASH, Role.JUNK):
            raise RefusedError("On Gmail this would strip the message of all its labels. Do it in your mail client.")

    def _transfer(self, source: ListedFolder, batch: Sequence[int], destination: ListedFolder) -> dict[int, str | None]:
        """Move messages out of the selected folder, and return their new keys."""
        if not batch:
            return {}
        arguments = (uids.pack(batch), quoted(destination.path))
        # Leaving All Mail would mean the trash, so there a move only adds a label.
        if source.is_all_mail or (self.keeps_inbox_copy and source.path == INBOX and not destination.is_all_mail):
            return _new_keys(self._session.run("UID", "COPY", *arguments), batch)
        if self._session.offers("MOVE"):
            return self._move_at_once(batch, arguments)
        copies = _new_keys(self._session.run("UID", "COPY", *arguments), batch)
        try:
            self._remove(list(copies))
        except RefusedError as error:
            raise ConnectorError(f"Messages were copied, but their originals remain. {error}") from error
        return copies

    def _move_at_once(self, batch: Sequence[int], arguments: tuple[str, str]) -> dict[int, str | None]:
        try:
            copies = _new_keys(self._session.run("UID", "MOVE", *arguments), batch)
        except RefusedError as error:
            if len(self._alive(batch)) < len(batch):  # RFC 6851 §3.3: a MOVE that fails may have moved some
                raise ConnectorError(f"Only some messages were moved. {error}") from error
            raise
        if self._is_gmail():  # no new UID is told for a message that already had the label
            return {uid: copies.get(uid) for uid in batch}
        return copies

    def _remove(self, batch: Sequence[int]) -> None:
        """A plain EXPUNGE would also take what the user has marked, so without UIDPLUS the mark has to do."""
        if not batch:
            return
        self._session.run("UID", "STORE", uids.pack(batch), "+FLAGS.SILENT", r"(\Deleted)")
        if self._session.offers("UIDPLUS"):
            self._session.run("UID", "EXPUNGE", uids.pack(batch))  # RFC 4315 §2.1


def _new_keys(answers: Answers, batch: Sequence[int]) -> dict[int, str | None]:
    """What COPYUID leaves out was not copied (RFC 4315 §3)."""
    if "COPYUID" not in answers:
        return dict.fromkeys(batch)
    copies: dict[int, str | None] = {}
    for told in answers["COPYUID"]:
        validity, *sets = told.decode().split()
        if len(sets) == 2:
            pairs = zip(uids.unpack(sets[0]), uids.unpack(sets[1]), strict=False)
            copies.update((old, uids.key(int(validity), new)) for old, new in pairs)
    return {uid: copies[uid] for uid in batch if uid in copies}

"""A Maildir, shared with mail clients, Dovecot and sync tools. Any of them may rename a file at any moment."""

from __future__ import annotations

import filecmp
import os
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import TypeVar

from itmd.connectors.base import FETCH_LIMIT, Changes, Fetched, Flag, Mailbox
from itmd.connectors.maildir import disk
from itmd.connectors.maildir.dovecot import subscribe, translate_keywords
from itmd.connectors.maildir.layout import SUBDIRECTORIES, Layout, read_layout, usual_spelling, why_file_is_no_maildir
from itmd.connectors.maildir.listing import Listing, list_folder, stamp_of
from itmd.connectors.maildir.names import (
    flags_of,
    is_from_sync_tool,
    is_own_name,
    key_of,
    letters_of,
    moved_name,
    unique_name,
    with_letters,
)
from itmd.connectors.maildir.problems import find_problems
from itmd.connectors.maildir.spelling import directories_for, why_out_of_sync, with_servers_prefix
from itmd.connectors.maildir.sync_tools import SyncTool
from itmd.errors import ConnectorError, RefusedError
from itmd.folders import INBOX, Role
from itmd.message.compression import read_start

Result = TypeVar("Result")

_SEARCHES = 5  # for a file that keeps being renamed


class Maildir(Mailbox):
    """A Maildir. A cursor is the digest of a folder's file names, then the stamp of its directories if trusted."""

    is_local = True

    def __init__(self, path: Path) -> None:
        self._root = path
        self._layout: Layout | None = None
        self._listings: dict[str, Listing] = {}  # the latest of each folder
        self._reported: dict[str, Listing] = {}  # what the latest cursor of each folder stands for

    def folders(self) -> dict[str, Role | None]:
        folders = self._read_layout().folders
        for listings in (self._listings, self._reported):
            for name in listings.keys() - folders.keys():
                del listings[name]
        return dict.fromkeys(folders)

    def changes(self, folder: str, cursor: str | None) -> Changes | None:
        digest, _, stamp = (cursor or "").partition("|")
        with self._explained(f"read {folder}"):
            if stamp and stamp == stamp_of(self._path(folder)):
                return None
            listing = self._list(folder)
        earlier = self._reported.get(folder)
        if earlier and not (digest and digest == earlier.digest):
            earlier = None
        self._reported[folder] = listing
        cursor = f"{listing.digest}|{listing.stamp}"
        if digest and digest == listing.digest:
            # A stamp saves the next process a listing. This one remembers it anyway.
            return Changes({}, cursor, complete=False) if listing.stamp and not earlier else None
        keys = listing.touched_since(earlier) if earlier else listing.new.names.keys() | listing.cur.names.keys()
        # Names start with the time of delivery.
        flags = {key: flags_of(location[1]) for key in sorted(keys) if (location := listing.locate(key))}
        gone = frozenset(keys - flags.keys() if listing.complete else ())
        return Changes(flags, cursor, complete=listing.complete and not earlier, gone=gone)

    def fetch(self, folder: str, keys: Sequence[str]) -> Iterator[Fetched]:
        with self._explained(f"read {folder}"):
            for key, content in self._with_files(folder, keys, _read_start):
                if content:
                    yield Fetched(key, *content)

    def flags(self, folder: str, keys: Sequence[str]) -> dict[str, Flag]:
        with self._explained(f"read {folder}"):
            return {key: flags_of(file.name) for key, file in self._with_files(folder, keys, _existing)}

    def move(self, folder: str, keys: Sequence[str], target: str) -> dict[str, str | None]:
        with self._explained(f"move mail from {folder} to {target}"):
            source, destination = self._writable(folder), self._writable(target)
            if source == destination:
                raise RefusedError(f"The mail is in {target} already. Choose another folder.")
            if why := why_out_of_sync(self._layout or self._read_layout(), destination):
                raise RefusedError(why)
            # What can be refused is refused before anything moves.
            for letters in {letters_of(file.name) for _, file in self._with_files(folder, keys, _existing)}:
                translate_keywords(letters, source, destination)

            moved: dict[str, str | None] = {}
            try:
                for key, name in self._with_files(
                    folder, keys, lambda file: self._move_file(folder, file, destination)
                ):
                    moved[key] = key_of(name)
                for directory in (destination / "new", destination / "cur", source / "new", source / "cur"):
                    disk.sync_directory(directory)
            except (OSError, RefusedError) as error:
                # Not a refusal, which would say that nothing has changed.
                raise ConnectorError(
                    f"Moving mail from {folder} to {target} was cut short. {_advice(error)}"
                ) from error
        return moved

    def _move_file(self, folder: str, file: Path, destination: Path) -> str:
        letters = translate_keywords(letters_of(file.name), file.parent.parent, destination)
        moved = destination / file.parent.name / moved_name(file.name, letters)
        if not disk.rename_if_possible(file, moved):
            disk.copy_message(file, moved)
            try:
                file.unlink()
            except FileNotFoundError:
                # A client changed its flags or moved it meanwhile. If it is still here, start again from that file.
                if not self.flags(folder, [key_of(file.name)]):
                    return moved.name
                moved.unlink(missing_ok=True)
                raise
        return moved.name

    def finish_move(self, folder: str, key: str, target: str, copy_key: str) -> bool:
        def remove_if_copied(file: Path) -> bool:
            copy = dict(self._with_files(target, [copy_key], _existing)).get(copy_key)
            if not copy or Flag.DELETED in flags_of(copy.name):
                return False
            if copy.resolve() == file.resolve() or not filecmp.cmp(file, copy, shallow=False):
                return False
            disk.sync_directory(_add_flags(file, copy).parent)
            _remove(file)
            return True

        with self._explained(f"finish a move from {folder} to {target}"):
            if target not in self.folders():
                return False
            return any(removed for _, removed in self._with_files(folder, [key], remove_if_copied))

    def last_touched(self, folder: str, keys: Sequence[str]) -> dict[str, float]:
        with self._explained(f"read {folder}"):
            return dict(self._with_files(folder, keys, lambda file: file.lstat().st_ctime))

    def name_for_new_folder(self, folder: str) -> str:
        layout, folder = self._read_layout(), usual_spelling(folder)
        if folder not in layout.folders:
            folder = with_servers_prefix(layout, folder)
        if folder not in layout.folders:
            directories_for(layout, folder)
        return folder

    def sync_tool(self) -> SyncTool | None:
        """The program that keeps it in step with a server, if any."""
        return self._read_layout().sync_tool

    def last_synced(self, folder: str = INBOX) -> float | None:
        if not (tool := (self._layout or self._read_layout()).sync_tool):
            return None
        with self._explained(f"read {folder}"):
            listing = (folder == INBOX and self._listings.get(folder)) or self._list(folder)
            return tool.last_synced(self._path(folder), chain(listing.new.names.values(), listing.cur.names.values()))

    def unsent(self, folder: str, keys: Sequence[str]) -> set[str]:
        tool = (self._layout or self._read_layout()).sync_tool
        with self._explained(f"read {folder}"):
            files = self._with_files(folder, keys, _existing)
            return {key for key, file in files if tool and is_own_name(file.name) and tool.field not in file.name}

    def problems(self, roles: Mapping[str, Role]) -> Iterator[str]:
        return find_problems(self._read_layout(), roles)

    def create(self, folder: str) -> None:
        layout, folder = self._read_layout(), usual_spelling(folder)
        if layout.folders.get(folder):
            return
        paths = directories_for(layout, folder)
        with self._explained(f"create {folder}"):
            for path in paths:
                for directory in (*reversed(path.parents), path):
                    if self._root in directory.parents:
                        disk.make_directory(directory)
                if path.parent == self._root and path.name.startswith("."):
                    with suppress(FileExistsError), disk.new_file(path / "maildirfolder"):
                        pass  # its presence tells delivery agents that the quota is kept one level up
                subscribe(self._root, path)
                for name in SUBDIRECTORIES:
                    disk.make_directory(path / name)

    def append(self, folder: str, raw: bytes) -> str | None:
        name = unique_name()
        with (
            self._explained(f"add a message to {folder}"),
            disk.delivery(self._writable(folder) / "new" / name) as file,
        ):
            file.write(raw)
        return key_of(name)

    def delete(self, folder: str, keys: Sequence[str]) -> None:
        with self._explained(f"delete from {folder}"):
            self._writable(folder)
            for _ in self._with_files(folder, keys, _remove):
                pass

    def watch(self, wake: Callable[[], None], stop: threading.Event) -> None:
        from itmd.connectors.maildir.watch import watch_maildir

        watch_maildir(self._root, wake, stop)

    def close(self) -> None:
        self._layout = None
        self._listings.clear()
        self._reported.clear()

    def _read_layout(self) -> Layout:
        try:
            self._layout = read_layout(self._root)
        except FileNotFoundError as error:
            raise ConnectorError(
                f"The Maildir {self._root} does not exist. Mount it, or correct the account's path."
            ) from error
        except NotADirectoryError as error:
            raise ConnectorError(why_file_is_no_maildir(self._root)) from error
        except OSError as error:
            raise ConnectorError(f"Can't read the Maildir {self._root}. {_advice(error)}") from error
        return self._layout

    def _path(self, folder: str) -> Path:
        path = self._layout.folders.get(folder) if self._layout else None
        if not path or not (path / "cur").is_dir():
            path = self._read_layout().folders.get(folder)
        if not path:
            raise RefusedError(f"There is no folder {folder} in {self._root}. Create it, or choose another.")
        return path

    def _writable(self, folder: str) -> Path:
        path = self._path(folder)
        disk.make_directory(path / "new")
        if not all(os.access(path / name, os.W_OK | os.X_OK) for name in ("new", "cur")):
            raise RefusedError(f"{path} is read-only, so mail can't be filed. Check its permissions and its mount.")
        return path

    def _list(self, folder: str) -> Listing:
        listing = self._listings[folder] = list_folder(self._path(folder), self._listings.get(folder, Listing()))
        return listing

    def _with_files(
        self, folder: str, keys: Sequence[str], action: Callable[[Path], Result]
    ) -> Iterator[tuple[str, Result]]:
        """Act on the file of each key that is still there.

        Files are tried where they were last seen. All that are not found there share one new listing.
        """
        path = self._path(folder)
        listing = self._listings.get(folder, Listing())
        wanted = list(dict.fromkeys(keys))
        for search in range(_SEARCHES + 1):
            if search:
                listing = self._list(folder)
            missed = []
            for key in wanted:
                if location := listing.locate(key):
                    try:
                        yield key, action(path.joinpath(*location))
                    except FileNotFoundError:
                        missed.append(key)
                elif not (search and listing.complete):
                    missed.append(key)
            if not missed:
                return
            wanted = missed

    @contextmanager
    def _explained(self, work: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._read_layout()  # raises if the whole Maildir has gone
            raise RefusedError(f"Can't {work} in {self._root}. {_advice(error)}") from error


def _advice(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"{error.strerror or error}. Check its permissions, its mount and the free space."
    return str(error)


def _existing(file: Path) -> Path:
    file.lstat()
    return file


def _read_start(file: Path) -> tuple[bytes, float, bool, bool] | None:
    """The fields of `Fetched` after its key, or None if the file can't be read."""
    is_fresh = file.parent.name == "new" or is_from_sync_tool(file.name)
    try:
        with file.open("rb") as opened:
            return read_start(opened, FETCH_LIMIT), os.fstat(opened.fileno()).st_mtime, is_fresh, is_own_name(file.name)
    except FileNotFoundError:
        raise
    except OSError:
        return None


def _add_flags(source: Path, copy: Path) -> Path:
    """Give the copy the flags and keywords that only its source has, but no mark of deletion. Returns its path."""
    folder, own = copy.parent.parent, set(letters_of(copy.name))
    letters = own | set(translate_keywords(letters_of(source.name), source.parent.parent, folder)) - {"T"}
    if letters == own:
        return copy
    flagged = folder / "cur" / with_letters(copy.name, "".join(sorted(letters)), source.name)
    disk.rename(copy, flagged)
    return flagged


def _remove(file: Path) -> None:
    file.unlink()
    disk.sync_directory(file.parent)

"""Which directory holds which folder.

Maildir++ (Dovecot, Courier) keeps `A/B` in `.A.B`, in modified UTF-7. mbsync and offlineimap keep it in `A/B`.
"""

from __future__ import annotations

import os
import stat
import unicodedata
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from itmd.connectors.maildir.names import printable
from itmd.errors import ConnectorError, RefusedError
from itmd.folders import INBOX

SUBDIRECTORIES = ("tmp", "new", "cur")  # `cur` makes a directory a folder, so it is made last
_MAX_NAME_BYTES = 255


@dataclass(frozen=True, slots=True)
class Layout:
    root: Path
    folders: dict[str, Path]
    nested: bool

    def place_for(self, folder: str) -> Path:
        """Where a new folder belongs."""
        levels = folder.split("/")
        if any(not level or level.startswith(".") or "\0" in level or printable(level) != level for level in levels):
            raise RefusedError(f"{folder!r} has a level that is empty, hidden or not text. Write it like Taxes/2027.")
        place = self._nested_place(levels) if self.nested else self._flat_place(folder)
        if any(len(os.fsencode(part)) > _MAX_NAME_BYTES for part in place.parts):
            raise RefusedError(f"{folder!r} is too long for a directory's name. Choose a shorter one.")
        return place

    def _flat_place(self, folder: str) -> Path:
        if "." in folder:
            raise RefusedError(
                f"This Maildir separates folders with dots, so {folder!r} can't have one. "
                f"Try {folder.replace('.', '-')!r}."
            )
        return self.root / f".{_encode(folder).replace('/', '.')}"

    def _nested_place(self, levels: list[str]) -> Path:
        place = self.root
        for depth, level in enumerate(levels, 1):
            if level in SUBDIRECTORIES:
                raise RefusedError(f"A Maildir keeps the name {level!r} for itself. Try {level.title()!r}.")
            known = self.folders.get("/".join(levels[:depth]))  # the disk may spell it in another way
            place = known if known and known != self.root else place / level
        return place


def read_layout(root: Path) -> Layout:
    """Raises `OSError` if the root can't be read."""
    found = _find_folders(root)
    folders: dict[str, Path] = {}
    for levels, path in found:
        folders.setdefault(_name_of(levels), path)
    flat = sum(levels[0].startswith(".") for levels, _ in found)
    if _is_folder(root):
        # Some set-up scripts make an empty root beside the inbox that mbsync fills.
        if INBOX not in folders or flat:
            folders[INBOX] = root
    elif INBOX not in folders:
        raise ConnectorError(_why_no_maildir(root, folders))
    return Layout(root, folders, nested=len(found) - flat > flat)


def _why_no_maildir(root: Path, folders: dict[str, Path]) -> str:
    if inboxes := sorted(path for name, path in folders.items() if name.upper().endswith(f"/{INBOX}")):
        return f"{root} is not a Maildir, but {inboxes[0].parent} is. Set the account's path to that."
    if not any(root.iterdir()):
        return f"{root} is empty, so it is not a Maildir. Mount or sync it, or correct the account's path."
    return f"{root} is not a Maildir: it has no cur directory and no INBOX. Correct the account's path."


def _is_folder(path: Path) -> bool:
    try:
        return (path / "cur").is_dir()
    except OSError:  # what can't be read now must not pass for deleted
        return path.name != "lost+found"


def _find_folders(root: Path) -> list[tuple[tuple[str, ...], Path]]:
    """Each folder once, by the names of its directories. Links come last, so that they yield to real names."""
    real_root = root.resolve()
    visited = {_identity(path.stat()) for path in (real_root, *real_root.parents)}
    found = []
    directories: deque[tuple[tuple[str, ...], Path]] = deque()
    links = directories.copy()

    def enter(levels: tuple[str, ...], path: Path, is_folder: bool) -> None:
        with os.scandir(path) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if not (is_folder and entry.name in SUBDIRECTORIES) and (entry.is_symlink() or entry.is_dir()):
                    (links if entry.is_symlink() else directories).append(((*levels, entry.name), path / entry.name))

    enter((), root, _is_folder(root))
    while directories or links:
        levels, path = (directories or links).popleft()
        try:
            status = path.stat()
            if not stat.S_ISDIR(status.st_mode) or _identity(status) in visited:
                continue
            visited.add(_identity(status))
            if (is_folder := _is_folder(path)) and not path.name.startswith(".."):  # Dovecot is deleting it
                found.append((levels, path))
            if not path.name.startswith(".") or (is_folder and len(levels) > 1):
                enter(levels, path, is_folder)
        except OSError:  # just removed, a broken link, or unreadable
            continue
    return found


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _name_of(directories: tuple[str, ...]) -> str:
    names = [printable(name) for name in directories]
    if names[0].startswith("."):
        levels = [_decode(level) for level in names[0].split(".") if level]
    else:
        levels = [name.removeprefix(".") for name in names]  # mbsync's legacy style is A/.B
    return usual_spelling("/".join(levels))


def usual_spelling(folder: str) -> str:
    first, separator, rest = unicodedata.normalize("NFC", folder).partition("/")
    return (INBOX if first.upper() == INBOX else first) + separator + rest  # RFC 3501 §5.1


def _encode(name: str) -> str:
    """RFC 3501 §5.1.3."""
    if name.isascii() and "&" not in name:
        return name

    from imapclient import imap_utf7

    return "/".join(imap_utf7.encode(level).decode() for level in name.split("/"))


def _decode(level: str) -> str:
    """A name that is not modified UTF-7, such as R&D, stands for itself."""
    if "&" not in level or not level.isascii():
        return level

    from imapclient import imap_utf7

    try:
        decoded: str = imap_utf7.decode(level.encode())
        decoded.encode()
    except UnicodeError:
        return level
    return decoded if _encode(decoded) == level else level

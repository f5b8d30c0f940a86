"""Which program keeps a Maildir in step with a server, by the traces that it leaves."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import StrEnum
from itertools import islice
from pathlib import Path

_MBSYNC_STATE, _MBSYNC_MAP = ".mbsyncstate", ".isyncuidmap.db"
_MBSYNC_FILES = (".uidvalidity", _MBSYNC_STATE, _MBSYNC_MAP)
_SAMPLED_FOLDERS = 30
_SAMPLED_FILES = 20  # of each

# Ends the unique part of a moved file's name, in place of offlineimap's own field. Without it, a Maildir whose mail
# has all been moved since the last sync would show no trace of offlineimap.
FROM_OFFLINEIMAP = ".offlineimap"


class SyncTool(StrEnum):
    MBSYNC = "mbsync"
    OFFLINEIMAP = "offlineimap"

    @property
    def field(self) -> str:
        """What it adds to the name of each file that it has dealt with."""
        return ",U=" if self is SyncTool.MBSYNC else ",FMD5="

    def has_synced(self, folder: Path) -> bool:
        return any(self.field in name for name in file_names(folder))

    def last_synced(self, folder: Path, names: Iterable[str]) -> float | None:
        """When it last wrote its state beside the folder, or fetched one of the files with these names.

        None under mbsync's `AltMap`, with which no name shows whether a file was sent.
        """
        if (folder / _MBSYNC_MAP).exists():
            return None
        # Both tools begin a name with the time at which they write the file.
        newest = max((name for name in names if self.field in name and name[:10].isdecimal()), default="0")
        state = folder / _MBSYNC_STATE
        return max(int(newest[:10]), state.stat().st_mtime if state.exists() else 0)

    def has_passed_over(self, folder: Path) -> bool:
        """Whether the folder holds mail, and the tool has dealt with none of it so far."""
        return any(file_names(folder)) and not self.has_synced(folder)


def tool_of(folders: Iterable[Path]) -> SyncTool | None:
    """The tool that syncs these folders. Only a few are looked at, so the inbox should come first."""
    for folder in islice(folders, _SAMPLED_FOLDERS):
        if any(os.path.lexists(folder / name) for name in _MBSYNC_FILES):
            return SyncTool.MBSYNC
        if any(map(is_from_offlineimap, islice(file_names(folder), _SAMPLED_FILES))):
            return SyncTool.OFFLINEIMAP
    return None


def is_from_offlineimap(name: str) -> bool:
    return SyncTool.OFFLINEIMAP.field in name or FROM_OFFLINEIMAP in name


def message_files(folder: Path) -> Iterator[Path]:
    """A folder's files, as far as they can be listed. Reads no further than it is asked to."""
    for directory in (folder / "cur", folder / "new"):
        with suppress(OSError), os.scandir(directory) as entries:
            yield from (directory / entry.name for entry in entries if entry.name[0] != ".")


def file_names(folder: Path) -> Iterator[str]:
    return (file.name for file in message_files(folder))


def mbsync_subfolders(root: Path) -> str | None:
    """The value of `SubFolders` for this Maildir in lower case, if mbsync's config is in a usual place and has one."""
    config_home = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    for config in (config_home / "isyncrc", Path.home() / ".mbsyncrc", config_home / "mbsync/config"):
        for store in _sections(config):
            written = (store[key] for key in ("path", "inbox") if key in store)
            paths = ((Path.home() / path.removeprefix("~/")).resolve() for path in written)
            if "maildirstore" in store and root.resolve() in paths:
                return None if "flatten" in store else store.get("subfolders", "").lower() or None
    return None


def _sections(config: Path) -> list[dict[str, str]]:
    """In mbsync(1), an empty line ends a section, and keywords have any letter case."""
    sections: list[dict[str, str]] = [{}]
    with suppress(OSError):
        for line in os.fsdecode(config.read_bytes()).splitlines():
            if not line.strip():
                sections.append({})
            with suppress(ValueError):  # a comment, or a line that is of no interest here
                keyword, value = shlex.split(line, comments=True)
                sections[-1][keyword.lower()] = value
    return sections

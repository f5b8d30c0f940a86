"""Listing a folder whose files a mail client may be renaming.

A file that is renamed while its directory is read can be missed, so a listing is complete only if the directory
stood still meanwhile. A directory's times show that, and any later change, once they are older than a clock tick.
"""

from __future__ import annotations

import os
import time
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from pathlib import Path

from itmd.connectors.maildir.names import key_of

TICK_SECONDS = 2.0  # the coarsest tick of a file system's clock
_READINGS = 4


@dataclass(frozen=True, slots=True)
class Directory:
    """What `new` or `cur` held."""

    names: dict[str, str] = field(default_factory=dict)  # by key
    digest: str = ""
    stamp: str = ""
    is_trusted: bool = False  # the stamp is older than a tick, so the same stamp means the same names


@dataclass(frozen=True, slots=True)
class Listing:
    new: Directory = field(default_factory=Directory)
    cur: Directory = field(default_factory=Directory)
    complete: bool = False

    @property
    def digest(self) -> str:
        return self.new.digest + self.cur.digest if self.complete else ""

    @property
    def stamp(self) -> str:
        """Equal to `stamp_of` the folder only as long as nothing changes."""
        is_trusted = self.complete and self.new.is_trusted and self.cur.is_trusted
        return f"{self.new.stamp}/{self.cur.stamp}" if is_trusted else ""

    def locate(self, key: str) -> tuple[str, str] | None:
        """The directory and the name of a message's file."""
        if name := self.cur.names.get(key):
            return "cur", name
        return ("new", name) if (name := self.new.names.get(key)) else None

    def touched_since(self, earlier: Listing) -> set[str]:
        """The keys of the files that came, went or were renamed."""
        touched: set[str] = set()
        for now, before in ((self.new.names, earlier.new.names), (self.cur.names, earlier.cur.names)):
            if now is not before:
                touched.update(key for key, name in now.items() if before.get(key) != name)
                touched.update(before.keys() - now.keys())
        return touched


def stamp_of(folder: Path) -> str:
    return f"{_stamp(folder / 'new')[0]}/{_stamp(folder / 'cur')[0]}"


def list_folder(folder: Path, earlier: Listing) -> Listing:
    """Only a directory that may have changed since the `earlier` listing is read."""
    new, cur = earlier.new, earlier.cur
    seen: list[Listing] = []
    for _ in range(_READINGS):
        new, cur = _read(folder / "new", new), _read(folder / "cur", cur)
        listing = Listing(new, cur, complete=True)
        stood_still = stamp_of(folder) == f"{new.stamp}/{cur.stamp}"
        if stood_still and (listing.stamp or (seen and seen[-1] == listing)):
            return listing
        seen.append(listing)
    return _union(seen)


def _union(listings: list[Listing]) -> Listing:
    """Every file that was seen, where it was last."""
    new: dict[str, str] = {}
    cur: dict[str, str] = {}
    for listing in listings:
        for key in listing.new.names:
            cur.pop(key, None)
        new |= listing.new.names
        cur |= listing.cur.names
    return Listing(Directory(new), Directory(cur))


def _stamp(directory: Path) -> tuple[str, bool]:
    try:
        status = directory.stat()
    except FileNotFoundError:
        if directory.name == "new":  # archives and backups drop empty directories
            return "none", True
        raise
    # Unlike the time of modification, the time of change can't be set back by a sync tool.
    is_trusted = abs(time.time() - status.st_ctime) > TICK_SECONDS
    return f"{status.st_ino}.{status.st_mtime_ns}.{status.st_ctime_ns}", is_trusted


def _read(directory: Path, earlier: Directory) -> Directory:
    stamp, is_trusted = _stamp(directory)
    if earlier.is_trusted and stamp == earlier.stamp:
        return earlier
    names = []
    if stamp != "none":
        with os.scandir(directory) as entries:
            names = [entry.name for entry in entries if entry.name[0] != "." and entry.is_file()]
    digest = blake2b(os.fsencode("/".join(names)), digest_size=8).hexdigest()
    if digest == earlier.digest:
        return replace(earlier, stamp=stamp, is_trusted=is_trusted)
    return Directory({key_of(name): name for name in names}, digest, stamp, is_trusted)

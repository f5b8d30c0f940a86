"""Noticing changes in a Maildir."""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from itmd.connectors.maildir.layout import read_layout
from itmd.errors import ConnectorError

log = logging.getLogger(__name__)

CHECK_SECONDS = 20.0  # between checks that the right directories are watched, or between polls where none can be
GLANCE_SECONDS = 2.0  # between checks that the root is still there

# Opening, reading and writing a file are not among these, so the kernel doesn't even report them.
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]


class _Waker(events.FileSystemEventHandler):
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = (Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path))
        if event.is_directory or any(path.parent.name in ("new", "cur") for path in paths):
            self._wake()


def watch_maildir(root: Path, wake: Callable[[], None], stop: threading.Event) -> None:
    warned = False
    while not stop.is_set():
        try:
            _watch_until_replaced(root, wake, stop)
            warned = False
        except (OSError, ConnectorError) as error:
            if not warned:
                log.warning("Can't watch %s, so it is checked every %g seconds: %s", root, CHECK_SECONDS, error)
                wake()  # the pass reports an outage
            warned = True
            if not _wait(root, stop):
                wake()


def _watch_until_replaced(root: Path, wake: Callable[[], None], stop: threading.Event) -> None:
    trees = _trees(root)
    observer = Observer()
    try:
        for tree in trees:
            observer.schedule(_Waker(wake), str(tree), recursive=True, event_filter=_EVENTS)
        observer.start()
        wake()  # for what happened while nothing was watching
        while not _wait(root, stop):
            if _trees(root) != trees or not all(emitter.is_alive() for emitter in observer.emitters):
                return
    finally:
        observer.stop()
        with suppress(RuntimeError):  # it never started
            observer.join()


def _wait(root: Path, stop: threading.Event) -> bool:
    """Wait for the next check, but only until the root goes, returns or is mounted anew. True if told to stop."""
    before, deadline = _mount_of(root), time.monotonic() + CHECK_SECONDS
    while not stop.wait(min(GLANCE_SECONDS, CHECK_SECONDS)):
        if time.monotonic() >= deadline or _mount_of(root) != before:
            return False
    return True


def _mount_of(path: Path) -> tuple[int, int] | None:
    """What a new mount or a restore changes. None while it is missing."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _trees(root: Path) -> dict[Path, tuple[int, int] | None]:
    """The root and the folders that are linked from outside it."""
    trees: dict[Path, tuple[int, int] | None] = {}
    for path in sorted(path.resolve() for path in (root, *read_layout(root).folders.values())):
        if not any(path.is_relative_to(tree) for tree in trees):
            trees[path] = _mount_of(path)
    return trees

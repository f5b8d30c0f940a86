"""Noticing changes in a Maildir."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from itmd.connectors.maildir.layout import read_layout
from itmd.errors import ConnectorError

log = logging.getLogger(__name__)

CHECK_SECONDS = 20.0  # between checks that the right directories are watched, or between polls where none can be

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
            warned = True
            if not stop.wait(CHECK_SECONDS):
                wake()


def _watch_until_replaced(root: Path, wake: Callable[[], None], stop: threading.Event) -> None:
    trees = _trees(root)
    observer = Observer()
    try:
        for tree in trees:
            observer.schedule(_Waker(wake), str(tree), recursive=True, event_filter=_EVENTS)
        observer.start()
        wake()  # for what happened while nothing was watching
        while not stop.wait(CHECK_SECONDS):
            if _trees(root) != trees or not all(emitter.is_alive() for emitter in observer.emitters):
                return
    finally:
        observer.stop()
        with suppress(RuntimeError):  # it never started
            observer.join()


def _trees(root: Path) -> dict[Path, tuple[int, int]]:
    """The root and the folders that are linked from outside it, each with what a new mount or a restore changes."""
    trees: dict[Path, tuple[int, int]] = {}
    for path in sorted(path.resolve() for path in (root, *read_layout(root).folders.values())):
        if not any(path.is_relative_to(tree) for tree in trees):
            status = path.stat()
            trees[path] = status.st_dev, status.st_ino
    return trees

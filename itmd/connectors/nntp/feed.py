"""New articles of the groups that the config names, each once."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from itertools import islice

import msgspec

from itmd.config.schema import NntpFeed
from itmd.connectors.base import Batch, Feed, Item
from itmd.connectors.failures import quote
from itmd.connectors.nntp.marks import Mark, unread
from itmd.connectors.nntp.reader import OverviewLine, Reader
from itmd.errors import ConnectorError
from itmd.text import counted

log = logging.getLogger(__name__)

BATCH = 50
MAX_GROUPS = 500


class NewsSource(Feed):
    def __init__(self, name: str, settings: NntpFeed) -> None:
        self._name = name
        self._settings = settings
        self._patterns = [pattern for typed in settings.groups for pattern in typed.replace(",", " ").split()]
        self._reader = Reader(settings)

    def pull(self, cursor: str | None, known: Callable[[str], bool]) -> Iterator[Batch]:
        marks = _read_marks(cursor)
        offered: set[str] = set()
        try:
            for group in self._groups():
                entries = unread(self._reader, group, marks.get(group), self._settings.first_pull)
                while batch := list(islice(entries, BATCH)):
                    new = {e.message_id: e for e in batch if e.message_id not in offered and not known(e.message_id)}
                    offered.update(new)
                    items = self._download(group, list(new.values()))
                    marks[group] = Mark(batch[-1].number, batch[-1].message_id)
                    yield Batch(items, msgspec.json.encode(marks).decode())
        finally:
            self.close()  # a server would drop the connection before the next pull

    def check(self) -> str:
        try:
            groups = self._groups()
        finally:
            self.close()
        found = counted(len(groups), "group")
        unmatched = [pattern for pattern in self._wanted() if not any(fnmatchcase(name, pattern) for name in groups)]
        return f"{found}, but none matches {', '.join(unmatched)}" if unmatched else found

    def close(self) -> None:
        self._reader.close()

    def _wanted(self) -> list[str]:
        return [pattern for pattern in self._patterns if not pattern.startswith("!")]

    def _groups(self) -> list[str]:
        listed = {group for pattern in self._wanted() for group in self._reader.groups(pattern)}
        groups = sorted(group for group in listed if group.isprintable() and self._is_chosen(group))
        host, patterns = self._settings.host, ", ".join(self._patterns)
        if not groups:
            raise ConnectorError(f"{host} has no group that matches {patterns}. Correct groups in the config.")
        if len(groups) > MAX_GROUPS:
            raise ConnectorError(
                f"{len(groups):,} groups match {patterns}, and a feed reads {MAX_GROUPS} at most. Narrow groups."
            )
        return groups

    def _is_chosen(self, group: str) -> bool:
        """The last pattern that matches decides (§4.2)."""
        matching = [pattern for pattern in self._patterns if fnmatchcase(group, pattern.removeprefix("!"))]
        return bool(matching) and not matching[-1].startswith("!")

    def _download(self, group: str, entries: list[OverviewLine]) -> list[Item]:
        found, too_large = self._reader.articles(entries)
        for entry in too_large:
            log.warning("%s: left out %s of %s, which is too large", self._name, quote(entry.message_id), group)
        return [Item(entry.message_id, raw) for entry, raw in found.items()]


def _read_marks(cursor: str | None) -> dict[str, Mark]:
    try:
        return msgspec.json.decode(cursor or "{}", type=dict[str, Mark])
    except msgspec.DecodeError:  # the cursor of another kind of feed
        return {}

"""The folders' names, as they come out of a phone's keyboard."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

from itmd.folders import fold

NEARLY = 0.8  # how alike a misspelt name is to a folder's


class FolderNames:
    """Each folder's whole name and its last parts."""

    def __init__(self, names: Iterable[str]) -> None:
        paths = [name.split("/") for name in names]
        self._ends = {_plain("/".join(path[start:])) for path in paths for start in range(len(path))}

    def knows(self, typed: str) -> bool:
        return _plain(typed) in self._ends

    def nearly_knows(self, typed: str) -> bool:
        return bool(get_close_matches(_plain(typed), self._ends, 1, NEARLY))


def _plain(name: str) -> str:
    return fold(name).strip().strip("/")

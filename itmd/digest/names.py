"""The folders' names, as they come out of a phone's keyboard."""

from __future__ import annotations

from collections.abc import Iterable
from difflib import get_close_matches

from itmd.folders import fold

NEARLY = 0.8  # how alike a misspelt name is to a folder's
_SMART_PUNCTUATION = str.maketrans("‘’“”„‐–—", '\'\'"""---')


class FolderNames:
    """Each folder's whole name and its last parts."""

    def __init__(self, names: Iterable[str]) -> None:
        paths = [name.split("/") for name in names]
        ends = ["/".join(path[start:]) for path in paths for start in range(len(path))]
        self._exact = set(map(fold, ends))
        self._by_plain_form = {_plain(end): end for end in ends}

    def knows(self, typed: str) -> bool:
        return _plain(typed) in self._by_plain_form

    def nearly_knows(self, typed: str) -> bool:
        return bool(get_close_matches(_plain(typed), self._by_plain_form, 1, NEARLY))

    def respell(self, typed: str) -> str:
        """With the folder's own quotes and dashes, where autocorrect has changed them."""
        return typed if fold(typed) in self._exact else self._by_plain_form.get(_plain(typed), typed)


def _plain(name: str) -> str:
    return fold(name).translate(_SMART_PUNCTUATION).strip().strip("/")

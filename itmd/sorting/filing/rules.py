"""Rules that pin a sender or a list to a folder or to the inbox. They come before the model."""

from __future__ import annotations

from dataclasses import dataclass
from fnmatch import fnmatchcase

from itmd.errors import InputError
from itmd.sorting.account import Account
from itmd.store import answers, folders
from itmd.store.folders import Folder


@dataclass(frozen=True)
class Pin:
    sender: str | None
    list: str | None
    name: str  # of the folder
    folder: Folder | None  # None if there is no such topic, and the mail stays
    id: int | None = None  # if an answer made it, rather than the config

    def covers(self, sender: str, list_id: str) -> bool:
        pattern, value = (self.sender, sender) if self.sender else (self.list or "", list_id)
        if self.id is not None:  # taken from a message, so nothing in it is a wildcard
            return value == pattern
        if self.sender and "@" not in pattern[1:]:
            pattern = f"*@{pattern.lstrip('@')}"
        return bool(value) and fnmatchcase(value, pattern)

    @property
    def subject(self) -> str:
        return f"mail from {self.sender}" if self.sender else f"the list {self.list}"

    def __str__(self) -> str:
        return f"{self.subject} is pinned to {self.name}{'' if self.folder else ', which is not a topic folder'}"


def pins_of(account: Account, tree: str) -> list[Pin]:
    """In the order in which they apply: the config's, then the answers', newest first."""
    every, pins = account.folders.by_id, []
    for rule in account.settings.rules:
        try:
            folder: Folder | None = account.folders.find(rule.folder, tree)
        except InputError:
            folder = None
        if (folder.tree if folder else folders.OWN_TREE) == tree:
            pins.append(Pin(_bare(rule.sender), _bare(rule.list), folder.name if folder else rule.folder, folder))
    inbox = account.folders.inboxes.get(tree)
    for pin in answers.pins(account.store):
        folder = every[pin.folder]
        if folder.tree == tree and (folder.is_topic or folder == inbox):
            pins.append(Pin(pin.sender, pin.list, folder.name, folder, pin.id))
    return pins


def _bare(typed: str | None) -> str | None:
    """People paste a whole header: `Python users <python-list.python.org>`."""
    return typed and typed.rpartition("<")[2].strip("> ").lower()

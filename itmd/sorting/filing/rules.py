"""Rules from the config, and the pins that answers made. Both say where mail goes before the model is asked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from itmd.errors import InputError
from itmd.kinds import Kind
from itmd.sorting.account import Account
from itmd.store import answers
from itmd.store.folders import OWN_TREE, Folder
from itmd.store.messages import Summary


@dataclass(frozen=True)
class Rule:
    name: str  # of the folder
    folder: Folder | None  # None if there is no such topic, and the mail stays
    sender: str | None = None
    list: str | None = None
    kind: Kind | None = None
    headers: frozenset[str] = frozenset()  # the names, in lower case, of those that it tests
    waits: bool = True
    pin: int | None = None  # if an answer made it, rather than the config
    is_group: bool = False  # a pin that was accepted as a whole group

    @property
    def key(self) -> str:
        """What the journal knows it by."""
        return answers.pin_key(self.pin) if self.pin else f"rule {self.subject}"

    @property
    def subject(self) -> str:
        if self.kind:
            return f"{self.kind} mail"
        return f"mail from {self.sender}" if self.sender else f"the list {self.list}"

    def matches(self, message: Summary) -> bool:
        if self.kind:
            return message.kind is self.kind
        pattern, value = (self.sender, message.sender) if self.sender else (self.list or "", message.list_id)
        if self.pin is not None:  # taken from a message, so nothing in it is a wildcard
            return value == pattern
        if self.sender and "@" not in pattern[1:]:
            pattern = f"*@{pattern.lstrip('@')}"
        return bool(value) and fnmatchcase(value, pattern)

    def __str__(self) -> str:
        return f"{self.subject} is pinned to {self.name}{'' if self.folder else ', which is not a topic folder'}"


def rules_of(account: Account, tree: str) -> list[Rule]:
    """In the order in which they apply: the config's, then the pins, then the groups. Newer pins come first."""
    known, rules = account.folders, []
    for written in account.settings.rules:
        try:
            folder: Folder | None = known.find(written.folder, tree)
        except InputError:
            folder = None
        if (folder.tree if folder else OWN_TREE) == tree:
            name = folder.name if folder else written.folder
            rules.append(Rule(name, folder, _bare(written.sender), _bare(written.list)))
    for pin in answers.pins(account.store):
        folder = known.by_id[pin.folder]
        if folder.tree == tree and (folder.is_topic or folder == known.inboxes.get(tree)):
            rules.append(Rule(folder.name, folder, pin.sender, pin.list, pin.kind, pin=pin.id, is_group=pin.is_group))
    return rules


def rule_for(message: Summary, rules: Sequence[Rule]) -> Rule | None:
    """The first that matches, groups aside. Mail that the server has marked is only for a rule that tests the mark."""
    for rule in rules:
        is_allowed = not message.warnings or not rule.headers.isdisjoint(message.warnings)
        if is_allowed and not rule.is_group and rule.matches(message):
            return rule
    return None


def tested_headers(account: Account) -> frozenset[str]:
    """The headers whose values the store must keep for the rules."""
    return frozenset(
        name for tree in account.folders.inboxes for rule in rules_of(account, tree) for name in rule.headers
    )


def _bare(typed: object) -> str | None:
    """People paste a whole header: `Python users <python-list.python.org>`."""
    return typed.rpartition("<")[2].strip("> ").lower() if isinstance(typed, str) else None

"""From a folder's name as the user typed it to the folder that they meant."""

from __future__ import annotations

import difflib
from collections.abc import Iterable

from itmd.errors import InputError
from itmd.folders import INBOX, Role, fold, role_of, tidy_name, with_parents
from itmd.sorting.account import Account
from itmd.store import folders
from itmd.store.folders import OWN_TREE, Folder

MAX_CHOICES = 8


class UnknownFolderError(InputError):
    """No folder, or more than one, goes by that name."""

    def __init__(self, complaint: str, choices: list[str]) -> None:
        super().__init__(complaint)
        self.choices = choices


def find_folder(account: Account, typed: str, tree: str) -> Folder:
    """By its whole name in any letter case, or by its last part if no other has that. INBOX is the tree's inbox."""
    present = folders.present(account.store)
    if exact := _by_whole_name(account, typed, tree):
        return exact
    wanted, topics = _spelling(typed), [folder for folder in present.values() if folder.is_topic]
    by_end = [folder for folder in topics if fold(folder.name).endswith(f"/{wanted}")]
    by_end = [folder for folder in by_end if folder.tree == tree] or by_end
    if len(by_end) == 1:
        return by_end[0]
    if by_end:
        choices = [folder.name for folder in by_end][:MAX_CHOICES]
        raise UnknownFolderError(f"{typed!r} could be {' or '.join(choices)}. Give the whole name.", choices)
    choices = _nearest(wanted, topics)
    hint = f" Did you mean {' or '.join(choices)}?" if choices else ""
    raise UnknownFolderError(f"There is no folder {typed!r}.{hint}", choices)


def find_or_name_folder(account: Account, typed: str, tree: str) -> Folder:
    """The folder of exactly that name. A missing one is noted, and made along with the first move into it."""
    if exact := _by_whole_name(account, typed, tree):
        return exact
    name, present = tidy_name(typed), folders.present(account.store)
    root = folders.inboxes(account.store)[tree].name
    if tree != OWN_TREE and not fold(name).startswith(f"{fold(root)}/"):
        name = f"{root}/{name}"
    name = _under_known_parent(name, present)
    role = account.settings_of(name).role or role_of(name, {f.name: f.role for f in present.values()})
    parent = present.get(name.rpartition("/")[0])
    if role not in (Role.TOPIC, Role.OTHER) or (parent and parent.role is Role.OTHER):
        raise InputError(f"{name} would have the role {role}, and itmd only sorts into topics. Choose another name.")
    roots = folders.inboxes(account.store).values()
    home = next((inbox.tree for inbox in roots if name.startswith(f"{inbox.name}/")), OWN_TREE)
    folders.add(account.store, name, Role.TOPIC, home, account.now(), named=True)
    return folders.present(account.store)[name]


def _spelling(typed: str) -> str:
    return "/".join(" ".join(part.split()) for part in fold(typed).strip().strip("/").split("/"))


def _by_whole_name(account: Account, typed: str, tree: str) -> Folder | None:
    present, inbox = folders.present(account.store), folders.inboxes(account.store).get(tree)
    wanted = _spelling(typed)
    if inbox and wanted in (fold(INBOX), fold(inbox.name)):
        return inbox
    spellings = [f"{fold(inbox.name)}/{wanted}", wanted] if inbox and tree != OWN_TREE else [wanted]
    for spelling in spellings:
        matches = [folder for folder in present.values() if _spelling(folder.name) == spelling]
        matches = [folder for folder in matches if folder.name == typed] or matches
        if len(matches) > 1:
            choices = [folder.name for folder in matches]
            raise UnknownFolderError(f"{typed!r} could be {' or '.join(choices)}. Mind the letter case.", choices)
        if matches and not matches[0].is_topic:
            raise InputError(
                f"{matches[0].name} has the role {matches[0].role}, and itmd only sorts into topics. "
                'Choose another folder, or give this one role = "topic" in the config.'
            )
        if matches:
            return matches[0]
    return None


def _under_known_parent(name: str, known: Iterable[str]) -> str:
    """`lists/rust` belongs in an existing `Lists`, not in a twin of it."""
    levels = with_parents(known)
    spelled = {fold(level): level for level in levels}
    for depth in range(1, name.count("/") + 1):
        parent, *rest = name.rsplit("/", depth)
        if parent not in levels and fold(parent) in spelled:
            return "/".join([spelled[fold(parent)], *rest])
    return name


def _nearest(wanted: str, topics: list[Folder]) -> list[str]:
    spellings = {fold(folder.name).rpartition("/")[2]: folder.name for folder in topics}
    spellings |= {fold(folder.name): folder.name for folder in topics}
    return list(dict.fromkeys(spellings[near] for near in difflib.get_close_matches(wanted[:200], spellings)))

"""Follows a folder that was renamed, which its mail shows. Of any other that is missed, it raises a doubt."""

from __future__ import annotations

import logging

from itmd.folders import INBOX, Role
from itmd.sorting.account import Account
from itmd.sorting.folder_tree import spelling
from itmd.store import answers, doubts, folders, locations
from itmd.store.doubts import About, Answer
from itmd.store.folders import OWN_TREE, Folder
from itmd.text import DAY

log = logging.getLogger(__name__)

RENAME_SECONDS = 7 * DAY  # a sync tool can take several passes to carry a rename over


def follow_renames(account: Account) -> bool:
    """Join each folder that has gone to the new one that its mail is plainly in. Say if there were any."""
    store, every = account.store, account.folders.by_id
    missed = [folder for folder in every.values() if folder.gone and folder.role not in (Role.IGNORE, Role.INBOX)]
    changed, pairs = locations.changed_folders(store) if missed else set(), dict[int, tuple[Folder, Folder]]()
    for old in missed if changed else ():
        made = account.folders.made_after(max(old.created, (old.gone or 0) - RENAME_SECONDS))
        newer = {
            folder.id
            for folder in made
            if folder.role in (Role.TOPIC, old.role) and folder.created < (old.gone or 0) + RENAME_SECONDS
        }
        if not newer or changed.isdisjoint({old.id, *newer}):
            continue
        new, count = _where_most_went(account, old)
        # A folder that was filled mostly from elsewhere has only swallowed the old one.
        if new in newer - pairs.keys() and 2 * count > locations.count_in(store, new):
            pairs[new] = old, every[new]
            log.info("%s: %s is now called %s", account.name, old.name, every[new].name)
    if pairs:
        folders.merge(store, list(pairs.values()))
    return bool(pairs)


def _where_most_went(account: Account, old: Folder) -> tuple[int, int]:
    """The folder that now holds most of this one's mail, and how much. Zeros if none does."""
    members, now_in = folders.whereabouts(account.store, old.id, (old.gone or 0) - RENAME_SECONDS)
    return next(((folder, count) for folder, count in now_in.most_common(1) if 2 * count > members), (0, 0))


def doubt_missed_folders(account: Account) -> None:
    """Keep one doubt for each folder that a rule, pin or setting names, and that is not there."""
    store = account.store
    missed = {spelling(name): (name, folder) for name, folder in _missed(account)}
    with store.write():
        for doubt in doubts.load(store, About.GONE):
            if doubt.answer is not Answer.RENAMED and not missed.pop(spelling(doubt.name), None):
                doubts.remove(store, doubt)
        for name, folder in missed.values():
            old, other = (folder.id, _where_most_went(account, folder)[0] or None) if folder else (None, None)
            doubts.add(store, About.GONE, account.now(), name, old, other)


def _missed(account: Account) -> list[tuple[str, Folder | None]]:
    """Each name that leads nowhere, with the folder that had it. A mere slip in the config is left to `doctor`."""
    known, settings, missed = account.folders, account.settings, []
    gone = {spelling(name): folder for folder in known.gone.values() for name in (*folder.former_names, folder.name)}
    of_rules = [rule.folder for rule in settings.rules if spelling(rule.folder) != spelling(INBOX)]
    for name in (*settings.folders, *of_rules):
        wholes = [name, *(f"{inbox.name}/{name}" for tree, inbox in known.inboxes.items() if tree != OWN_TREE)]
        is_there = known.has_folder if name in of_rules else known.has_level  # settings also reach subfolders
        if not any(map(is_there, wholes)) and not (known.once_called(name) or known.special(name)):
            folder = gone.get(spelling(name))
            if folder or known.namesakes(name) or (account.ignores(name) and folders.unread(account.store)):
                missed.append((name, folder))
    for pinned in {pin.folder for pin in answers.pins(account.store)}:
        folder = known.pinned(pinned)
        if folder.gone and not known.has_folder(folder.name):
            missed.append((folder.name, folder))
    return missed

"""Brings the store's picture of the mailbox up to date. Draws no conclusions: `user_actions` does."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping

from itmd.connectors.base import Changes
from itmd.errors import ConnectorError, RefusedError
from itmd.folders import INBOX, Role
from itmd.sorting.account import Account
from itmd.sorting.sync.arrivals import note_listing, note_missed
from itmd.sorting.sync.fetch import fetch_unknown
from itmd.sorting.sync.renames import doubt_missed_folders, follow_renames
from itmd.sorting.sync.roles import find_copy_folders, keep_unread, roles_and_trees
from itmd.store import doubts, folders, journal, locations, sources
from itmd.store.database import Store
from itmd.store.doubts import About, Answer
from itmd.store.folders import OWN_TREE, Folder

log = logging.getLogger(__name__)

SUSPICIOUS_LOSS = 50  # messages; nobody empties every folder of more than that at once, Trash included


def mirror(account: Account) -> bool:
    """Update the folders and their copies, fetch what is unknown, and say whether anything has changed."""
    store, began = account.store, account.now()
    stated = _stated_folders(account)
    _notice_another_mailbox(account)
    known, roles = account.folders.by_name, _roles(account, stated)
    changes = _ask_for_changes(account, [name for name, (role, _) in roles.items() if role is not Role.IGNORE], known)
    vanished = [folder for name, folder in known.items() if name not in roles and not folder.wanted]
    if changes or vanished:
        _refuse_if_emptied(account, roles, changes)
    _update_folders(account, roles)
    current, unlisted = account.folders.by_name, locations.unlisted(store)
    for name, change in changes.items():
        folder = current[name]
        # What itmd has moved there itself, and has yet to list, is no stranger to it.
        if folder.role in (Role.JUNK, Role.TOPIC) and (missed := change.missed - len(unlisted.get(folder.id, ()))) > 0:
            note_missed(store, missed)
        _apply(store, folder, change)
    _check_unlisted(account)
    fetch_unknown(account)
    note_listing(account, began)
    if follow_renames(account):  # a role in the config may have followed
        _update_folders(account, _roles(account, stated))
    doubt_missed_folders(account)
    with store.write():
        for folder in find_copy_folders(account, stated):
            folders.set_role(store, folder.id, Role.IGNORE, folder.tree)
            _empty(store, folder)
    return any(change.flags or change.gone for change in changes.values())


def _stated_folders(account: Account) -> dict[str, Role | None]:
    """The mailbox's folders, but for a directory that a sync tool keeps though the server no longer has its folder."""
    store, stated = account.store, account.mailbox.folders()
    for doubt in doubts.load(store, About.UNSENT):
        deleted = doubt.answered if doubt.answer is Answer.DELETED else None
        if doubt.name not in stated or (deleted and (account.mailbox.last_synced(doubt.name) or 0) > deleted):
            doubts.remove(store, doubt)  # the directory has gone too, or the server has such a folder again
        elif deleted and not any(move.run == doubt.run for move in journal.open_moves(store)):
            del stated[doubt.name]
    return stated


def _roles(account: Account, stated: Mapping[str, Role | None]) -> dict[str, tuple[Role, str]]:
    roles = roles_and_trees(account, stated, account.folders.by_name)
    unread = [name for name in keep_unread(account, roles) if not stated[name]]
    folders.set_unread(account.store, unread)
    return roles | {name: (Role.IGNORE, roles[name][1]) for name in unread}


def _notice_another_mailbox(account: Account) -> None:
    """If the config now points elsewhere, what is there is backlog, not a flood of new mail."""
    mailbox = account.settings.mailbox_id
    if account.store.fact("mailbox") != mailbox:
        with account.store.write():
            folders.forget_cursors(account.store)
            account.store.set_fact("mailbox", mailbox)


def _ask_for_changes(account: Account, names: list[str], known: Mapping[str, Folder]) -> dict[str, Changes]:
    changes, refused = {}, []
    for done, name in enumerate(names):
        account.progress("Listing folders", done, len(names))
        try:
            change = account.mailbox.changes(name, known[name].cursor if name in known else None)
        except RefusedError as error:
            if name == INBOX:
                raise
            log.warning("%s: %s", account.name, error)
            refused.append(name)
            continue
        if change is not None:
            changes[name] = change
    folders.set_unlisted(account.store, refused)
    return changes


def unsynced_folders(account: Account) -> set[int]:
    """The folders that may hold a message which the last mirror has not seen."""
    present, refused = account.folders.by_name, folders.unlisted(account.store)
    unfetched = [] if account.mailbox.postponed() else locations.unfetched(account.store)  # only old mail is postponed
    return {present[name].id for name in refused if name in present} | {folder for folder, _ in unfetched}


def _refuse_if_emptied(account: Account, stated: Collection[str], changes: Mapping[str, Changes]) -> None:
    if any(change.flags for change in changes.values()):
        return
    held = locations.counts(account.store)
    holders = [folder for folder in account.folders.by_name.values() if held.get(folder.id)]

    def is_emptied(folder: Folder) -> bool:
        change = changes.get(folder.name)
        return folder.name not in stated or bool(change and (change.complete or len(change.gone) >= held[folder.id]))

    emptied = all(map(is_emptied, holders))
    if emptied and sum(held.values()) > SUSPICIOUS_LOSS:
        raise ConnectorError(
            f"The mailbox of {account.name} held {sum(held.values()):,} messages and is now empty. Is it mounted? "
            "itmd has forgotten nothing, and goes on as soon as there is mail in it."
        )


def _update_folders(account: Account, roles: Mapping[str, tuple[Role, str]]) -> None:
    """Make the store's folders those of the mailbox, with these roles and trees."""
    store, now = account.store, account.now()
    with store.write():
        known, gone = account.folders.by_name, account.folders.gone
        for name, (role, tree) in roles.items():
            folder = known.get(name) or gone.get(name)
            if folder is None:
                folders.add(store, name, role, tree, now)
                continue
            if folder.gone is not None:  # missing for a while, as on a disk that was not mounted
                folders.revive(store, folder.id)
            if (folder.role, folder.tree, folder.wanted) != (role, tree, False):
                _change_role(store, folder, role, tree)
        for name, folder in known.items():
            if name not in roles and not folder.wanted:
                folders.set_gone(store, folder.id, now)
                _empty(store, folder)


def _change_role(store: Store, folder: Folder, role: Role, tree: str) -> None:
    folders.set_role(store, folder.id, role, tree)
    if role is Role.INBOX and folder.tree not in (OWN_TREE, tree):
        sources.rename_feed(store, folder.tree, tree)
    if role is Role.SENT:  # for who the user has written to
        locations.fetch_again(store, folder.id)
    elif role is Role.IGNORE:
        _empty(store, folder)
    elif role is Role.TOPIC and tree == OWN_TREE and not folder.wanted:
        locations.interpret_again(store, folder.id)


def _empty(store: Store, folder: Folder) -> None:
    locations.note_gone(store, folder.id, locations.flags_in(store, folder.id))
    folders.set_cursor(store, folder.id, None)


def _apply(store: Store, folder: Folder, change: Changes) -> None:
    known = locations.flags_in(store, folder.id) if change.complete else {}
    gone = known.keys() - change.flags.keys() if change.complete else change.gone
    different = {key: flags for key, flags in change.flags.items() if known.get(key) != flags}
    if gone or different or change.cursor != folder.cursor:
        with store.write():
            locations.note_gone(store, folder.id, gone)
            locations.note(store, folder.id, different, found=folder.cursor is None)
            if change.complete or folder.cursor is not None:  # or what a first listing missed would pass for new
                folders.set_cursor(store, folder.id, change.cursor)


def _check_unlisted(account: Account) -> None:
    """Ask about the copies that itmd moved in and no listing has shown. If they left again, no change would say so."""
    store = account.store
    for folder, keys in locations.unlisted(store).items():
        try:
            flags = account.mailbox.flags(account.folders.by_id[folder].name, keys)
        except RefusedError:
            continue
        with store.write():
            locations.note_gone(store, folder, set(keys) - flags.keys())
            locations.note(store, folder, flags)

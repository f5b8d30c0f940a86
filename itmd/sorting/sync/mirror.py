"""Brings the store's picture of the mailbox up to date. Draws no conclusions: `review` does."""

from __future__ import annotations

import logging
from collections.abc import Mapping

from itmd.connectors.base import Changes
from itmd.errors import ConnectorError, RefusedError
from itmd.folders import INBOX, Role
from itmd.sorting.account import Account
from itmd.sorting.sync.fetch import fetch_unknown
from itmd.sorting.sync.renames import RENAME_WINDOW, follow_renames
from itmd.sorting.sync.roles import roles_and_trees
from itmd.store import folders, locations, sources
from itmd.store.database import Store
from itmd.store.folders import OWN_TREE, Folder

log = logging.getLogger(__name__)

SUSPICIOUS_LOSS = 50  # messages; nobody empties every folder of more than that at once, Trash included


def mirror(account: Account) -> None:
    store = account.store
    stated = account.mailbox.folders()
    _notice_another_mailbox(account)
    known = account.folders.by_name
    kinds = roles_and_trees(account, stated, known)
    changes = _ask_for_changes(account, [name for name, (role, _) in kinds.items() if role is not Role.IGNORE], known)
    if changes or known.keys() - kinds.keys():
        _refuse_if_emptied(account, kinds, changes)
    with store.write():
        _update_folders(store, kinds, known, account.now())
    current = account.folders.by_name
    for name, change in changes.items():
        _apply(store, current[name], change)
    _check_unlisted(account)
    fetch_unknown(account)
    follow_renames(account)


def _notice_another_mailbox(account: Account) -> None:
    """If the config now points elsewhere, what is there is backlog, not a flood of new mail."""
    place = account.settings.mailbox_id
    if account.store.fact("mailbox") != place:
        with account.store.write():
            folders.forget_cursors(account.store)
            account.store.set_fact("mailbox", place)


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
    """Those that may hold a message which the last mirror has not seen."""
    present, refused = account.folders.by_name, folders.unlisted(account.store)
    return {present[name].id for name in refused if name in present} | {
        folder for folder, _ in locations.unfetched(account.store)
    }


def _refuse_if_emptied(account: Account, kinds: Mapping[str, object], changes: Mapping[str, Changes]) -> None:
    if any(change.flags for change in changes.values()):
        return
    held = locations.counts(account.store)
    holders = [folder for folder in account.folders.by_name.values() if held.get(folder.id)]

    def is_emptied(folder: Folder) -> bool:
        change = changes.get(folder.name)
        return folder.name not in kinds or bool(change and (change.complete or len(change.gone) >= held[folder.id]))

    emptied = all(map(is_emptied, holders))
    if emptied and sum(held.values()) > SUSPICIOUS_LOSS:
        raise ConnectorError(
            f"The mailbox of {account.name} held {sum(held.values()):,} messages and is now empty. Is it mounted? "
            "itmd has forgotten nothing, and goes on as soon as there is mail in it."
        )


def _update_folders(
    store: Store, kinds: Mapping[str, tuple[Role, str]], known: Mapping[str, Folder], now: float
) -> None:
    for name, (role, tree) in kinds.items():
        folder = known.get(name)
        if folder is None:
            # One that was missing for a while, as on a disk that was not mounted, comes back as itself.
            folder = folders.revive(store, name, now - RENAME_WINDOW)
        if folder is None:
            folders.add(store, name, role, tree, now)
        elif (folder.role, folder.tree, folder.wanted) != (role, tree, False):
            folders.set_role(store, folder.id, role, tree)
            if role is Role.INBOX and folder.tree not in (OWN_TREE, tree):
                sources.rename_feed(store, folder.tree, tree)
            if role is Role.SENT:  # for who the user has written to
                locations.fetch_again(store, folder.id)
            elif role is Role.IGNORE:
                _empty(store, folder)
            elif role is Role.TOPIC and tree == OWN_TREE and not folder.wanted:
                locations.interpret_again(store, folder.id)
    for name, folder in known.items():
        if name not in kinds and not folder.wanted:
            folders.set_gone(store, folder.id, now)
            _empty(store, folder)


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
    """A copy that itmd moved in, and that left again before any listing showed it, is in no list of changes."""
    store = account.store
    for folder, keys in locations.unlisted(store).items():
        try:
            flags = account.mailbox.flags(account.folders.by_id[folder].name, keys)
        except RefusedError:
            continue
        with store.write():
            locations.note_gone(store, folder, set(keys) - flags.keys())
            locations.note(store, folder, flags)

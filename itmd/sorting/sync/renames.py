"""Recognises a renamed folder, so that its labels and predictions follow."""

from __future__ import annotations

import logging

from itmd.folders import Role
from itmd.sorting.account import Account
from itmd.store import folders, locations
from itmd.store.folders import Folder

log = logging.getLogger(__name__)

RENAME_WINDOW = 7 * 24 * 3600  # a sync tool can take several passes to carry a rename over


def follow_renames(account: Account) -> None:
    store, since = account.store, account.now() - RENAME_WINDOW
    for old in account.folders.by_id.values():
        is_missed = old.gone is not None and old.gone >= since and old.role not in (Role.IGNORE, Role.INBOX)
        if is_missed and (new := _renamed_to(account, old, since)):
            with store.write():
                folders.merge(store, old, new)
            log.info("%s: %s is now called %s", account.name, old.name, new.name)


def _renamed_to(account: Account, old: Folder, since: float) -> Folder | None:
    """A folder that has gone was renamed if most of its messages have turned up in one new folder."""
    store = account.store
    newer = {
        folder.id: folder
        for folder in account.folders.by_name.values()
        if folder.created > old.created and folder.created >= since and folder.role is not Role.INBOX
    }
    if not newer:
        return None
    members, now_in = folders.whereabouts(store, old.id, since)
    # A folder that was filled mostly from elsewhere has only swallowed the old one.
    heirs = (folder for folder, count in now_in.most_common() if folder in newer and 2 * count > members)
    return next((newer[heir] for heir in heirs if 2 * now_in[heir] > locations.count_in(store, heir)), None)

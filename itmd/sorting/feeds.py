"""Copies each new item of a feed, once, into the feed's root folder, and lets old copies expire."""

from __future__ import annotations

import logging
from collections import defaultdict
from contextlib import closing

from itmd.connectors.base import Batch, Flag
from itmd.connectors.opening import open_feed
from itmd.errors import ConfigError, RefusedError
from itmd.message.identity import identity_of
from itmd.sorting.account import Account
from itmd.sorting.health import watched
from itmd.sorting.passes import sync_then_move
from itmd.sorting.sync.roles import is_users_own
from itmd.store import sources
from itmd.text import DAY

log = logging.getLogger(__name__)

MAX_REFUSALS = 20  # in a row, as from a full mailbox


def pull_feed(account: Account, name: str) -> int:
    """Return how many items were delivered. The lock is held only to deliver, so a slow feed holds nobody up."""
    store, settings, delivered = account.store, account.config.feeds[name], 0
    refused: dict[str, RefusedError] = {}
    with watched(account, name), closing(open_feed(name, settings)) as feed:
        is_caught_up = False
        for batch in feed.pull(store.fact(f"cursor:{name}"), lambda key: sources.is_delivered(store, name, key)):
            if batch.items and not is_caught_up:
                _catch_up(account, name)
                is_caught_up = True
            with account.lock():
                delivered += _deliver(account, name, batch, refused)
            account.progress(f"Pulling {name}", delivered, 0)
        if settings.expire_days:
            _expire(account, name, account.now() - settings.expire_days * DAY)
        if refused:
            raise refused.popitem()[1]
    return delivered


def _catch_up(account: Account, name: str) -> None:
    """Find what is there already, after an interrupted delivery, a restored store or a renamed feed."""
    root = account.config.feeds[name].root
    with sync_then_move(account):
        sources.reconcile_deliveries(account.store, name, account.now())
        if is_users_own(account.store, account.folders.by_name.get(root)):
            raise ConfigError(f"{root} holds mail of your own. Give [feeds.{name}] another root.")


def _deliver(account: Account, name: str, batch: Batch, refused: dict[str, RefusedError]) -> int:
    """Append the batch's new items to the feed's root, and return how many.

    A refused item is passed over once a later one is taken. Until then the fault may be the mailbox's.
    """
    store, root, delivered = account.store, account.config.feeds[name].root, 0
    if batch.items:
        account.mailbox.create(root)
    for item in batch.items:
        identity = identity_of(item.raw)
        if sources.is_delivered(store, name, item.key) or sources.is_in_tree(store, name, identity):
            continue
        sources.begin_delivery(store, name, item.key, identity)
        try:
            account.mailbox.append(root, item.raw)
        except RefusedError as error:
            refused[item.key] = error
            if len(refused) >= MAX_REFUSALS:
                raise
            continue
        sources.end_delivery(store, name, item.key, account.now())
        delivered += 1
        while refused:
            key, why = refused.popitem()
            log.warning("%s: passed over %s: %s", name, key, why)
            sources.end_delivery(store, name, key, account.now())
    if not refused:
        store.set_fact(f"cursor:{name}", batch.cursor)
    return delivered


def _expire(account: Account, name: str, moment: float) -> None:
    """Delete the copies from before that moment, but for those that the user has flagged, answered or moved."""
    if not sources.delivered_before(account.store, name, moment):
        return
    with sync_then_move(account):
        every, old = account.folders.by_id, defaultdict(list)
        for folder, key in sources.delivered_before(account.store, name, moment):
            old[every[folder].name].append(key)
        for folder_name, keys in old.items():
            flags = account.mailbox.flags(folder_name, keys)
            account.mailbox.delete(folder_name, [key for key in flags if not flags[key] & Flag.FLAGGED])

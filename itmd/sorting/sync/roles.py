"""The role and the tree of each folder, from the config, the server, the feeds and its name."""

from __future__ import annotations

from collections.abc import Mapping

from itmd.folders import INBOX, Role, role_of, with_parents
from itmd.sorting.account import Account
from itmd.store import locations
from itmd.store.database import Store
from itmd.store.folders import OWN_TREE, Folder


def roles_and_trees(
    account: Account, stated: Mapping[str, Role | None], known: Mapping[str, Folder]
) -> dict[str, tuple[Role, str]]:
    feeds = account.config.feeds_of(account.name)
    roots = {feed.root: name for name, feed in feeds.items() if not is_users_own(account.store, known.get(feed.root))}
    roles = {name: Role.TOPIC for name, folder in known.items() if folder.named}
    # What a feed that has left the config delivered must not turn into topics for the user's own mail.
    orphans = {
        name: folder.tree
        for name, folder in known.items()
        if folder.tree != OWN_TREE and _feed_of(name, roots) is None and not account.settings_of(name).role
    }
    roles |= dict.fromkeys(orphans, Role.OTHER)
    roles |= {name: role for name, role in stated.items() if role}
    levels = with_parents(stated)
    roles |= {name: role for name in levels if (role := account.settings_of(name).role)}
    roles |= dict.fromkeys([INBOX, *roots], Role.INBOX)
    return {name: (role_of(name, roles), _feed_of(name, roots) or orphans.get(name, OWN_TREE)) for name in stated}


def _feed_of(name: str, roots: Mapping[str, str]) -> str | None:
    return next((feed for root, feed in roots.items() if f"{name}/".startswith(f"{root}/")), None)


def is_users_own(store: Store, folder: Folder | None) -> bool:
    """A feed can't take over a folder that the user files their mail in."""
    return bool(folder and folder.is_topic and folder.tree == OWN_TREE and locations.count_in(store, folder.id))

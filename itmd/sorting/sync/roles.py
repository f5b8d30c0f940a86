"""The role and the tree of each folder, from the config, the server, the feeds, its name and what it holds."""

from __future__ import annotations

import logging
from collections.abc import Mapping

from itmd.folders import INBOX, Role, loose_spelling, role_of, roles_of, with_parents
from itmd.sorting.account import Account
from itmd.sorting.doubts import deleted_names
from itmd.sorting.folder_tree import spelling
from itmd.store import locations, overlap
from itmd.store.database import Store
from itmd.store.folders import OWN_TREE, Folder
from itmd.text import DAY

log = logging.getLogger(__name__)

NEARLY_ALL = 0.8  # of the other mail
MIN_COPIED = 10  # messages; fewer can be in one folder by chance
MANY_FOLDERS = 5


def roles_and_trees(
    account: Account, stated: Mapping[str, Role | None], known: Mapping[str, Folder]
) -> dict[str, tuple[Role, str]]:
    """The role and tree of each folder that the mailbox has `stated`. If none is `known`, the store isn't opened."""
    roots = {
        feed.root: name
        for name, feed in account.config.feeds_of(account.name).items()
        if feed.root not in known or not is_users_own(account.store, known[feed.root])
    }
    configured = {name: role for name in with_parents(stated) if (role := account.settings_of(name).role)}
    # What a feed that has left the config delivered must not turn into topics for the user's own mail.
    orphans = {
        name: folder.tree
        for name, folder in known.items()
        if folder.tree != OWN_TREE and _feed_of(name, roots) is None and name not in configured
    }
    remembered = {name: Role.TOPIC for name, folder in known.items() if folder.named}
    remembered |= dict.fromkeys(orphans, Role.OTHER)
    given = remembered | {name: role for name, role in stated.items() if role} | configured
    given |= dict.fromkeys([INBOX, *roots], Role.INBOX)

    # Below Trash or Junk, only a setting for that very place counts, and none that has followed the folder there.
    # But what is ignored stays unread.
    meant = {spelling(name) for name in (*account.settings.folders, *roots)}
    for name in sorted(given):
        is_thrown_away = "/" in name and role_of(name.rpartition("/")[0], given) in (Role.TRASH, Role.JUNK)
        if is_thrown_away and given[name] is not Role.IGNORE and spelling(name) not in meant:
            del given[name]

    roles = roles_of(stated, given)
    copy_folders = overlap.copy_folders(account.store) if known else ()
    roles |= {name: Role.IGNORE for name in known if known[name].id in copy_folders and name not in given}
    return {name: (roles[name], _feed_of(name, roots) or orphans.get(name, OWN_TREE)) for name in stated}


def keep_unread(account: Account, roles: Mapping[str, tuple[Role, str]]) -> list[str]:
    """The folders not to read, though `roles` allow it, since the config ignores one that is not there.

    Those are the folders that came as an ignored one went, that were ignored until now, or that are spelled like it.
    """
    known, settled = account.folders, set(map(spelling, with_parents(roles))) | deleted_names(account)
    missed = {
        loose_spelling(name)
        for name in account.settings.folders
        if account.ignores(name) and spelling(name) not in settled
        if not ((renamed := known.once_called(name)) and renamed.name in roles)
    }
    lately = account.now() - DAY
    lost = [each for each in known.by_id.values() if each.role is Role.IGNORE and each.name not in roles]
    made = min((each.created for each in lost if each.gone is None or each.gone > lately), default=None)

    def may_be_missed(name: str) -> bool:
        folder = known.by_name.get(name)
        is_new = made is not None and (folder is None or (folder.created > max(made, lately) and not folder.named))
        is_suspect = is_new or (folder is not None and folder.role is Role.IGNORE)
        return is_suspect or not missed.isdisjoint(with_parents([loose_spelling(name)]))

    read = (name for name, (role, _) in roles.items() if missed and role not in (Role.IGNORE, Role.INBOX))
    return [name for name in read if may_be_missed(name) and not account.settings_of(name).role]


def find_copy_folders(account: Account, stated: Mapping[str, Role | None]) -> list[Folder]:
    """Return the folders that have turned out to copy nearly all other mail, as Gmail's All Mail does.

    From now on their role is `IGNORE`: as a topic such a folder would win every guess, and as an archive it would
    make all new mail look filed already. Call it before the latest changes are interpreted.
    """
    store = account.store
    if not overlap.may_have_grown(store):
        return []
    own = [folder for folder in account.folders.by_name.values() if folder.tree == OWN_TREE]
    sorted_mail = {folder.id for folder in own if folder.role in (Role.INBOX, Role.TOPIC)}
    suspects = {
        folder.id: folder
        for folder in own
        if folder.role in (Role.TOPIC, Role.ARCHIVE, Role.OTHER)
        and not (folder.named or stated.get(folder.name) or account.settings_of(folder.name).role)
    }
    inbox = account.folders.inboxes[OWN_TREE].id
    samples = list(overlap.samples(store, sorted_mail))
    in_use = sorted_mail & {folder for sample in samples for holders in sample for folder in holders}
    found = {
        suspect
        for sample in samples
        for suspect in suspects.keys() & {folder for holders in sample if len(holders) > 1 for folder in holders}
        if _copies_nearly_all(suspect, sample, in_use - {suspect}, inbox)
    }
    overlap.add_copy_folders(store, found)
    for folder in found:
        log.warning(
            '%s: %s holds copies of nearly all other mail, so it is ignored. If it is a topic, give it role = "topic".',
            account.name,
            suspects[folder].name,
        )
    return [suspects[folder] for folder in sorted(found)]


def _copies_nearly_all(suspect: int, sample: list[set[int]], others: set[int], inbox: int) -> bool:
    """Whether the suspect holds nearly all mail of the `others`. `sample` has the folders of each message."""
    other_mail = [holders for holders in sample if not holders.isdisjoint(others)]
    copied = [holders for holders in other_mail if suspect in holders]
    if len(copied) < max(MIN_COPIED, NEARLY_ALL * len(other_mail)):
        return False
    # Neither a busy label on mail that also stays in the inbox, nor a big folder that is being copied to a new name.
    copied_from = others & set().union(*copied)
    is_widespread = len(copied_from) >= MANY_FOLDERS or 2 * len(copied_from) > len(others)
    return is_widespread and (len(copied_from) > 1 or inbox in copied_from)


def _feed_of(name: str, roots: Mapping[str, str]) -> str | None:
    return next((feed for root, feed in roots.items() if f"{name}/".startswith(f"{root}/")), None)


def is_users_own(store: Store, folder: Folder | None) -> bool:
    """Whether the user files their own mail in the folder, so that no feed may take it over."""
    return bool(folder and folder.is_topic and folder.tree == OWN_TREE and locations.count_in(store, folder.id))

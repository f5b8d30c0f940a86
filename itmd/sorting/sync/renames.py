"""Recognises renamed folders, so that their labels, predictions, settings and rules follow.

A mailbox only shows that one name has gone and another has come. A folder with mail is recognised by that mail. An
empty or an ignored one can only be recognised by its name, or by being the only one that went while one came.
"""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial

from itmd.errors import RefusedError
from itmd.folders import Role, plain_spelling, with_parents
from itmd.sorting.account import Account
from itmd.store import folders, locations
from itmd.store.folders import Folder
from itmd.text import DAY

log = logging.getLogger(__name__)

RENAME_WINDOW = 7 * DAY  # a sync tool can take several passes to carry a rename over

Likeness = Callable[[str], object]  # equal for a folder's old and new name


def recently_gone(account: Account) -> dict[str, Folder]:
    """The folders that may yet come back, under their own name or another."""
    since, every = account.now() - RENAME_WINDOW, account.folders.by_id.values()
    gone = [folder for folder in every if folder.gone is not None and folder.gone >= since]
    return {folder.name: folder for folder in sorted(gone, key=lambda folder: folder.gone or 0)}


def follow_before_reading(account: Account, stated: Mapping[str, Role | None]) -> set[str]:
    """Follow the folders that are only spelled anew, and the ignored ones. Return the new names of the latter."""
    store, present = account.store, account.folders.by_name
    if not (new := stated.keys() - present.keys()):
        return set()
    gone = recently_gone(account)
    new -= gone.keys()
    missing = {name: folder for name, folder in present.items() if name not in stated and not folder.wanted}
    respelled = _pair_up(missing, new, [plain_spelling])
    new -= set(respelled.values())
    moved = {name: folder for name, folder in (gone | missing).items() if name not in respelled and name not in stated}
    ignored = {name for name, folder in moved.items() if folder.role is Role.IGNORE and _is_set_aside(account, name)}
    alike = _pair_up(moved, new, _last_levels(new)) if ignored else {}
    unexplained = [folder for name, folder in missing.items() if name in moved and name not in alike]
    suspects = [name for name in new - set(alike.values()) if not stated[name]]
    doubtful = _possible_new_names(account, unexplained, ignored, suspects)
    with store.write():
        for old, name in respelled.items():
            folders.rename(store, missing[old], name)
        for old in ignored & alike.keys():
            folders.rename(store, moved[old], alike[old])
            log.info("%s: %s is now called %s", account.name, old, alike[old])
        for name, folder in doubtful.items():
            added = folders.add(store, name, Role.IGNORE, folder.tree, account.now())
            folders.set_former_names(store, added, [*folder.former_names, folder.name])
            log.warning(
                "%s: the ignored folder %s has gone, and %s may be its new name. That is ignored too, until the config "
                "no longer names the old one.",
                account.name,
                folder.name,
                name,
            )
    return {alike[old] for old in ignored & alike.keys()} | doubtful.keys()


def follow_renames(account: Account, vanished_empty: Sequence[Folder], appeared: Collection[str]) -> bool:
    """Join folders that have gone to those that they have become, once their mail is fetched. Say if any were.

    `vanished_empty` and `appeared` are the empty folders that went in this pass, and the names that came.
    """
    pairs = _renamed_with_mail(account)
    pairs += _renamed_empty(account, vanished_empty, appeared, {folder.id for pair in pairs for folder in pair})
    if pairs:
        folders.merge(account.store, pairs)
    for old, new in pairs:
        log.info("%s: %s is now called %s", account.name, old.name, new.name)
    return bool(pairs)


def _renamed_with_mail(account: Account) -> list[tuple[Folder, Folder]]:
    """A folder that has gone was renamed if most of its messages make up most of one new folder."""
    store, since, every = account.store, account.now() - RENAME_WINDOW, account.folders.by_id
    missed = [
        folder
        for folder in every.values()
        if folder.gone is not None and folder.gone >= since and folder.role not in (Role.IGNORE, Role.INBOX)
    ]
    oldest = min((folder.created for folder in missed), default=float("inf"))
    newer = {
        folder.id
        for folder in account.folders.by_name.values()
        if folder.created > oldest and folder.created >= since and folder.role is not Role.INBOX
    }
    pairs = []
    for old in missed:
        if not newer:
            break
        members, now_in = folders.whereabouts(store, old.id, since)
        for heir, count in now_in.most_common():
            is_heir = heir in newer and every[heir].created > old.created and 2 * count > members
            # A folder that was filled mostly from elsewhere has only swallowed the old one.
            if is_heir and 2 * count > locations.count_in(store, heir):
                pairs.append((old, every[heir]))
                newer.remove(heir)
                break
    return pairs


def _renamed_empty(
    account: Account, vanished: Sequence[Folder], appeared: Collection[str], paired: Collection[int]
) -> list[tuple[Folder, Folder]]:
    present = account.folders.by_name
    old = {folder.name: folder for folder in vanished if folder.id not in paired and folder.role is not Role.INBOX}
    new = {name for name in appeared if old and present[name].id not in paired and present[name].role is not Role.INBOX}
    names = _pair_up(old, new, _last_levels(new))
    # With no part of the name to go by, it must still be empty, and no Trash or Drafts that a client has just made.
    topics = [name for name in old.keys() - names.keys() if old[name].is_topic or account.settings_of(name).role]
    empty = [
        name
        for name in new - set(names.values())
        if present[name].is_topic and not locations.count_in(account.store, present[name].id)
    ]
    names |= _pair_up(topics, empty, [_parent, lambda _: None])
    return [(old[before], present[now]) for before, now in names.items()]


def _possible_new_names(
    account: Account, missing: Sequence[Folder], ignored: Collection[str], suspects: Sequence[str]
) -> dict[str, Folder]:
    """The new names that may be a missing ignored folder's, each with that folder. No message is read to find out."""
    hidden = [folder for folder in missing if folder.name in ignored]
    if not hidden:
        return {}
    keys = {key for folder in missing for key in locations.flags_in(account.store, folder.id)}
    suspects = [name for name in suspects if not (keys and _lists_any(account, name, keys))]
    siblings = {_parent(folder.name): folder for folder in hidden}
    found = {name: siblings[_parent(name)] for name in suspects if _parent(name) in siblings}
    parents = set(map(_parent, found))
    elsewhere = next((folder for folder in hidden if _parent(folder.name) not in parents), None)
    return dict.fromkeys(suspects, elsewhere) | found if elsewhere else found


def _lists_any(account: Account, name: str, keys: set[str]) -> bool:
    """Whether that folder has any of these keys. Most mailboxes keep the keys of a renamed folder's mail."""
    try:
        listing = account.mailbox.changes(name, None)
    except RefusedError:
        return False
    return listing is not None and not keys.isdisjoint(listing.flags)


def _is_set_aside(account: Account, name: str) -> bool:
    """Whether the config ignores the folder, or a parent of it."""
    return any(account.settings_of(level).role is Role.IGNORE for level in with_parents([name]))


def _pair_up(old: Iterable[str], new: Iterable[str], likenesses: Iterable[Likeness]) -> dict[str, str]:
    """The new name of each old one that is like it and like no other, by each likeness in turn."""
    unpaired, pairs = (set(old), set(new)), {}
    for likeness in likenesses:
        groups: dict[object, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, names in enumerate(unpaired):
            for name in names:
                groups[likeness(name)][side].append(name)
        for before, now in groups.values():
            if len(before) == len(now) == 1:
                pairs[before[0]] = now[0]
                unpaired[0].remove(before[0])
                unpaired[1].remove(now[0])
    return pairs


def _last_levels(names: Iterable[str]) -> list[Likeness]:
    """A folder that is moved, or whose parent is renamed, keeps the end of its name. The longest end goes first."""

    def last(count: int, name: str) -> object:
        return tuple(name.split("/")[-count:])

    return [partial(last, count) for count in range(max((name.count("/") + 1 for name in names), default=0), 0, -1)]


def _parent(name: str) -> str:
    return name.rpartition("/")[0]

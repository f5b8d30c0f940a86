"""Tells new mail from mail that only turns up now, by its time of arrival.

Mail that reached the account before itmd last looked at the inbox, and was not there then, has been elsewhere: in
Junk, or in a folder that itmd does not read. The user has brought it to the inbox, so it is not new. But mail that
comes through a sync tool or a gateway can be late as well, and is new.
"""

from __future__ import annotations

import logging
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from itmd.connectors.base import Fetched, Flag
from itmd.folders import Role
from itmd.sorting.account import Account
from itmd.store import folders, locations
from itmd.store.database import Store
from itmd.store.folders import OWN_TREE
from itmd.text import counted

log = logging.getLogger(__name__)

ROUNDING_SECONDS = 2  # servers and file systems round the time of arrival
LOCAL_SLACK_SECONDS = 0.2  # from writing a file to its showing in the inbox
SERVER_SLACK_SECONDS = 120  # a server takes its time to scan mail, and has a clock of its own
LATENESS_SAMPLES = 5

_LISTED = "inbox listed"  # facts: when the inbox was last listed,
_LATENESS = "lateness"  # how long before a listing the latest new mail had arrived,
_DOUBTED = "new only after"  # and up to when a lost or newer store may have dealt with mail


class Arrival(NamedTuple):
    """A copy that has just been fetched."""

    folder: int
    key: str
    time: float
    date: float | None  # by the sender's clock
    is_fresh: bool  # the mailbox knows that no mail client has moved it
    was_filed: bool  # the mailbox knows that some itmd has moved it

    @classmethod
    def of(cls, folder: int, fetched: Fetched, date: float | None) -> Arrival:
        return cls(folder, fetched.key, fetched.arrival, date, fetched.is_fresh, fetched.was_filed)


def mark_old(account: Account, fetched: Sequence[Arrival], unknown: Sequence[Arrival]) -> None:
    """Mark the copies that are not new as found. `unknown` are those of them whose message the store lacked."""
    store, now = account.store, account.now()
    began = (folders.first_sync(store) or now) - ROUNDING_SECONDS
    old = [arrival for arrival in fetched if arrival.time < began <= now]
    inbox, doubted = account.folders.inboxes[OWN_TREE].id, store.fact(_DOUBTED) or 0
    if newcomers := [arrival for arrival in unknown if arrival.folder == inbox]:
        old += [arrival for arrival in newcomers if arrival.was_filed or arrival.time <= doubted]
        if rescued := _rescued(account, newcomers):
            log.info(
                "%s: left in the inbox, since it came earlier and lay elsewhere: %s",
                account.name,
                counted(len(rescued), "message"),
            )
            old += rescued
    locations.mark_found(store, [(arrival.folder, arrival.key) for arrival in old])


def note_listing(account: Account, moment: float) -> None:
    """The inbox was listed just after that moment. That counts once all that it showed has been fetched."""
    if not locations.has_unfetched(account.store, account.folders.inboxes[OWN_TREE].id):
        account.store.set_fact(_LISTED, moment)


def doubt_mail_until(store: Store, moment: float) -> None:
    """Mail that arrived by then is not new, though the store does not know it."""
    store.set_fact(_DOUBTED, moment)


def _rescued(account: Account, newcomers: Sequence[Arrival]) -> list[Arrival]:
    store, listed = account.store, account.store.fact(_LISTED)
    if listed is None or listed > account.now():
        return []
    lateness = [0 if each.is_fresh else max(0, listed - max(each.time, each.date or 0)) for each in newcomers]
    # If most mail seems late, a clock is wrong, or mail comes by way of another server. Only later mail is rescued.
    earlier = store.fact(_LATENESS) or [0] * LATENESS_SAMPLES
    store.set_fact(_LATENESS, [*earlier[1:], min(lateness)])
    usual = 2 * median(earlier)
    late = {each: seconds for each, seconds in zip(newcomers, lateness, strict=True) if seconds > usual + _slack(each)}
    if account.mailbox.is_local or not late:
        return list(late)
    # A gateway such as Proton's Bridge delivers a night's mail at once, each with its true time. So unread mail counts
    # only where it can have lain unseen: mail that lay in Junk is known already.
    flags = locations.flags_in(store, newcomers[0].folder)
    can_hide = folders.unlisted(store) or any(each.role is Role.IGNORE for each in account.settings.folders.values())
    return [
        arrival
        for arrival, seconds in late.items()
        if flags.get(arrival.key, 0) & Flag.SEEN or (can_hide and seconds > usual + SERVER_SLACK_SECONDS)
    ]


def _slack(arrival: Arrival) -> float:
    """How far off its arrival time may be. Servers give whole seconds, and so does Dovecot in a Maildir."""
    return LOCAL_SLACK_SECONDS if arrival.time % 1 else ROUNDING_SECONDS

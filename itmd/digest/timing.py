"""When the next digest is due."""

from __future__ import annotations

from itmd.config.schedule import parse_schedule, zone_of
from itmd.sorting.account import Account
from itmd.store import digests, folders
from itmd.text import DAY

VALID_DAYS = 30  # for which a digest can be answered
PATIENCE = 3  # digests in a row may go unanswered before they come less often
LONGEST_PAUSE_DAYS = 7
_PASSED_OVER = "digest passed over"


def next_due(account: Account) -> float | None:
    """When the next digest is due, or None if never. One digest makes up for all the times that were slept through."""
    store, settings, now = account.store, account.config.digest, account.now()
    schedule, first_sync = parse_schedule(settings.schedule), folders.first_sync(store)
    if schedule is None or first_sync is None:
        return None
    # What lies far ahead was noted by a wrong clock, and would silence the digest until then.
    moments = (first_sync, digests.last_created(store), store.fact(_PASSED_OVER))
    first_sync, sent, passed_over = (moment if moment and moment < now + DAY else 0 for moment in moments)
    due = schedule.next_after(max(first_sync, passed_over, sent + _pause(account)), zone_of(settings.timezone))
    return due if sent else max(due, first_sync + DAY)


def pass_over(account: Account) -> None:
    """There was nothing to say, so wait for the next time on the schedule."""
    account.store.set_fact(_PASSED_OVER, account.now())


def _pause(account: Account) -> float:
    heard = digests.last_heard(account.store)
    unanswered = sum(
        bool(digest.asked or digest.doubts) and digest.created > heard for digest in digests.sent(account.store)
    )
    if unanswered < PATIENCE:
        return 0
    days: int = min(2 ** (unanswered - PATIENCE + 1), LONGEST_PAUSE_DAYS)
    return (days - 0.5) * DAY  # so that the usual time on that day is not missed by a minute

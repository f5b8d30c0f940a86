"""Tells a mailbox that was restored from a backup, or migrated, from a user who puts mail back."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Collection
from itertools import groupby

from itmd.sorting.account import Account
from itmd.store import journal

log = logging.getLogger(__name__)

MIN_RETURNED = 9  # someone may well put back the last few by hand, and so few corrections don't pause the filing
NEARLY_ALL = 0.9


def is_restore(account: Account, returned: Collection[int]) -> bool:
    """Whether these messages, just back in the inbox, are nearly all filings since some moment, from every folder."""
    if len(returned) < MIN_RETURNED:
        return False
    filed, back = Counter[int](), Counter[int]()
    for _, filings in groupby(journal.filings(account.store), key=lambda filing: filing.moment):
        for filing in filings:
            # One that was deleted, or put back earlier, can't return.
            if filing.message in returned or filing.is_still_filed:
                filed[filing.folder] += 1
                back[filing.folder] += filing.message in returned
        if NEARLY_ALL * filed.total() > len(returned):
            break
        is_from_every_folder = len(filed) > 1 and all(2 * back[folder] >= filed[folder] for folder in filed)
        if is_from_every_folder and back.total() >= max(MIN_RETURNED, NEARLY_ALL * filed.total()):
            log.warning(
                "%s: %d messages are back in the inbox at once, as after a restore of the mailbox. "
                "itmd learns nothing from that, and leaves them there.",
                account.name,
                len(returned),
            )
            return True
    return False

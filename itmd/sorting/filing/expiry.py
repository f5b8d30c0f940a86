"""Sends a folder's old mail to Trash, if the user has set `trash_after_days` for it."""

from __future__ import annotations

from itmd.folders import Role
from itmd.sorting.account import Account
from itmd.store import journal, locations
from itmd.store.folders import Folder
from itmd.store.journal import RunKind
from itmd.text import DAY, counted


def overdue_mail(account: Account, folder: Folder, days: int) -> list[int]:
    """The folder's mail that arrived longer ago, but for what is flagged or has come back from Trash."""
    return locations.arrived_before(account.store, folder.id, account.now() - days * DAY)


def expire(account: Account) -> list[str]:
    """Request the moves, as one run. Return what stands in their way."""
    store, trash, run, problems = account.store, account.folders.special(Role.TRASH), None, []
    for folder in account.folders.by_name.values():
        if not (days := account.trash_after_days(folder)) or not (mail := overdue_mail(account, folder, days)):
            continue
        if trash is None:
            problems.append(f"{folder.name} has trash_after_days, but there is no Trash. Make one in your mail client.")
            continue
        with store.write():
            run = run or journal.start_run(store, RunKind.EXPIRY, account.now())
            reason = f"{folder.name} keeps mail for {counted(days, 'day')}, as you have set"
            journal.request_all(store, run, mail, folder.id, trash.id, reason, None)
    return problems

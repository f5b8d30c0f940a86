"""The work that is done for an account or a feed, whether by the daemon or by `run --once`."""

from __future__ import annotations

import logging
from functools import partial

from itmd.digest.replies.collect import read_replies
from itmd.digest.sending import send_what_is_due, tell_of_failure
from itmd.errors import ConnectorError, describe
from itmd.sorting.account import Account
from itmd.sorting.feeds import pull_feed
from itmd.sorting.filing.new_mail import Trainer, train_here
from itmd.sorting.passes import Report, Task, run_pass
from itmd.text import counted

log = logging.getLogger(__name__)


def sort_account(account: Account, dry_run: bool = False, trainer: Trainer = train_here) -> Report:
    troubles: list[str] = []
    try:
        report = run_pass(account, dry_run, trainer, [partial(_aside, read_replies, troubles)])
    except ConnectorError:
        if not dry_run:
            _aside(tell_of_failure, troubles, account)
        raise
    if not dry_run:
        _aside(send_what_is_due, troubles, account)
    report.refusals += troubles
    _log_moves(account, report)
    return report


def _aside(step: Task, troubles: list[str], account: Account) -> bool | None:
    """Do a step of the digest, and add any failure to `troubles`, so that the sorting goes on."""
    try:
        return step(account)
    except Exception as error:
        log.debug("where it happened", exc_info=True)
        troubles.append(f"digest: {describe(error)}")
        return False


def pull(account: Account, feed: str) -> int:
    if delivered := pull_feed(account, feed):
        log.info("%s: delivered %s to %s", feed, counted(delivered, "item"), account.config.feeds[feed].root)
    return delivered


def _log_moves(account: Account, report: Report) -> None:
    """Log the moves by id and without subjects, since a log is often less private than the mail."""
    every = account.folders.by_id if report.moved else {}
    for move in report.moved:
        log.info("%s: moved message %d to %s", account.name, move.message, every[move.target].name)
    for refusal in dict.fromkeys(report.refusals):
        log.error("%s: %s", account.name, refusal)

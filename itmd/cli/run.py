from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import click

from itmd.cli.invocation import Invocation, with_account
from itmd.cli.output import is_interactive, log_activity, say, warn
from itmd.cli.reports import headline
from itmd.errors import describe
from itmd.text import counted

if TYPE_CHECKING:
    from itmd.sorting.account import Account
    from itmd.sorting.passes import Report


@click.command()
@click.option("--once", is_flag=True, help="Make one pass and end, for cron or a sync hook.")
@click.option("--dry-run", is_flag=True, help="Show what would be filed, and change nothing in the mailbox.")
@with_account
def run(invocation: Invocation, once: bool, dry_run: bool) -> None:
    """Watch for new mail, and file what itmd is sure of."""
    names = invocation.account_names()
    if not once:
        from itmd.daemon.reloading import Assignment
        from itmd.daemon.running import run_daemon

        log_activity()
        assignment = Assignment(invocation.config_path, invocation.config, invocation.account_name)
        run_daemon(assignment, dry_run, partial(_say_plans, set()) if dry_run else lambda *_: None)
    elif not all([_run_once(invocation, name, dry_run) for name in names]):  # noqa: C419 (one failure stops no other)
        raise click.exceptions.Exit(1)


def _run_once(invocation: Invocation, name: str, dry_run: bool) -> bool:
    from itmd.daemon import jobs

    def sort(account: Account) -> bool:
        report = jobs.sort_account(account, dry_run)
        if dry_run:
            _say_plans(set(), account, report)
        _sum_up(account, report, dry_run)
        return not report.refusals

    def pull(feed: str, account: Account) -> bool:
        jobs.pull(account, feed)
        return True

    def attempt(source: str, job: Callable[[Account], bool]) -> bool:
        try:
            with invocation.account(name) as account:
                return job(account)
        except Exception as error:
            jobs.log.debug("where it happened", exc_info=True)
            warn(f"{source}: {describe(error)}")
            return False

    pulled = [attempt(feed, partial(pull, feed)) for feed in ([] if dry_run else invocation.config.feeds_of(name))]
    return attempt(name, sort) and all(pulled)


def _say_plans(said: set[tuple[str, int]], account: Account, report: Report) -> None:
    for decision in report.decisions:
        if (account.name, decision.message.id) not in said:
            said.add((account.name, decision.message.id))
            fate = f"would go to {decision.target.name}" if decision.target else "would stay"
            say(f"{decision.message.id:>6}  {headline(decision.message)}  {fate} ({decision.reason})")


def _sum_up(account: Account, report: Report, dry_run: bool) -> None:
    """Say what the pass did. Under cron, say nothing if nothing happened."""
    going = sum(decision.target is not None for decision in report.decisions)
    if dry_run:
        say(f"{account.name}: would file {going:,} of {counted(len(report.decisions), 'new message')}.")
    elif report.moved or is_interactive():
        new = counted(len(report.decisions), "new message")
        say(f"{account.name}: {new}, {len(report.moved):,} moved. `itmd log` shows the moves.")
    if (postponed := account.mailbox.postponed()) and (dry_run or report.moved or is_interactive()):
        say(f"{account.name}: {postponed}")

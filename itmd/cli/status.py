from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from itmd.cli.invocation import Invocation, json_option, with_account
from itmd.cli.output import emit, say
from itmd.text import counted, local_time

if TYPE_CHECKING:
    from itmd.sorting.reports.status import AccountStatus


@click.command()
@json_option
@with_account
def status(invocation: Invocation, as_json: bool) -> None:
    """Show what itmd knows, and why it is or isn't filing."""
    from itmd.sorting.reports.status import daemon_is_running, status_of

    is_running = daemon_is_running(invocation.config)
    if not as_json:
        say("itmd is running." if is_running else "itmd is not running. `itmd run` starts it.")
    for name in invocation.account_names():
        with invocation.account(name) as account:
            found = status_of(account)
        if as_json:
            trees = [asdict(tree) | {"inbox": tree.inbox.name} for tree in found.trees]
            emit(asdict(found) | {"trees": trees, "running": is_running})
        else:
            _say_status(found)


def _say_status(found: AccountStatus) -> None:
    say()
    say(found.account, bold=True)
    for source in found.sources:
        if source.failing_since:
            say(f"  {source.name} has been failing since {local_time(source.failing_since)}: {source.error}")
        elif source.last_ok:
            say(f"  {source.name} was last synced at {local_time(source.last_ok)}.")
        else:
            say(f"  {source.name} has not been synced yet. Run `itmd run --once`.")
    for tree in found.trees:
        learned = f"{counted(tree.topics, 'folder')} learned from {counted(tree.labels, 'message')}"
        say(f"  {tree.inbox.name} holds {counted(tree.in_inbox, 'message')}. {learned}.")
        if tree.waiting:
            say(f"    Waiting until read, or until filing is due: {counted(tree.waiting, 'message')}.")
        if tree.outlook:
            say(f"    {tree.outlook}")
    say(f"  Filed in the last week: {found.filed_this_week:,}. Answers so far: {found.answers:,}.")
    if found.open_moves:
        say(f"  Waiting for the next pass: {counted(found.open_moves, 'move')}.")
    if found.unreadable:
        say(f"  Not read yet, unreadable or past a limit, and so left alone: {counted(found.unreadable, 'message')}.")
    if found.unlisted_folders:
        say(f"  These folders could not be read, so check their permissions: {', '.join(found.unlisted_folders)}.")

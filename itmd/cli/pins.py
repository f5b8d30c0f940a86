from __future__ import annotations

import click

from itmd.cli.invocation import MESSAGE_ID, Invocation, with_account
from itmd.cli.output import say
from itmd.errors import InputError


@click.command()
@click.option("--remove", type=MESSAGE_ID, metavar="NUMBER", help="Remove a pin that an answer made.")
@with_account
def pins(invocation: Invocation, remove: int | None) -> None:
    """List the senders and lists that are pinned to a folder."""
    from itmd.sorting.filing.rules import rules_of
    from itmd.store import answers

    with invocation.account() as account:
        if remove and not answers.remove_pin(account.store, remove):
            raise InputError(f"There is no pin {remove}. `itmd pins` lists them.")
        found = [pin for tree in account.folders.inboxes for pin in rules_of(account, tree)]
    for pin in found:
        say(f"{pin.pin or 'config':>6}  {pin}")
    if not found:
        say("Nothing is pinned. `itmd label --cover sender ID FOLDER` pins a sender.")

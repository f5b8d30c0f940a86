from __future__ import annotations

import click

from itmd.cli.invocation import Invocation, json_option, with_account
from itmd.cli.output import emit, say
from itmd.cli.reports import RELOAD, say_moved
from itmd.errors import InputError
from itmd.text import counted


@click.command()
@click.option(
    "--remove", metavar="NUMBER", help="Remove a pin or a group, or with a number like r2 a rule of the config."
)
@click.option("--undo", "take_back", is_flag=True, help="With --remove: also take back the moves that it made.")
@json_option
@with_account
def pins(invocation: Invocation, remove: str | None, take_back: bool, as_json: bool) -> None:
    """List the rules, pins and groups, or remove one."""
    from itmd.sorting.filing.rule_upkeep import listed_rules

    if take_back and remove is None:
        raise click.UsageError("--undo goes with --remove NUMBER.")
    if remove is not None:
        _remove(invocation, remove, take_back)
        return
    with invocation.account() as account:
        found = listed_rules(account)
    for each in found:
        if as_json:
            what = {"mail": each.rule.subject, "folder": each.rule.name, "moves": each.moves, "key": each.rule.key}
            emit({"number": each.handle, "origin": each.origin} | what)
        else:
            say(f"{each.handle:>6}  {each.rule}{f'  ({each.moves:,} moved)' if each.moves else ''}")
    if not found and not as_json:
        say("Nothing is pinned. `itmd senders` lists the streams, and how to pin one.")


def _remove(invocation: Invocation, handle: str, take_back: bool) -> None:
    from itmd.sorting.filing.rule_upkeep import listed_rules, remove_rule
    from itmd.sorting.passes import sync_then_move

    with invocation.account() as account:
        found = next((each for each in listed_rules(account) if each.handle == handle.strip().lower()), None)
        if found is None:
            raise InputError(f"There is no pin {handle}. `itmd pins` lists them.")
        if take_back:
            with sync_then_move(account) as report:
                undone = remove_rule(account, found.rule.key, invocation.config_path, take_back=True)
        else:  # which needs no mailbox
            undone = remove_rule(account, found.rule.key, invocation.config_path)
        say(f"Removed: {found.rule}.")
        if found.rule.number:
            say(RELOAD)
        if undone:
            for note in undone.notes():
                say(note)
            say_moved(account, report)
        elif found.moves:
            say(f"What it has moved stays where it is: {counted(found.moves, 'message')}.")

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from itmd.cli.invocation import Invocation, with_account
from itmd.cli.output import confirm, is_interactive, say
from itmd.cli.reports import RELOAD, headline
from itmd.cli.sort import SAMPLES
from itmd.text import counted

if TYPE_CHECKING:
    from itmd.setup.importing import Plan
    from itmd.store.messages import Summary


@click.group()
def rules() -> None:
    """Import Thunderbird's filters. `itmd pins` lists and removes rules."""


@rules.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--yes", is_flag=True, help="Add the rules without asking.")
@with_account
def import_filters(invocation: Invocation, file: Path, yes: bool) -> None:
    """Add rules from Thunderbird's msgFilterRules.dat to the config, after a preview."""
    from itmd.config.writing import add_rules
    from itmd.setup.importing import moves_by_sort, plan_import
    from itmd.setup.thunderbird import read_filters
    from itmd.sorting.passes import sync_then_move

    filters = read_filters(file)
    with invocation.account() as account:
        with sync_then_move(account, dry_run=True):
            plan = plan_import(account, file, filters)
        backlog, moved = moves_by_sort(account, plan.additions) if plan.additions else (0, [])
    _say_plan(plan, account.name, backlog, moved)
    added = counted(len(plan.additions), "rule")
    if not plan.additions:
        say("There is no rule to add." if filters else f"{file} holds no filter.")
    elif yes or (is_interactive() and confirm(f"Add {added} to {invocation.config_path}?")):
        add_rules(invocation.config_path, account.name, [(each.settings, each.comment) for each in plan.additions])
        say(f"Added {added} to {invocation.config_path}. {RELOAD}")
        say("Rules file new mail, and `itmd sort` applies them to the inbox.")
        say("In Thunderbird, switch off the filters that are now rules.")
    else:
        say("Nothing was added. --yes adds the rules.")


def _say_plan(plan: Plan, account: str, backlog: int, moved: list[list[Summary]]) -> None:
    from itmd.config.writing import rule_text

    for each, messages in zip(plan.additions, moved, strict=True):
        for line in rule_text(account, each.settings, each.comment).rstrip("\n").split("\n"):
            say(line)
        say(f"# `itmd sort` would move {len(messages):,} of {counted(backlog, 'message')} by this rule.", bold=True)
        for message in messages[:SAMPLES]:
            say(f"#   {headline(message)}", dim=True)
        say()
    if plan.left_out:
        say("Left out:", bold=True)
    for sentence in plan.left_out:
        say(f"  {sentence}")
    for sentence in plan.cautions:
        say(sentence)

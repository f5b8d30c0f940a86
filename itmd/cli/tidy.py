from __future__ import annotations

from typing import TYPE_CHECKING

import click

from itmd.cli.invocation import Invocation, feed_option, json_option, with_account
from itmd.cli.output import emit, is_interactive, say
from itmd.cli.reports import message_fields

if TYPE_CHECKING:
    from itmd.sorting.filing.tidy import Tidying


@click.command()
@feed_option
@json_option
@with_account
def tidy(invocation: Invocation, feed: str | None, as_json: bool) -> None:
    """File what is left in the inbox, a group at a time. Off a terminal, only list it."""
    from itmd.cli import tidying
    from itmd.sorting.filing.tidy import arrange
    from itmd.sorting.passes import prepare
    from itmd.store.folders import OWN_TREE

    tree = invocation.tree(feed) or OWN_TREE
    with invocation.account() as account:
        prepare(account)
        if tree not in account.folders.inboxes:
            say(f"{tree} has delivered nothing yet. `itmd run --once` pulls it.")
        elif as_json:
            _emit(arrange(account, tree))
        elif is_interactive():
            tidying.converse(account, tree)
        else:
            tidying.say_all(arrange(account, tree))


def _emit(tidying: Tidying) -> None:
    groups = [(stack.folder, stack.rows) for stack in tidying.stacks]
    for folder, rows in [*groups, (None, tidying.apart)]:
        for row in rows:
            shared = {
                "suggestions": [suggestion.name for suggestion in row.suggestions],
                "group": folder and folder.name,
                "confidence": round(row.confidence, 4),
                "conversation": row.message.id,
                "apart": row.note or None,
            }
            for decision in row.decisions:
                emit(message_fields(decision.message) | {"kind": decision.message.kind} | shared)

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from itmd.cli.doubts import HOW_TO_ANSWER, say_doubt
from itmd.cli.invocation import Invocation, feed_option, json_option, with_account
from itmd.cli.output import emit, is_interactive, say
from itmd.cli.reports import message_fields

if TYPE_CHECKING:
    from itmd.sorting.account import Account
    from itmd.sorting.asking.questions import Question


@click.command()
@click.option("--count", type=click.IntRange(1, 1000), default=5, show_default=True, help="How many questions.")
@feed_option
@json_option
@with_account
def ask(invocation: Invocation, count: int, feed: str | None, as_json: bool) -> None:
    """Ask about the messages that would teach itmd most."""
    from itmd.cli.dialogue import say_question
    from itmd.sorting.asking import questions
    from itmd.sorting.doubts import open_doubts
    from itmd.sorting.passes import prepare

    tree = invocation.tree(feed)
    with invocation.account() as account:
        prepare(account)
        if is_interactive() and not as_json:
            converse(account, count, tree)
            say("`itmd sort` shows what it could sort now.", dim=True)
            return
        doubts, asked = [] if as_json else open_doubts(account), questions.ask(account, count, tree)
    for doubt in doubts:
        say_doubt(doubt)
    if doubts:
        say(HOW_TO_ANSWER)
    for question in asked:
        if as_json:
            _emit_question(question)
        else:
            say_question(question)
    if not as_json and (asked or not doubts):
        covers = "|".join(dict.fromkeys(question.cover for question in asked if question.cover))
        how = f"Answer with `itmd label {f'[--cover {covers}] ' if covers else ''}ID FOLDER`."
        say(how if asked else "There is nothing to ask.")


def converse(account: Account, count: int, tree: str | None = None) -> None:
    from itmd.cli import dialogue  # late, since it brings the model's libraries

    dialogue.converse(account, count, tree)


def _emit_question(question: Question) -> None:
    emit(
        message_fields(question.message)
        | {
            "suggestions": [suggestion.folder for suggestion in question.suggestions],
            "new_folders": [suggestion.folder for suggestion in question.suggestions if suggestion.is_new],
            "snippet": question.message.snippet,
            "in": question.place.name,
            "purpose": question.purpose.name.lower(),
            "cover": question.cover,
            "covers": question.covered.count if question.covered else 1,
        }
    )

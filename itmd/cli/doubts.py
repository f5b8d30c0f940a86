from __future__ import annotations

from typing import TYPE_CHECKING

import click

from itmd.cli.invocation import Invocation, json_option, with_account
from itmd.cli.output import emit, say
from itmd.cli.reports import say_moved

if TYPE_CHECKING:
    from itmd.sorting.doubts import WordedDoubt

HOW_TO_ANSWER = "Answer with `itmd doubts NUMBER LETTER`, or in `itmd ask`."


@click.command()
@click.argument("number", type=click.IntRange(1, 2**63 - 1), required=False)
@click.argument("answer", required=False)
@json_option
@with_account
def doubts(invocation: Invocation, number: int | None, answer: str | None, as_json: bool) -> None:
    """List or answer itmd's questions about changes to your folders.

    With a NUMBER it shows that doubt, also one that you have answered. A new ANSWER replaces the old one.
    """
    from itmd.sorting.asking import settling
    from itmd.sorting.doubts import open_doubts, worded
    from itmd.sorting.passes import sync_then_move

    with invocation.account() as account:
        if number and answer:
            with sync_then_move(account) as report:
                say(settling.settle(account, number, *settling.read_answer(account, number, answer)))
            if report.moved or report.refusals:
                say_moved(account, report)
            return
        found = [worded(account, settling.find_doubt(account, number))] if number else open_doubts(account)
    for doubt in found:
        emit(doubt_fields(doubt)) if as_json else say_doubt(doubt)
    if not as_json:
        say(HOW_TO_ANSWER if found else "itmd has no doubts about your folders.")


def doubt_fields(doubt: WordedDoubt) -> dict[str, object]:
    answers = {letter: offer.text for letter, offer in doubt.lettered.items()}
    return {"number": doubt.id, "doubt": str(doubt), "answers": answers}


def say_doubt(doubt: WordedDoubt) -> None:
    say()
    say(f"Doubt {doubt.id}: {doubt.seen}", bold=True)
    say(f"        {doubt.meanwhile}", dim=True)
    say(f"        {doubt.question}")
    for letter, offer in doubt.lettered.items():
        say(f"        {letter}) {offer.text}")

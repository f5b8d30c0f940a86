from __future__ import annotations

import shutil
import string
import textwrap
from typing import TYPE_CHECKING

import click

from itmd.cli.invocation import Invocation, feed_option, json_option, with_account
from itmd.cli.output import ProgressLine, emit, is_interactive, say, warn
from itmd.cli.reports import headline, message_fields
from itmd.errors import InputError
from itmd.text import counted

if TYPE_CHECKING:
    from itmd.sorting.account import Account
    from itmd.sorting.asking.questions import Question

_HELP = "Type a letter, a folder, new NAME, keep, skip, undo or quit. Add +sender or +list to cover all such mail."


@click.command()
@click.option("--count", type=click.IntRange(1, 1000), default=5, show_default=True, help="How many questions.")
@feed_option
@json_option
@with_account
def ask(invocation: Invocation, count: int, feed: str | None, as_json: bool) -> None:
    """Ask about the messages that would teach itmd most."""
    from itmd.sorting.asking import questions
    from itmd.sorting.passes import prepare

    tree = invocation.tree(feed)
    with invocation.account() as account:
        prepare(account)
        if is_interactive() and not as_json:
            converse(account, count, tree)
            return
        asked = questions.ask(account, count, tree)
    for question in asked:
        if as_json:
            _emit_question(question)
        else:
            _say_question(question)
    if not as_json:
        say("Answer with `itmd label ID FOLDER`." if asked else "There is nothing to ask.")


def converse(account: Account, count: int, tree: str | None = None) -> None:
    """One question at a time, each chosen in the light of the answers before it."""
    from itmd.sorting.asking import questions
    from itmd.sorting.passes import prepare

    answered: list[int] = []
    for number in range(count):
        if not (asked := questions.ask(account, 1, tree)):
            say("There is nothing more to ask.")
            break
        if number == 0:
            say(_HELP, dim=True)
        _say_question(asked[0])
        if not _take_answer(account, asked[0], f"Folder ({number + 1} of {count})", answered):
            break
    if answered:
        prepare(account)
        say(f"Learned from {counted(len(answered), 'answer')}. `itmd sort` shows what it could sort now.")


def _take_answer(account: Account, question: Question, prompt: str, answered: list[int]) -> bool:
    """Prompt until the question is dealt with. False if the user has had enough."""
    from itmd.sorting.asking.answers import skip
    from itmd.sorting.moves.undo import undo_message
    from itmd.sorting.passes import sync_then_move

    while True:
        ProgressLine.clear()
        typed = click.prompt(prompt, default="skip").strip()
        if typed.lower() in ("q", "quit"):
            return False
        if typed.lower() == "skip":
            skip(account, question.message.id)
            return True
        is_undo = typed.lower() == "undo"
        try:
            with sync_then_move(account) as report:
                if not is_undo:
                    outcome = _answer(account, question, typed)
                elif answered:
                    undo_message(account, answered.pop())
                    outcome = "The answer before this question is taken back."
                else:
                    outcome = "There is no answer to take back."
        except InputError as error:
            warn(f"{error} To make a folder, type: new NAME")
            continue
        if report.refusals:
            warn(report.refusals[0])
            continue
        say(outcome, dim=True)
        if not is_undo:
            answered.append(question.message.id)
            return True


def _answer(account: Account, question: Question, typed: str) -> str:
    from itmd.folders import INBOX
    from itmd.sorting.asking.answers import COVERS, Answering

    cover = next((cover for cover in COVERS if typed.lower().endswith(f"+{cover}")), None)
    folder, create = typed[: -len(cover) - 1].strip() if cover else typed, False
    if suggestion := dict(zip(string.ascii_lowercase, question.suggestions, strict=False)).get(folder.lower()):
        folder, create = suggestion.folder, suggestion.is_new
    elif folder.lower() == "keep":
        folder = INBOX
    elif folder.lower().startswith("new "):
        folder, create = folder[4:], True
    done = Answering(account).answer(question.message.id, folder, create, cover)
    return f"→ {done.folder.name}" + (f", with {counted(done.covered, 'other')}" if cover else "")


def _say_question(question: Question) -> None:
    say()
    say(f"{question.message.id:>6}  {headline(question.message)}", bold=True)
    for line in textwrap.wrap(question.message.snippet, min(shutil.get_terminal_size().columns, 110) - 9):
        say(f"        {line}")
    say(f"        {question.why}", dim=True)
    choices = zip(string.ascii_lowercase, question.suggestions, strict=False)
    say("        " + "   ".join(f"{letter}) {'new ' * s.is_new}{s.folder}" for letter, s in choices))


def _emit_question(question: Question) -> None:
    emit(
        message_fields(question.message)
        | {
            "suggestions": [suggestion.folder for suggestion in question.suggestions],
            "new_folders": [suggestion.folder for suggestion in question.suggestions if suggestion.is_new],
            "snippet": question.message.snippet,
            "in": question.place.name,
            "purpose": question.purpose.name.lower(),
        }
    )

"""`itmd ask` on a terminal: doubts first, then one question after another, with a way back."""

from __future__ import annotations

import shutil
import string
import textwrap
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import click

from itmd.cli.doubts import say_doubt
from itmd.cli.output import ProgressLine, say, warn
from itmd.cli.reports import headline
from itmd.errors import ConnectorError, InputError
from itmd.sorting.account import Account
from itmd.sorting.asking import questions, settling
from itmd.sorting.asking.answers import Seen, StaleError
from itmd.sorting.asking.choices import SKIP_WORDS, as_asked, choose, singles_out_folder
from itmd.sorting.asking.interview import Interview, Step
from itmd.sorting.asking.questions import Question
from itmd.sorting.doubts import WordedDoubt, open_doubts
from itmd.sorting.folder_tree import UnknownFolderError
from itmd.sorting.moves.undo import Undone
from itmd.sorting.passes import prepare, sync_then_move
from itmd.store import answers
from itmd.text import counted

_HELP = """Type a letter, a folder, new NAME, trash or archive. keep leaves mail where it is, and inbox puts it back.
Add only to answer for just the message shown, or +sender for all its sender's mail. Or type skip, undo or quit."""

Subject = WordedDoubt | Question


def converse(account: Account, count: int, tree: str | None = None) -> None:
    """Ask the open doubts, and then so many questions, each in the light of the answers before it."""
    dialogue = _Dialogue(account, count, tree)
    dialogue.hold()
    if dialogue.answers:
        with suppress(ConnectorError):  # the answer has said so
            prepare(account)
        say(f"Learned from {counted(dialogue.answers, 'answer')}.")


class _Turn(NamedTuple):
    """A doubt or a question that the user has dealt with."""

    about: Subject
    is_skipped: bool
    take_back: Callable[[], Undone | None]


class _Dialogue:
    def __init__(self, account: Account, count: int, tree: str | None) -> None:
        self._account, self._count, self._tree = account, count, tree
        self._interview = Interview()
        self._ahead: list[Subject] = [*open_doubts(account)]
        self._past: list[_Turn] = []
        self._has_helped = False

    @property
    def answers(self) -> int:
        return sum(isinstance(turn.about, Question) and not turn.is_skipped for turn in self._past)

    @property
    def _questions_done(self) -> int:
        return sum(isinstance(turn.about, Question) for turn in self._past)

    def hold(self) -> None:
        while self._ahead or self._questions_done < self._count:
            self._ahead = self._ahead or list(questions.ask(self._account, 1, self._tree))
            if not self._ahead:
                say("There is nothing more to ask.")
                return
            if not self._deal_with(self._ahead[0]):
                return

    def _deal_with(self, about: Subject) -> bool:
        """Prompt until the user has answered, or gone back to the one before. False if they have had enough."""
        prompt = self._show(about)
        while True:
            ProgressLine.clear()
            typed = click.prompt(prompt, default="skip").strip()
            command = None if singles_out_folder(typed, self._account.folders) else typed.lower()
            if command in ("q", "quit"):
                return False
            try:
                if command == "undo":
                    self._undo()
                    return True
                turn = self._answer(about, typed) if isinstance(about, Question) else self._settle(about, typed)
                self._past.append(turn)
            except StaleError as reason:
                say(str(reason))
            except InputError as error:
                warn(
                    f"{error} To make a folder, type: new NAME" if isinstance(error, UnknownFolderError) else str(error)
                )
                continue
            del self._ahead[0]
            return True

    def _show(self, about: Subject) -> str:
        """Return the prompt."""
        if isinstance(about, WordedDoubt):
            say_doubt(about)
            return "Letter"
        for line in () if self._has_helped else ("", *_HELP.splitlines()):
            say(line, dim=True)
        self._has_helped = True
        say_question(about)
        return f"Folder ({self._questions_done + 1} of {self._count})"

    def _settle(self, doubt: WordedDoubt, typed: str) -> _Turn:
        account = self._account
        if typed.lower() in SKIP_WORDS:
            return _Turn(doubt, True, lambda: None)
        chosen = settling.read_answer(account, doubt.id, typed, doubt.settlements)
        say(settling.settle(account, doubt.id, *chosen), dim=True)
        with suppress(ConnectorError), sync_then_move(account):  # otherwise the next pass makes its moves
            pass
        return _Turn(doubt, False, partial(settling.reopen, account, doubt.id))

    def _answer(self, question: Question, typed: str) -> _Turn:
        account, asked = self._account, as_asked(question, self._account.folders)
        step = None

        def follow() -> Step:
            choice = choose(asked, typed, account.folders)
            return self._interview.follow(account, asked.message, choice, Seen(asked.place))

        try:
            with sync_then_move(account) as report:
                step = follow()
            problem = next(iter(report.refusals), "")
        except ConnectorError as error:
            step, problem = step or follow(), f"{error} Your answer is kept, and is carried out later."
        if problem and step.run and not answers.answered_in(account.store, step.run):  # the mailbox refused its move
            raise InputError(problem)
        if problem:
            warn(problem)
        if step.answered:
            say(f"→ {step.answered.folder.name}. {step.answered.coverage}".strip(), dim=True)
        return _Turn(question, not step.answered, lambda: self._interview.take_back(account, step.id)[1])

    def _undo(self) -> None:
        if not self._past:
            raise InputError("There is no answer to take back.")
        turn = self._past.pop()
        with sync_then_move(self._account):
            undone = turn.take_back()
        say(" ".join(["Taken back.", *(undone.notes() if undone else [])]), dim=True)
        self._ahead = [turn.about, *(about for about in self._ahead if not isinstance(about, Question))]


def say_question(question: Question) -> None:
    say()
    say(f"{question.message.id:>6}  {headline(question.message)}", bold=True)
    for line in textwrap.wrap(question.message.snippet, min(shutil.get_terminal_size().columns, 110) - 9):
        say(f"        {line}")
    for sample in question.covered.samples if question.covered else ():
        say(f"        and {headline(sample)}", dim=True)
    place = f"Now in {question.place.name}. " if question.place.is_topic else ""
    say(f"        {place}{question.why}", dim=not question.covered)
    lettered = zip(string.ascii_lowercase, question.suggestions, strict=False)
    choices = [f"{letter}) {'new ' if each.is_new else ''}{each.folder}" for letter, each in lettered]
    say("        " + "   ".join(choices if question.is_likely else ["keep", *choices]))

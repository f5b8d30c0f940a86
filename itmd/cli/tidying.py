"""`itmd tidy` on a terminal: one group after another, each in the light of what was just taught."""

from __future__ import annotations

import re
from collections.abc import Sequence
from string import ascii_lowercase

import click

from itmd.cli.output import ProgressLine, say, warn
from itmd.cli.reports import headline
from itmd.errors import InputError
from itmd.sorting.account import Account
from itmd.sorting.asking import tidier
from itmd.sorting.asking.answers import SKIP
from itmd.sorting.asking.choices import choose
from itmd.sorting.asking.tidier import Tidied
from itmd.sorting.filing.tidy import Row, Stack, Tidying, arrange
from itmd.sorting.passes import prepare, sync_then_move
from itmd.store.digests import Asked, Option
from itmd.text import counted, percent

ROWS_AT_ONCE = 20  # Enter files only rows that are on the screen
NEWEST = 1000  # messages that are arranged anew after each step
_HELP = """Enter files the rows shown. For one row, type its number and a letter, a folder, new NAME, keep or skip: 3b.
Or type skip for the whole group, undo or quit."""
_ROW_ANSWER = re.compile(r"(\d{1,4})[\s.:)]*(.*)", re.DOTALL)


def say_all(tidying: Tidying) -> None:
    for stack in tidying.stacks:
        _say_stack(stack, stack.rows, [row.message.id for row in stack.rows])
    _say_apart(tidying.apart)
    say()
    say("On a terminal, `itmd tidy` files a group with one key." if tidying.stacks else "There is nothing to tidy.")


def converse(account: Account, tree: str) -> None:
    dialogue = _TidyDialogue(account, tree)
    try:
        dialogue.hold()
    finally:
        if dialogue.steps:
            tidied = counted(sum(len(step.messages) for step in dialogue.steps), "message")
            say(f"Tidied {tidied}. `itmd undo --run {dialogue.steps[-1].run}` takes it all back.")
    if dialogue.steps:
        prepare(account)


class _TidyDialogue:
    def __init__(self, account: Account, tree: str) -> None:
        self._account, self._tree = account, tree
        self._inbox = account.folders.inboxes[tree]
        self._skipped: set[int] = set()
        self.steps: list[Tidied] = []

    def hold(self) -> None:
        is_first = True
        while (tidying := arrange(self._account, self._tree, NEWEST, self._skipped)).stacks:
            if is_first:
                for line in _HELP.splitlines():
                    say(line, dim=True)
            is_first = False
            if not self._deal_with(tidying.stacks[0]):
                return
        _say_apart(tidying.apart)
        say("That is all." if not is_first else "There is nothing to tidy.")

    def _deal_with(self, stack: Stack) -> bool:
        """Prompt until the rows shown are dealt with. They keep their numbers till then. False on quit."""
        rows = dict(enumerate(stack.rows[:ROWS_AT_ONCE], 1))
        _say_stack(stack, list(rows.values()), list(rows))
        while rows:
            ProgressLine.clear()
            ids = [message for row in rows.values() for message in row.ids]
            prompt = f"File {counted(len(ids), 'message')}?" if stack.folder else "Which row, and where?"
            typed = click.prompt(prompt, default="yes" if stack.folder else "skip", prompt_suffix=" ").strip()
            word = typed.lower()
            try:
                if word in ("q", "quit"):
                    return False
                if word in ("u", "undo"):
                    self._undo()
                elif word in ("n", "no", "s", "skip"):
                    self._skipped.update(ids)
                elif word in ("y", "yes", "ok") and stack.folder:
                    with sync_then_move(self._account) as report:
                        step = tidier.file_stack(self._account, self._inbox, ids, stack.folder.name, self._run)
                    self._note(step, report.refusals)
                else:
                    del rows[self._answer_row(rows, typed)]
                    continue
            except InputError as error:
                warn(str(error))
                continue
            break
        return True

    @property
    def _run(self) -> int | None:
        return self.steps[-1].run if self.steps else None

    def _answer_row(self, rows: dict[int, Row], typed: str) -> int:
        """Return the row's number."""
        found = _ROW_ANSWER.fullmatch(typed)
        if not found or (row := rows.get(int(found[1]))) is None:
            raise InputError(f"Begin with the number of a row that is left, such as: {next(iter(rows))} keep")
        options = [Option(folder.name, folder.id) for folder in row.suggestions]
        choice = choose(Asked(row.message.id, self._tree, self._inbox.id, options), found[2], self._account.folders)
        if choice == SKIP:
            self._skipped.update(row.ids)
        else:
            with sync_then_move(self._account) as report:
                step = tidier.answer_row(self._account, self._inbox, row.ids, choice, self._run)
            self._note(step, report.refusals)
        return int(found[1])

    def _note(self, step: Tidied, refusals: Sequence[str]) -> None:
        if refusals:
            raise InputError(refusals[0])
        self.steps.append(step)
        fate = "→" if step.folder.is_topic else "kept in"
        say(f"{counted(len(step.messages), 'message')} {fate} {step.folder.name}", dim=True)

    def _undo(self) -> None:
        if not self.steps:
            raise InputError("There is nothing to take back.")
        with sync_then_move(self._account):
            undone = tidier.take_back(self._account, self.steps.pop())
        say(" ".join([f"Took back {counted(undone.taken_back, 'message')}.", *undone.notes()]), dim=True)


def _say_stack(stack: Stack, rows: Sequence[Row], numbers: Sequence[int]) -> None:
    title = "No folder fits"
    if stack.folder:
        title = stack.folder.name if stack.is_likely else f"{stack.folder.name}, perhaps"
    shown = f" (the {len(rows)} surest rows are shown)" if len(rows) < len(stack.rows) else ""
    say()
    say(f"{title}: {counted(len(stack.ids), 'message')}{shown}", bold=True)
    for number, row in zip(numbers, rows, strict=True):
        size = f" ({len(row.ids)} messages)" if len(row.ids) > 1 else ""
        others = list(zip(ascii_lowercase, row.suggestions, strict=False))[bool(stack.folder) :]
        choices = "  ".join(f"{letter}) {folder.name}" for letter, folder in others)
        sure = f"{percent(row.confidence):>3}  " if stack.folder else ""
        say(f"{number:>6}  {sure}{headline(row.message)}{size}{'  · ' if choices else ''}{choices}")


def _say_apart(rows: Sequence[Row]) -> None:
    if rows:
        say()
        say(f"Left where it is: {counted(len(rows), 'message')}. `itmd label ID FOLDER` moves one.", bold=True)
    for row in rows:
        say(f"{row.message.id:>6}  {headline(row.message)}  ({row.note})")

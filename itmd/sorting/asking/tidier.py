"""Follows what the user says while tidying. It all goes into one run, and each step can be taken back by itself."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from itmd.sorting.account import Account
from itmd.sorting.asking.answers import Answering, Choice, Seen, StaleError
from itmd.sorting.moves.undo import Undone, undo_run
from itmd.store.folders import Folder
from itmd.store.journal import RunKind


class Tidied(NamedTuple):
    run: int  # to go on in, and to undo whole
    folder: Folder  # the inbox if they stay
    messages: list[int]  # without those that the user has dealt with since
    coverage: str = ""  # what went along with a pin, in whole sentences


def file_stack(
    account: Account, inbox: Folder, messages: Sequence[int], folder: str, run: int | None, create: bool = False
) -> Tidied:
    """Accept a whole stack of guesses, which teaches less than an answer for each."""
    answering = Answering(account, RunKind.TIDY, run)
    accepted = answering.accept(messages, folder, inbox.tree, create)
    return Tidied(answering.run, accepted.folder, accepted.messages)


def answer_row(account: Account, inbox: Folder, messages: Sequence[int], choice: Choice, run: int | None) -> Tidied:
    """One answer for a conversation. It counts in full for the newest message, which comes first."""
    assert choice.folder is not None
    answering, (newest, *earlier) = Answering(account, RunKind.TIDY, run), messages
    answered = answering.answer(newest, choice.folder, choice.create, choice.cover, Seen(inbox.id))
    along: list[int] = []
    with suppress(StaleError):
        along = answering.accept(earlier, answered.folder.name, inbox.tree).messages if earlier else []
    return Tidied(answering.run, answered.folder, [newest, *along], answered.coverage)


def take_back(account: Account, step: Tidied) -> Undone:
    return undo_run(account, step.run, messages=step.messages)

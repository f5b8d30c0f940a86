"""Files one message by itmd's best guess, because the user says so."""

from __future__ import annotations

from itmd.errors import InputError
from itmd.sorting.account import Account
from itmd.sorting.asking.answers import Answering
from itmd.sorting.filing.candidates import stored_candidates
from itmd.sorting.filing.judge import judge_stored
from itmd.sorting.models import current_model
from itmd.store import states
from itmd.store.states import FilingState


def accept_guess(account: Account, message: int) -> None:
    """Request the move. The user has not seen the folder, so this is no check of the guess, as an answer would be."""
    answering = Answering(account)
    tree = answering.tree_of(message)
    unsorted = (FilingState.NEW, FilingState.PENDING, FilingState.BACKLOG)
    flags = states.in_inbox(account.store, account.folders.inboxes[tree].id, unsorted)
    if message not in flags:
        raise InputError("It is not in the inbox, or you have flagged it or put it there. Name a folder to move it.")
    model = current_model(account, tree)
    (decision,) = judge_stored(model, stored_candidates(account, {message: flags[message]}), model.backlog_gate)
    folder = next((folder for folder in decision.suggestions if folder.is_topic), None)
    if folder is None:
        raise InputError("itmd has no guess for it yet. Name a folder.")
    answering.accept([message], folder.name, tree)

"""Files one message by itmd's best guess, because the user says so."""

from __future__ import annotations

from itmd.errors import InputError
from itmd.folders import Role
from itmd.sorting.account import Account
from itmd.sorting.asking.answers import Answering
from itmd.sorting.filing.candidates import stored_candidates
from itmd.sorting.filing.judge import judge_stored
from itmd.sorting.models import current_model
from itmd.sorting.sync.reread import read_one_again
from itmd.store import states
from itmd.store.states import UNSORTED


def accept_guess(account: Account, message: int) -> None:
    """Request the move to the best folder. The user has not seen which, so it does not count as a checked guess."""
    answering = Answering(account)
    tree = answering.tree_of(message)
    flags = states.in_inbox(account.store, account.folders.inboxes[tree].id, UNSORTED)
    if message not in flags:
        raise InputError("It is not in the inbox, or you have flagged it or put it there. Name a folder to move it.")
    read_one_again(account, message)
    model = current_model(account, tree)
    (decision,) = judge_stored(model, stored_candidates(account, {message: flags[message]}), model.backlog_gate)
    if decision.rule and (ruled := decision.rule.folder) and ruled.role in (Role.ARCHIVE, Role.TRASH):
        raise InputError(f"Your rule sends it to {ruled.name}. Move it there, or name a folder to file it elsewhere.")
    folder = next((folder for folder in decision.suggestions if folder.is_topic), None)
    if folder is None:
        raise InputError("itmd has no guess for it yet. Name a folder.")
    answering.accept([message], folder.name, tree)

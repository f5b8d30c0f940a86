"""Takes back one move or answer, or a whole run."""

from __future__ import annotations

from dataclasses import dataclass

from msgspec.structs import replace

from itmd.errors import InputError
from itmd.model.data import Basis
from itmd.sorting.account import Account
from itmd.sorting.requests import expected_places, request_move, withdraw
from itmd.store import answers, folders, journal, messages, states
from itmd.store.journal import Move, RunKind, Step
from itmd.store.states import Standing, State


@dataclass(frozen=True)
class Undone:
    run: int  # of the moves back
    taken_back: int
    left_alone: int = 0  # the user has dealt with them since


def last_run(account: Account) -> tuple[int, int]:
    """The last run that moved anything and still stands, and how many moves it made."""
    run = journal.last_run_to_undo(account.store)
    if run is None:
        raise InputError("There is nothing to undo. `itmd log` shows what was moved.")
    return run, len(_standing_moves_of_run(account, run))


def undo_run(account: Account, run: int) -> Undone:
    """The earlier state returns. Nothing is learned, and `sort` may move the mail again."""
    store = account.store
    with store.write():
        back = journal.start_run(store, RunKind.UNDO, account.now())
        moved = [move.message for move in _standing_moves_of_run(account, run)]
        touched = dict.fromkeys(moved + answers.answered_in(store, run))
        taken_back = sum(_take_back(account, run, message, back, as_correction=False) for message in touched)
        answers.remove_pins_of(store, run)
        journal.mark_run_undone(store, run, account.now())
    return Undone(back, taken_back, len(touched) - taken_back)


def undo_message(account: Account, message: int) -> Undone:
    """Take back the last thing done to a message. If that was itmd's own idea, it learns that the message stays."""
    store = account.store
    messages.summary(store, message)
    with store.write():
        run = _latest_run(account, message)
        if run is None:
            raise InputError(f"There is no move or answer to undo for message {message}. `itmd log` shows the moves.")
        if answers.has_pin(store, run, message):
            return undo_run(account, run)
        back = journal.start_run(store, RunKind.UNDO, account.now())
        if not _take_back(account, run, message, back, as_correction=True):
            raise InputError(f"You have moved or deleted message {message} since, so itmd leaves it alone.")
    return Undone(back, 1)


def forget_answer(account: Account, run: int, message: int) -> None:
    store = account.store
    given = [answer for answer in answers.standing_answers(store, message) if answer.run == run]
    state = states.load(store, [message])[message]
    if given and state.labels == {given[-1].folder: Basis.ANSWERED}:
        states.save(store, message, state, replace(given[0].before, read_at=state.read_at), account.now())
    answers.mark_undone(store, run, message, account.now())


def _standing_moves_of_run(account: Account, run: int) -> list[Move]:
    return [move for move in journal.of_run(account.store, run) if move.state != Step.DROPPED and not move.undone]


def _standing_moves(account: Account, message: int) -> list[Move]:
    moves = journal.of_message(account.store, message)
    return [move for move in moves if move.kind != RunKind.UNDO and not move.undone]


def _latest_run(account: Account, message: int) -> int | None:
    runs = [entry.run for entry in _standing_moves(account, message)]
    return max(runs + [answer.run for answer in answers.standing_answers(account.store, message)], default=None)


def _take_back(account: Account, run: int, message: int, back: int, as_correction: bool) -> bool:
    store = account.store
    state = states.load(store, [message])[message]
    if _latest_run(account, message) != run or _was_placed_by_hand(state):
        return False
    moves = [move for move in _standing_moves(account, message) if move.run == run]
    begun = [move for move in moves if move.state != Step.REQUESTED]
    if begun and not expected_places(account, message)[begun[-1].target]:
        return False
    if begun and folders.every(store)[begun[0].source].gone:
        return False
    withdraw(account, message)
    if begun:
        request_move(account, back, message, begun[-1].target, begun[0].source, "you undid the move")
    if moves and moves[0].is_own_idea:
        is_held = as_correction or state.standing is Standing.HELD
        labels = {moves[0].source: int(Basis.MOVED)} if as_correction else {}
        earlier = State(Standing.HELD if is_held else Standing.BACKLOG, state.tree, state.read_at, labels=labels)
        states.save(store, message, state, earlier, account.now())
    else:
        forget_answer(account, run, message)
    journal.mark_undone(store, run, message, account.now())
    return True


def _was_placed_by_hand(state: State) -> bool:
    return any(basis in (Basis.MOVED, Basis.JUNKED) for basis in state.labels.values())

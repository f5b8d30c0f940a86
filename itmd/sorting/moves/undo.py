"""Takes back one move or answer, or a whole run."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from itmd.errors import InputError
from itmd.model.data import Basis
from itmd.sorting.account import Account
from itmd.sorting.moves.request import expected_folders, request_move, withdraw
from itmd.store import answers, journal, messages, states
from itmd.store.journal import Move, MoveState, RunKind
from itmd.store.states import FilingState, State
from itmd.text import counted, local_time

_RUN_WORDS = {RunKind.FILING: "filing", RunKind.SORT: "sort", RunKind.ANSWER: "answers", RunKind.TIDY: "tidying"}
_ANSWERS = (Basis.ANSWERED, Basis.COVERED, Basis.ACCEPTED)


@dataclass(frozen=True)
class Undone:
    run: int  # of the moves back
    taken_back: int
    left_alone: int = 0  # the user has dealt with them since


@dataclass(frozen=True)
class Run:
    id: int
    kind: str
    started: float
    moves: int  # that still stand

    def __str__(self) -> str:
        what = _RUN_WORDS[RunKind(self.kind)]
        return f"the {what} of {local_time(self.started)} ({counted(self.moves, 'move')})"


def run_to_undo(account: Account, run: int | None = None) -> Run:
    """That run, or else the last one that moved or pinned anything and still stands."""
    found = journal.run_to_undo(account.store, run)
    if found is None:
        raise InputError(f"There is nothing to undo{f' in run {run}' if run else ''}. `itmd log` shows the moves.")
    return Run(*found, len(_standing_moves_of_run(account, found[0])))


def undo_run(account: Account, run: int) -> Undone:
    """The earlier state returns. Nothing is learned, and `sort` may move the mail again."""
    store = account.store
    with store.write():
        moved = [move.message for move in _standing_moves_of_run(account, run)]
        undone = _take_all_back(account, run, moved + answers.answered_in(store, run), as_correction=False)
        answers.remove_pins_of(store, run)
        journal.mark_run_undone(store, run, account.now())
    return undone


def undo_message(account: Account, message: int) -> Undone:
    """Take back the last thing done to a message. If that was itmd's own idea, it learns that the message stays."""
    store = account.store
    messages.summary(store, message)
    with store.write():
        run = _latest_run(account, message)
        if run is None:
            raise InputError(f"There is no move or answer to undo for message {message}. `itmd log` shows the moves.")
        undone = _take_all_back(account, run, [message, *answers.covered_by(store, run, message)], as_correction=True)
        if not (answers.remove_pins_of(store, run, message) or undone.taken_back):
            raise InputError(f"You have moved or deleted message {message} since, so itmd leaves it alone.")
    return undone


def forget_answer(account: Account, run: int, message: int) -> State:
    """Return the state that the message is left in."""
    store = account.store
    given = [answer for answer in answers.standing_answers(store, message) if answer.run == run]
    state = earlier = states.load(store, [message])[message]
    if given and any(state.labels == {given[-1].folder: basis} for basis in _ANSWERS):
        earlier = replace(given[0].before, read_at=state.read_at)
        if earlier.filing_state in (FilingState.NEW, FilingState.PENDING):  # or the next pass would file it again
            earlier = replace(earlier, filing_state=FilingState.BACKLOG)
        states.save(store, message, state, earlier, account.now())
    answers.mark_undone(store, run, message, account.now())
    return earlier


def _standing_moves_of_run(account: Account, run: int) -> list[Move]:
    return [move for move in journal.of_run(account.store, run) if move.state != MoveState.DROPPED and not move.undone]


def _standing_moves(account: Account, message: int) -> list[Move]:
    moves = journal.of_message(account.store, message)
    return [move for move in moves if move.kind != RunKind.UNDO and not move.undone]


def _latest_run(account: Account, message: int) -> int | None:
    runs = [entry.run for entry in _standing_moves(account, message)]
    return max(runs + [answer.run for answer in answers.standing_answers(account.store, message)], default=None)


def _take_all_back(account: Account, run: int, touched: Iterable[int], as_correction: bool) -> Undone:
    back = journal.start_run(account.store, RunKind.UNDO, account.now())
    present = {folder.id for folder in account.folders.by_name.values()}
    results = [_take_back(account, run, message, back, present, as_correction) for message in dict.fromkeys(touched)]
    return Undone(back, results.count(True), results.count(False))


def _take_back(account: Account, run: int, message: int, back: int, present: set[int], as_correction: bool) -> bool:
    store = account.store
    state = states.load(store, [message])[message]
    if _latest_run(account, message) != run or _was_placed_by_hand(state):
        return False
    moves = [move for move in _standing_moves(account, message) if move.run == run]
    begun = [move for move in moves if move.state != MoveState.REQUESTED]
    if begun and not (expected_folders(account, message)[begun[-1].target] and begun[0].source in present):
        return False
    withdraw(account, message)
    here = begun[-1].target if begun else moves[0].source if moves else next(iter(state.labels), None)
    home = begun[0].source if begun else here
    if moves and moves[0].is_own_idea:
        is_held = as_correction or state.filing_state is FilingState.HELD
        labels = {moves[0].source: int(Basis.MOVED)} if as_correction else {}
        earlier = State(FilingState.HELD if is_held else FilingState.BACKLOG, state.tree, state.read_at, labels=labels)
        states.save(store, message, state, earlier, account.now())
    else:
        # An earlier answer holds again, also one whose own move had been overtaken.
        labels = forget_answer(account, run, message).labels
        home = next((folder for folder in labels if labels[folder] in _ANSWERS and folder in present), home)
    if here and home:
        copies = sum(move.target == here for move in begun) or None
        request_move(account, back, message, here, home, "you undid the move", copies=copies)
    journal.mark_undone(store, run, message, account.now())
    return True


def _was_placed_by_hand(state: State) -> bool:
    return any(basis in (Basis.MOVED, Basis.JUNKED) for basis in state.labels.values())

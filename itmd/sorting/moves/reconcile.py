"""Closes the moves that have begun, also those that a crash interrupted. Needs the account's lock."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from itmd.errors import RefusedError
from itmd.folders import Role
from itmd.sorting.account import Account
from itmd.store import folders, journal, locations, states
from itmd.store.folders import Folder
from itmd.store.journal import Drop, Move, MoveState
from itmd.store.locations import Location
from itmd.store.states import FilingState

log = logging.getLogger(__name__)


def reconcile(account: Account, may_remove: bool = True) -> list[Move]:
    """Close the moves that have begun, by where the store says that their messages are. Return those now done."""
    store = account.store
    if not (begun := begun_moves(account)):
        return []
    every, done = account.folders.by_id, []
    if may_remove:
        _remove_second_copies(account, begun, every)
    with store.write():
        begun = begun_moves(account)  # one may have been undone meanwhile
        places = locations.of(store, [move.message for move in begun])
        for move in begun:
            source, copy = _ends_of(move, places[move.message])
            has_left = source is None or not source.is_there or source_stays(account, every[move.source])
            if has_left and (copy or move.state == MoveState.COPIED):
                _complete(account, move, source, copy)
                done.append(move)
            elif source is None or not source.is_there:
                journal.drop(store, move, Drop.GONE, account.now())
            elif may_remove and (copy or move.state == MoveState.COPIED):
                journal.drop(store, move, Drop.BACK, account.now())
    return done


def begun_moves(account: Account) -> list[Move]:
    return [move for move in journal.open_moves(account.store) if move.state != MoveState.REQUESTED]


def _ends_of(move: Move, places: Sequence[Location]) -> tuple[Location | None, Location | None]:
    """The journalled source, and a copy that has appeared in the target since."""
    source = next((place for place in places if (place.folder, place.key) == (move.source, move.key)), None)
    arrived = (place for place in places if place.folder == move.target and place.is_there and not place.was_there)
    return source, next(arrived, None)


def _remove_second_copies(account: Account, begun: Sequence[Move], every: Mapping[int, Folder]) -> None:
    places = locations.of(account.store, [move.message for move in begun])
    for move in begun:
        source, copy = _ends_of(move, places[move.message])
        if source is None or source.flags is None or copy is None or source_stays(account, every[move.source]):
            continue
        if move.state == MoveState.COPIED and not source.is_there:  # marked deleted, on a server that can do no more
            continue
        try:
            if account.mailbox.finish_move(every[move.source].name, source.key, every[move.target].name, copy.key):
                locations.note_gone(account.store, move.source, [source.key])
        except RefusedError as error:
            log.warning("%s: message %d is left in two folders: %s", account.name, move.message, error)


def _complete(account: Account, move: Move, source: Location | None, copy: Location | None) -> None:
    """Account for the move, so that the next review sees only what the user did."""
    store, now = account.store, account.now()
    journal.finish(store, move, now)
    if copy:
        locations.set_interpreted(store, copy, source.interpreted if source and source.was_there else copy.flags)
    if source and not source.is_there:
        locations.set_interpreted(store, source, source.flags)
    state = states.load(store, [move.message])[move.message]
    if move.is_own_idea and not move.undone and not state.labels:
        filing_state = FilingState.HELD if state.filing_state is FilingState.HELD else FilingState.FILED
        states.save(
            store,
            move.message,
            state,
            replace(state, filing_state=filing_state, filed_in=move.target, filed_at=now),
            now,
        )


def source_stays(account: Account, source: Folder) -> bool:
    return account.mailbox.keeps_inbox_copy and source.role is Role.INBOX and source.tree == folders.OWN_TREE

"""What the user's own doings teach: from copies that came, went or were read, to labels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from itmd.connectors.base import Flag
from itmd.folders import Role
from itmd.model.data import Basis
from itmd.sorting.account import Account
from itmd.store import folders, locations, states
from itmd.store.database import Store
from itmd.store.folders import OWN_TREE, Folder
from itmd.store.locations import Location
from itmd.store.states import FilingState, State

BATCH = 2000
# So many old messages at once are an import, or a sync tool's first download that outlasted itmd's first sync.
IMPORT_INTO_FOLDERS = 50
IMPORT_IN_ALL = 1000
_HANDS_OFF = int(Flag.FLAGGED | Flag.DRAFT)
_SEEN = int(Flag.SEEN)


def learn_from_user(account: Account) -> None:
    store = account.store
    changed = locations.changed_messages(store)
    if len(changed) >= IMPORT_INTO_FOLDERS:
        _notice_import(store)
    for start in range(0, len(changed), BATCH):
        batch, now = changed[start : start + BATCH], account.now()
        with store.write():
            states.mark_found(store, batch)
            every, places = account.folders.by_id, locations.of(store, batch)
            for message, state in states.load(store, batch).items():
                states.save(store, message, state, interpret(state, places[message], every, now), now)
            locations.mark_interpreted(store, batch)


def _notice_import(store: Store) -> None:
    old = locations.old_newcomers(store, folders.first_sync(store) or 0)
    if len(old) >= IMPORT_IN_ALL or sum(not is_inbox for *_, is_inbox in old) >= IMPORT_INTO_FOLDERS:
        locations.mark_found(store, [(folder, key) for folder, key, is_inbox in old if is_inbox])


def interpret(state: State, places: Sequence[Location], every: Mapping[int, Folder], now: float) -> State:
    """A message's state, given where its copies were at the last review and where they are now."""
    copies = [place for place in places if place.is_there]
    here = {place.folder: every[place.folder] for place in copies}
    before = {place.folder for place in places if place.was_there}
    if state.filing_state is FilingState.UNSEEN:
        state = _first_sight(copies, here, before)
    elif here.keys() != before:
        state = _moved(state, here, before, every)

    flags = 0
    for copy in copies:
        flags |= copy.flags or 0
    if flags & _HANDS_OFF and state.filing_state is not FilingState.HELD:
        state = replace(state, filing_state=FilingState.HELD)
    if flags & _SEEN and state.read_at is None:
        state = replace(state, read_at=now)
    elif copies and not flags & _SEEN:
        state = replace(state, read_at=None)
    if state.filed_in is not None and any(_was_just_read(copy, state.filed_in, places) for copy in copies):
        labels = state.labels | {state.filed_in: Basis.CONFIRMED}
        state = replace(state, labels=labels, filed_in=None, filed_at=None)
    return state


def _was_just_read(copy: Location, filed_in: int, places: Sequence[Location]) -> bool:
    """Mail that was read before itmd moved it confirms nothing: the user may never have seen it there."""
    was_read = any(place.interpreted is not None and place.interpreted & _SEEN for place in places)
    was_unread = any(place.was_there for place in places) and not was_read
    return copy.folder == filed_in and was_unread and bool((copy.flags or 0) & _SEEN)


def _first_sight(copies: Sequence[Location], here: Mapping[int, Folder], before: set[int]) -> State:
    found = {copy.folder for copy in copies if copy.found}
    topics = [folder for folder in here.values() if folder.is_topic]
    if topics:
        labels = {topic.id: int(Basis.FOUND if topic.id in found else Basis.DELIVERED) for topic in topics}
        return State(FilingState.HELD, topics[0].tree, labels=labels)
    received = [folder for folder in here.values() if folder.role is not Role.SENT]
    if here and not received:
        return State(FilingState.UNSEEN)  # the user's own post may yet come back from its list, and is new then
    if len(received) != 1 or received[0].role is not Role.INBOX or before - here.keys():
        return State(FilingState.HELD)
    inbox = received[0]
    if inbox.id not in found:
        return State(FilingState.NEW, inbox.tree)
    return State(FilingState.BACKLOG if inbox.tree == OWN_TREE else FilingState.PENDING, inbox.tree)


def _moved(state: State, here: Mapping[int, Folder], before: set[int], every: Mapping[int, Folder]) -> State:
    """Copies have come or gone, and not by itmd's doing."""
    entered = [folder for folder in here.values() if folder.id not in before and folder.id != state.filed_in]
    left_a_topic = any(every[folder].is_topic for folder in before - here.keys())
    was_snoozed = any(every[folder].role is Role.OTHER for folder in before - here.keys())
    was_sorted = state.filed_in is not None or any(every[folder].role is not Role.INBOX for folder in state.labels)
    topics = [folder.id for folder in here.values() if folder.is_topic and folder.id != state.filed_in]
    inbox = next((folder for folder in here.values() if folder.role is Role.INBOX), None)
    junk = next((folder for folder in entered if folder.role is Role.JUNK), None)

    if any(folder.role not in (Role.INBOX, Role.SENT) for folder in entered) or (entered and was_sorted):
        state = replace(state, filing_state=FilingState.HELD)
    if junk:
        return replace(state, labels={junk.id: Basis.JUNKED}, filed_in=None, filed_at=None)
    if state.filed_in in here:  # copied elsewhere, perhaps as the first half of a move
        return replace(state, labels={topic: state.labels.get(topic, Basis.MOVED) for topic in topics})
    if not here:  # deleted, or on its way and not yet seen: it keeps what it taught
        return state
    if all(folder.role is Role.SENT for folder in here.values()):
        return state

    labels = state.labels
    if topics:
        labels = {topic: labels.get(topic, Basis.MOVED) for topic in topics}
    elif any(basis == Basis.JUNKED for basis in labels.values()):
        labels = {} if inbox else labels  # rescued from Junk, which says nothing of topics
    elif inbox and was_sorted and (inbox in entered or left_a_topic) and not was_snoozed:
        labels = {inbox.id: Basis.MOVED}
        state = replace(state, filing_state=FilingState.HELD)
    return replace(state, labels=labels, filed_in=None, filed_at=None)

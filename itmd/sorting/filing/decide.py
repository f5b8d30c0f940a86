"""Decides where inbox mail should go, as plain data. Dry runs, previews and the journal all take these decisions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from itmd.connectors.base import Flag
from itmd.model.data import NO_FOLDER, Predictions
from itmd.model.gate.threshold import Gate
from itmd.sorting.account import Account
from itmd.sorting.filing.rules import pins_of
from itmd.sorting.moves.request import request_move
from itmd.store import journal, messages, states
from itmd.store.folders import OWN_TREE, Folder
from itmd.store.journal import RunKind
from itmd.store.messages import Summary
from itmd.store.states import FilingState, State
from itmd.text import percent

AFTER_READING = 24 * 3600


@dataclass(frozen=True)
class Decision:
    message: Summary
    inbox: Folder
    target: Folder | None  # None: it stays
    reason: str
    confidence: float | None = None


def urgent_among(account: Account, mail: Sequence[Summary], flags: Mapping[int, int]) -> set[int]:
    """Unread personal mail from someone the user has written to. Nothing but an answer moves it."""
    unread = [message for message in mail if message.personal and not flags[message.id] & Flag.SEEN]
    friends = messages.correspondents_among(account.store, {message.sender for message in unread})
    return {message.id for message in unread if message.sender in friends}


def is_due(account: Account, message: Summary, state: State) -> bool:
    filing, now = account.config.filing, account.now()
    if state.tree != OWN_TREE or filing.when == "arrival":
        return True
    if filing.when == "delay":
        return not 0 <= now - message.first_seen < filing.delay_minutes * 60
    return state.read_at is not None and not 0 <= now - state.read_at < AFTER_READING


def decide(
    account: Account, inbox: Folder, mail: Sequence[Summary], made: Predictions, gate: Gate
) -> Iterator[Decision]:
    """For mail given oldest first, so that a follow-up can follow an article that is routed along with it."""
    routed: dict[str, Folder] = {}
    for decision in _decide(account, inbox, mail, made, gate, routed):
        if decision.target:
            routed[decision.message.message_id] = decision.target
        yield decision


def _decide(
    account: Account,
    inbox: Folder,
    mail: Sequence[Summary],
    made: Predictions,
    gate: Gate,
    routed: Mapping[str, Folder],
) -> Iterator[Decision]:
    """A pin comes first, then the thread of an article, then the model."""
    every, pins = account.folders.by_id, pins_of(account, inbox.tree)
    guesses = zip(made.folders[:, 0].tolist(), gate.confidence(made).tolist(), gate.sure(made).tolist(), strict=True)
    for message, (guess, confidence, is_sure) in zip(mail, guesses, strict=True):
        if pin := next((pin for pin in pins if pin.covers(message.sender, message.list_id)), None):
            target = pin.folder if pin.folder and account.fills(pin.folder) else None
            is_blocked = pin.folder and pin.folder.is_topic and not target
            yield Decision(message, inbox, target, f"{pin}{', where filing is switched off' if is_blocked else ''}")
        elif (thread := _thread_folder(account, message, inbox, every, routed)) and account.fills(thread):
            yield Decision(message, inbox, thread, f"it follows up an article in {thread.name}")
        elif guess == NO_FOLDER:
            yield Decision(message, inbox, None, "no folder has been learned yet")
        elif gate.paused:
            yield Decision(message, inbox, None, f"filing was paused. {gate.paused}", confidence)
        elif not is_sure:
            reason = f"{percent(confidence)} sure of {every[guess].name} is not sure enough"
            yield Decision(message, inbox, None, reason if confidence >= 0.5 else "no folder fits well", confidence)
        elif not account.fills(every[guess]):
            yield Decision(message, inbox, None, f"filing into {every[guess].name} is switched off", confidence)
        else:
            yield Decision(message, inbox, every[guess], f"{percent(confidence)} sure", confidence)


def _thread_folder(
    account: Account, message: Summary, inbox: Folder, every: Mapping[int, Folder], routed: Mapping[str, Folder]
) -> Folder | None:
    """The topic of an article's nearest ancestor that has one."""
    for parent in reversed(message.parents.split() if inbox.tree != OWN_TREE else []):
        if parent in routed:
            return routed[parent]
        if folder := messages.topic_holding(account.store, parent, inbox.tree):
            return every[folder]
    return None


def commit(account: Account, kind: RunKind, decisions: Sequence[Decision], otherwise: FilingState) -> int | None:
    """Journal the moves as one run, and give what stays the standing `otherwise`. Return the run, if any moves."""
    store, now, run = account.store, account.now(), None
    with store.write():
        known = states.load(store, [decision.message.id for decision in decisions])
        for decision in decisions:
            message, target = decision.message.id, decision.target
            state = known[message]
            if state.labels or state.filing_state in (FilingState.HELD, FilingState.FILED):
                continue  # the user was quicker
            journal.record_decision(store, message, decision.reason)
            states.save(
                store, message, state, replace(state, filing_state=FilingState.BACKLOG if target else otherwise), now
            )
            if target:
                run = run or journal.start_run(store, kind, now)
                request_move(account, run, message, decision.inbox.id, target.id, decision.reason, decision.confidence)
    return run

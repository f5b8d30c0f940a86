"""Makes the pin for an answer that covers more than its message, and finds the mail that goes along at once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from itmd.errors import InputError
from itmd.folders import Role
from itmd.kinds import Kind
from itmd.model.data import Basis
from itmd.sorting.account import Account
from itmd.sorting.filing.candidates import stored_candidates
from itmd.sorting.filing.decide import Cause, Prediction, decide
from itmd.sorting.filing.groups import GROUPS, groups_of, stream_in_words
from itmd.sorting.filing.judge import policy_of
from itmd.store import answering, answers, states, streams
from itmd.store.answering import Alike
from itmd.store.answers import StoredPin
from itmd.store.folders import Folder
from itmd.store.messages import Summary
from itmd.store.states import UNSORTED, FilingState, State

Cover = Literal["stream", "group", "sender", "list"]
COVERS: tuple[Cover, ...] = ("stream", "group", "sender", "list")


class Behind(StrEnum):
    """Why mail did not go along with an answer that covers it."""

    WAITING = "waiting to be read"
    MARKED = "marked as forged or spam"
    FLAGGED = "flagged"
    KEPT = "kept in the inbox by you"
    SORTED = "already sorted elsewhere"
    OUTDATED = "not yet read again by itmd"
    SPARED = "taken by another rule or pin, or too personal or urgent for Trash"


_BEHIND = {Cause.WAITS: Behind.WAITING, Cause.MARKED: Behind.MARKED, Cause.OUTDATED: Behind.OUTDATED}


def behind_in_words(behind: Mapping[Behind, int]) -> str:
    """A sentence on the mail that did not go along, if there is any."""
    why = ", ".join(f"{behind[reason]:,} {reason}" for reason in Behind if reason in behind)
    return why and f"{sum(behind.values()):,} stayed behind: {why}."


@dataclass
class Reach:
    """What a new pin does with the mail that is there."""

    going: dict[int, dict[int, State]] = field(default_factory=lambda: defaultdict(dict))  # by its folder
    behind: Counter[Behind] = field(default_factory=Counter)


def add_pin(account: Account, run: int, example: Summary, target: Folder, cover: Cover) -> StoredPin:
    """Pin the mail that is like the example in that way. `InputError` says why if there is no such thing."""
    store = account.store
    if target.role is Role.TRASH and example.kind is Kind.PERSONAL:
        raise InputError('itmd sends no personal mail to Trash by a pin. Answer "trash only" for just this message.')
    if not (takes := _what_it_takes(account, example, cover)):
        raise InputError(f"Message {example.id} has no {cover}, so the answer can't cover one.")
    pin = answers.add_pin(store, run, example.id, target.id, **takes)
    return next(each for each in answers.pins(store) if each.id == pin)


def _what_it_takes(account: Account, example: Summary, cover: Cover) -> dict[str, str | bool]:
    store = account.store
    if cover == "group":
        asked, habit = answers.asked_cover(store, example.id), streams.habits(store, [example.stream])[example.stream]
        group = asked if asked in GROUPS else next(reversed(groups_of(example.kind, habit)), None)
        return {"kind": str(group), "is_group": True} if group else {}
    if cover == "stream" and example.stream:
        words = stream_in_words(*streams.names(store, [example.stream])[example.stream])
        return {"stream": example.stream, "words": words}
    if cover == "list":
        return {"list": example.list_id} if example.list_id else {}
    if not example.sender or example.kind in (Kind.PERSONAL, Kind.LIST):
        return {"sender": example.sender} if example.sender else {}
    named = f"{example.sender_name} ({example.sender})" if example.sender_name else example.sender
    return {"firm": example.firm, "sender": example.sender, "words": f"mail from {named}"}


def reach_of(account: Account, pin: StoredPin, tree: str, without: int | None) -> Reach:
    """The inbox's mail that the pin takes. A stream's pin also takes what itmd has put elsewhere, unconfirmed."""
    store, inbox, reach = account.store, account.folders.inboxes[tree], Reach()
    alike = {each.message: each for each in answering.mail_like(store, pin, tree) if each.message != without}
    if pin.kind:  # this spares deciding on the whole inbox
        alike = {message: alike[message] for message in _in_group(account, alike, pin.kind)}
    known, free = states.load(store, alike), {}
    for message, each in alike.items():
        state = known[message]
        if _is_free(each, state, may_be_filed=bool(pin.stream)):
            free[message] = each.flags
        elif pin.folder not in state.labels and not pin.is_group:
            is_sorted = each.topic or state.labels.keys() - {inbox.id} or state.filing_state in UNSORTED
            reach.behind[Behind.SORTED if is_sorted else Behind.FLAGGED if each.is_flagged else Behind.KEPT] += 1
    mail = stored_candidates(account, free)
    for decision in decide(mail, [Prediction()] * len(mail), policy_of(account, inbox, mail)):
        message, is_taken = decision.message.id, decision.rule and decision.rule.pin == pin.id
        if is_taken and decision.cause not in _BEHIND:
            reach.going[alike[message].topic or inbox.id][message] = known[message]
        elif is_taken or not pin.is_group:
            reach.behind[_BEHIND.get(decision.cause, Behind.SPARED)] += 1
    if pin.folder == inbox.id:  # if the answer is "stays", what remains in the inbox is not left behind
        reach.behind = +Counter({Behind.SORTED: reach.behind[Behind.SORTED]})
    return reach


def _in_group(account: Account, mail: Iterable[int], group: str) -> list[int]:
    """Those of the messages that are in the group, the oldest first."""
    rows = streams.of_messages(account.store, mail)
    habits = streams.habits(account.store, {stream for _, stream, _ in rows})
    inside = {(stream, kind) for stream, kind in {row[1:] for row in rows} if group in groups_of(kind, habits[stream])}
    return [message for message, stream, kind in reversed(rows) if (stream, kind) in inside]


def _is_free(alike: Alike, state: State, may_be_filed: bool) -> bool:
    """Whether the user has said nothing of this very message."""
    if alike.is_under_way or alike.is_flagged:
        return False
    if not alike.topic:
        return state.filing_state in UNSORTED and not state.labels
    is_unconfirmed = state.filing_state is FilingState.FILED and not state.labels
    return may_be_filed and (is_unconfirmed or state.labels == {alike.topic: Basis.COVERED})

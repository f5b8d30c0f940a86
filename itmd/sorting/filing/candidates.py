"""Inbox mail with all that a decision needs to know of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from itmd.connectors.base import Flag
from itmd.kinds import WAITING_KINDS
from itmd.sorting.account import Account
from itmd.sorting.filing.needs import Need, dismissed_streams, is_dismissed, needs_of
from itmd.store import correspondents, messages, states
from itmd.store.folders import Folder
from itmd.store.messages import Summary
from itmd.store.states import FilingState
from itmd.text import DAY

FRESH = 3 * DAY  # later, mail begins to wait only if it is urgent


@dataclass(frozen=True, slots=True)
class Candidate:
    message: Summary
    filing_state: FilingState = FilingState.NEW
    read_at: float | None = None  # None while it is unread
    is_written_to: bool = False  # its sender, by the user
    need: Need = Need.NONE  # that shows while it is fresh
    is_dismissed: bool = False  # the user does not look at such mail when it waits

    @property
    def is_from_correspondent(self) -> bool:
        """Whether the user has written to its sender, and it is from no list or program."""
        return self.is_written_to and self.message.personal

    @property
    def is_urgent(self) -> bool:
        return self.message.kind in WAITING_KINDS or self.is_from_correspondent


def candidates_in(account: Account, inbox: Folder, filing_states: Iterable[FilingState]) -> list[Candidate]:
    """The inbox's unlabelled mail in these states, oldest first."""
    return stored_candidates(account, states.in_inbox(account.store, inbox.id, filing_states))


def stored_candidates(account: Account, flags: Mapping[int, int]) -> list[Candidate]:
    """The messages that have these flags, in the same order."""
    summaries, known = messages.summaries(account.store, flags), states.load(account.store, flags)
    friends, now = _correspondents_among(account, summaries.values()), account.now()
    mail = [
        Candidate(
            summaries[message],
            known[message].filing_state,
            (known[message].read_at or account.now()) if flags[message] & Flag.SEEN else None,
            summaries[message].sender in friends,
        )
        for message in flags
    ]
    return _with_needs(account, mail, [place for place, each in enumerate(mail) if _is_fresh(each, now)])


def as_if_new(account: Account, mail: Sequence[Summary], terms: Sequence[bytes] | None = None) -> list[Candidate]:
    """Messages as if they had just arrived unread. Without their `terms`, no `Need` is looked for."""
    friends = _correspondents_among(account, mail)
    candidates = [Candidate(message, is_written_to=message.sender in friends) for message in mail]
    return _with_needs(account, candidates, range(len(mail)) if terms else (), terms)


def _is_fresh(candidate: Candidate, now: float) -> bool:
    message = candidate.message
    if message.waited or message.warnings:
        return False
    if candidate.filing_state is FilingState.NEW:
        return now - message.came < FRESH
    return candidate.read_at is None and now - message.time < FRESH


def _with_needs(
    account: Account, mail: list[Candidate], fresh: Sequence[int], terms: Sequence[bytes] | None = None
) -> list[Candidate]:
    for place, need in zip(fresh, needs_of(account.store, [mail[each].message for each in fresh], terms), strict=True):
        if need:
            mail[place] = replace(mail[place], need=need)
    urgent = (each for each in mail if each.need or each.message.waited or each.is_urgent)
    dismissed = dismissed_streams(account.store, {each.message.stream for each in urgent})
    return [replace(each, is_dismissed=True) if is_dismissed(each.message, dismissed) else each for each in mail]


def _correspondents_among(account: Account, mail: Iterable[Summary]) -> set[str]:
    return correspondents.among(account.store, {message.sender for message in mail})

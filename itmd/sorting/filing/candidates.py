"""Inbox mail with all that a decision needs to know of it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from itmd.connectors.base import Flag
from itmd.sorting.account import Account
from itmd.store import correspondents, messages, states
from itmd.store.folders import Folder
from itmd.store.messages import Summary
from itmd.store.states import FilingState


@dataclass(frozen=True, slots=True)
class Candidate:
    message: Summary
    filing_state: FilingState = FilingState.NEW
    read_at: float | None = None  # None while it is unread
    is_written_to: bool = False  # its sender, by the user

    @property
    def is_from_correspondent(self) -> bool:
        """Whether the user has written to its sender, and it is from no list or program."""
        return self.is_written_to and self.message.personal


def candidates_in(account: Account, inbox: Folder, filing_states: Iterable[FilingState]) -> list[Candidate]:
    """The inbox's unlabelled mail in these states, oldest first."""
    return stored_candidates(account, states.in_inbox(account.store, inbox.id, filing_states))


def stored_candidates(account: Account, flags: Mapping[int, int]) -> list[Candidate]:
    """The messages that have these flags, in the same order."""
    summaries, known = messages.summaries(account.store, flags), states.load(account.store, flags)
    friends = _correspondents_among(account, summaries.values())
    return [
        Candidate(
            summaries[message],
            known[message].filing_state,
            (known[message].read_at or account.now()) if flags[message] & Flag.SEEN else None,
            summaries[message].sender in friends,
        )
        for message in flags
    ]


def as_if_new(account: Account, mail: Sequence[Summary]) -> list[Candidate]:
    """Messages from outside the mailbox, as if they had just arrived unread."""
    friends = _correspondents_among(account, mail)
    return [Candidate(message, is_written_to=message.sender in friends) for message in mail]


def _correspondents_among(account: Account, mail: Iterable[Summary]) -> set[str]:
    return correspondents.among(account.store, {message.sender for message in mail})

"""The account's streams, with what the user does with each and where it goes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from itmd.folders import fold
from itmd.sorting.account import Account
from itmd.sorting.filing.candidates import as_if_new
from itmd.sorting.filing.decide import rule_or_group_for
from itmd.sorting.filing.groups import stream_in_words
from itmd.sorting.filing.judge import policy_of
from itmd.sorting.filing.rules import Rule
from itmd.store import messages, streams
from itmd.store.folders import OWN_TREE, Folder
from itmd.store.messages import Summary
from itmd.store.streams import Habit

FEWEST = 2  # messages, for mail to recur


@dataclass(frozen=True)
class Stream:
    name: str
    kind: str  # its commonest
    newest: Summary
    habit: Habit
    folder: Folder | None  # where a rule or pin sends it, or else where the user files it
    rule: Rule | None

    @property
    def words(self) -> str:
        return stream_in_words(self.name, self.kind)


def senders(account: Account, query: str = "", skip: int = 0, count: int | None = None) -> list[Stream]:
    """The streams, biggest first: all of them, or a page of those whose sender has every word of the query."""
    store, inbox = account.store, account.folders.inboxes.get(OWN_TREE)
    found = [row for row in streams.biggest(store, FEWEST) if _has_words(row[0], fold(query).split())]
    if not inbox or not (newest := dict(found[skip:][:count])):
        return []
    summaries, names = messages.summaries(store, newest.values()), streams.names(store, newest)
    mail = as_if_new(account, [summaries[message] for message in newest.values()])
    policy, habits, listed = policy_of(account, inbox, mail), streams.habits(store, newest), []
    for stream, candidate in zip(newest, mail, strict=True):
        rule, usual = rule_or_group_for(candidate, policy), habits[stream].usual_folder
        folder = rule.folder if rule else account.folders.taking_mail_of(usual) if usual else None
        listed.append(Stream(*names[stream], candidate.message, habits[stream], folder, rule))
    return listed


def _has_words(stream: str, words: Sequence[str]) -> bool:
    return all(word in stream for word in words)

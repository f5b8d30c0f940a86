"""Sorting the mail that was already in the inbox: first a preview, then its moves."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from itmd.model.gate.threshold import Gate
from itmd.sorting.account import Account
from itmd.sorting.filing.decide import Decision, commit, decide, urgent_among
from itmd.sorting.models import current_model
from itmd.store import messages, states
from itmd.store.folders import Folder
from itmd.store.journal import RunKind
from itmd.store.states import FilingState
from itmd.text import counted, percent


@dataclass(frozen=True)
class Preview:
    inbox: Folder
    backlog: int
    moves: list[Decision]
    gate: Gate

    def by_folder(self) -> dict[str, list[Decision]]:
        """The fullest folder first."""
        grouped: dict[str, list[Decision]] = defaultdict(list)
        for decision in self.moves:
            assert decision.target
            grouped[decision.target.name].append(decision)
        return dict(sorted(grouped.items(), key=lambda item: -len(item[1])))

    @property
    def verdict(self) -> str:
        """How sure it is, and whether more answers would help."""
        gate = self.gate
        if gate.paused or gate.expected_precision is None:
            return gate.paused or "There are too few answers to judge by."
        advice = "More answers would let it sort more." if gate.more_answers_help else "More answers would add little."
        basis = counted(gate.checked, "checked message")
        return f"Judging by {basis}, about {percent(gate.expected_precision)} of the moves are right. {advice}"


def preview(account: Account, tree: str, into: Collection[int] = (), older_than_days: float = 0) -> Preview:
    """What `sort` would move, narrowed to some folders or to mail of some age."""
    store, inbox = account.store, account.folders.inboxes[tree]
    flags = states.in_inbox(store, inbox.id, [FilingState.BACKLOG, FilingState.PENDING])
    mail = list(messages.summaries(store, flags).values())
    urgent = urgent_among(account, mail, flags)
    newest = account.now() - older_than_days * 24 * 3600 if older_than_days else float("inf")
    mail = [message for message in mail if message.id not in urgent and message.time <= newest]
    model = current_model(account, tree)
    gate = model.backlog_gate
    decisions = decide(account, inbox, mail, model.predict([message.id for message in mail]), gate) if mail else ()
    return Preview(inbox, len(flags), [d for d in decisions if d.target and (not into or d.target.id in into)], gate)


def request_sort(account: Account, *previews: Preview) -> int | None:
    """Journal exactly the moves that were previewed, as one run, which is returned."""
    moves = [decision for shown in previews for decision in shown.moves]
    return commit(account, RunKind.SORT, moves, FilingState.BACKLOG)


SAMPLE = 400


@dataclass(frozen=True)
class Forecast:
    backlog: int
    is_exact: bool
    by_folder: list[tuple[str, int]]  # the fullest first
    verdict: str
    unread: int  # personal mail, which is not backlog and waits to be read

    @property
    def moves(self) -> int:
        return min(sum(count for _, count in self.by_folder), self.backlog)


def forecast(account: Account, tree: str) -> Forecast:
    store, inbox = account.store, account.folders.inboxes[tree]
    flags = states.in_inbox(store, inbox.id, [FilingState.BACKLOG, FilingState.PENDING])
    # Scrambled ids, so that the sample is the same from one answer to the next and the figure doesn't jitter.
    sample = sorted(flags, key=lambda message: message * 2654435761 % 2**32)[:SAMPLE]
    mail = list(messages.summaries(store, sample).values())
    urgent = urgent_among(account, mail, flags)
    mail = [message for message in mail if message.id not in urgent]
    model = current_model(account, tree)
    gate = model.backlog_gate
    decisions = decide(account, inbox, mail, model.predict([message.id for message in mail]), gate) if mail else ()
    targets = Counter(decision.target.name for decision in decisions if decision.target)
    by_folder = [(name, round(count * len(flags) / len(sample))) for name, count in targets.most_common()]
    new = states.in_inbox(store, inbox.id, [FilingState.NEW])
    unread = urgent_among(account, list(messages.summaries(store, new).values()), new)
    verdict = Preview(inbox, len(flags), [], gate).verdict
    return Forecast(len(flags), len(flags) == len(sample), by_folder, verdict, len(unread))

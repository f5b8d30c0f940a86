"""What `sort` would do, estimated from a sample: cheap enough to show after every answer."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from itmd.sorting.account import Account
from itmd.sorting.backlog import Preview
from itmd.sorting.learning import current_model
from itmd.sorting.plan import decide, urgent_among
from itmd.store import folders, messages, states
from itmd.store.states import Standing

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
    store, inbox = account.store, folders.inboxes(account.store)[tree]
    flags = states.in_inbox(store, inbox.id, [Standing.BACKLOG, Standing.PENDING])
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
    new = states.in_inbox(store, inbox.id, [Standing.NEW])
    unread = urgent_among(account, list(messages.summaries(store, new).values()), new)
    verdict = Preview(inbox, len(flags), [], gate).verdict
    return Forecast(len(flags), len(flags) == len(sample), by_folder, verdict, len(unread))

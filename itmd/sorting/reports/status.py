"""What itmd knows of an account, and why it is or isn't filing. Reads the store alone, so it is quick."""

from __future__ import annotations

from dataclasses import dataclass

from itmd.config.schema import Config
from itmd.locks import is_locked
from itmd.sorting.account import Account
from itmd.store import answers, folders, journal, locations, messages, sources, states
from itmd.store.folders import Folder
from itmd.store.messages import Category
from itmd.store.sources import Health
from itmd.store.states import FilingState
from itmd.text import counted, percent

WEEK = 7 * 24 * 3600


@dataclass(frozen=True)
class GateSummary:
    """The gate for new mail, as of the last pass."""

    paused: str | None
    checked: int
    precision: float | None
    share: float

    def __str__(self) -> str:
        if self.paused or self.precision is None:
            return f"Filing is paused. {self.paused or ''}".strip()
        return (
            f"Judging by {counted(self.checked, 'message')} of your own, itmd expects to file {percent(self.share)} "
            f"of new mail, {percent(self.precision)} of it rightly. The rest stays in the inbox."
        )


@dataclass(frozen=True)
class TreeStatus:
    inbox: Folder
    in_inbox: int
    waiting: int  # new, and not due yet
    topics: int
    labels: int
    outlook: GateSummary | None


@dataclass(frozen=True)
class AccountStatus:
    account: str
    sources: list[Health]
    trees: list[TreeStatus]
    filed_this_week: int
    answers: int
    open_moves: int
    unreadable: int
    unlisted_folders: list[str]


def save_gate_summary(account: Account, tree: str, outlook: GateSummary) -> None:
    precision = None if outlook.precision is None else float(outlook.precision)
    account.store.set_fact(f"gate:{tree}", [outlook.paused, outlook.checked, precision, float(outlook.share)])


def gate_summary_of(account: Account, tree: str) -> GateSummary | None:
    saved = account.store.fact(f"gate:{tree}")
    return GateSummary(*saved) if saved else None


def daemon_is_running(config: Config) -> bool:
    return is_locked(config.paths.daemon_lock)


def status_of(account: Account) -> AccountStatus:
    if not account.paths.store.exists():  # looking creates nothing
        return AccountStatus(account.name, [Health(account.name)], [], 0, 0, 0, 0, [])
    store = account.store
    topics = [folder for folder in account.folders.by_name.values() if folder.is_topic]
    labels = states.label_counts(store)
    watched = [sources.health(store, name) for name in (account.name, *account.config.feeds_of(account.name))]
    sending = sources.health(store, sources.DIGEST)
    return AccountStatus(
        account=account.name,
        sources=[*watched, sending] if sending.failing_since else watched,
        trees=[
            TreeStatus(
                inbox=inbox,
                in_inbox=locations.count_in(store, inbox.id),
                waiting=len(states.in_inbox(store, inbox.id, [FilingState.NEW])),
                topics=sum(topic.tree == tree for topic in topics),
                labels=sum(labels.get(topic.id, 0) for topic in topics if topic.tree == tree),
                outlook=gate_summary_of(account, tree),
            )
            for tree, inbox in account.folders.inboxes.items()
        ],
        filed_this_week=journal.count_filed(store, account.now() - WEEK),
        answers=answers.count(store),
        open_moves=len(journal.open_moves(store)),
        unreadable=messages.count_present(store, Category.UNREADABLE) + locations.count_unfetched(store),
        unlisted_folders=folders.unlisted(store),
    )

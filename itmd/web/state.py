"""What the page keeps between requests, and one request's view of it."""

from __future__ import annotations

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from itmd.config.schema import Config
from itmd.digest.timing import next_due
from itmd.errors import InputError
from itmd.sorting.account import Account
from itmd.sorting.asking.interview import Interview, best_questions
from itmd.sorting.asking.questions import Question
from itmd.sorting.filing import backlog
from itmd.sorting.filing.backlog import Preview
from itmd.sorting.reports import message as message_report
from itmd.sorting.reports.message import Text
from itmd.sorting.reports.status import AccountStatus, status_of
from itmd.store import activity, journal, sources
from itmd.store.folders import OWN_TREE, Folder
from itmd.store.sources import Health
from itmd.web.background import BackgroundCache, Result

T = TypeVar("T")

PATIENCE_SECONDS = 0.08  # after that a view comes without its slow parts, and the script fetches them
LONG_PATIENCE_SECONDS = 2
HOUR = 3600


@dataclass(frozen=True)
class Notice:
    text: str
    can_undo: bool = False


@dataclass(frozen=True)
class Offer:
    """A preview, and the name under which exactly its moves can be asked for."""

    name: str
    preview: Preview


@dataclass(frozen=True)
class Checkup:
    status: AccountStatus
    digest: Health
    next_digest: float | None


class PageState:
    """A *place* is an account's own tree or a feed's, known by the account's or the feed's name."""

    def __init__(self, config: Config, wakers: Mapping[str, Callable[[], None]], read_only: bool = False) -> None:
        self.config = config
        self.wakers = wakers  # of each account's worker
        self.read_only = read_only
        self.places = {
            place: (name, tree)
            for name in wakers
            for place, tree in {name: OWN_TREE, **{feed: feed for feed in config.feeds_of(name)}}.items()
        }
        self.interviews: dict[str, Interview] = defaultdict(Interview)
        self.offers: dict[str, Offer] = {}
        self.notice: Notice | None = None
        # All work on models takes turns, which bounds its memory. A mail server that hangs must not hold it up.
        self.computing, self.fetching = BackgroundCache(kept=24), BackgroundCache(kept=4)

    def checkups(self) -> list[Checkup]:
        found = []
        for name in self.wakers:
            with Account(self.config, name) as account:
                found.append(
                    Checkup(status_of(account), sources.health(account.store, sources.DIGEST), next_due(account))
                )
        return found

    def close(self) -> None:
        self.computing.close()
        self.fetching.close()


class RequestContext:
    """One request to one place."""

    def __init__(self, desk: PageState, place: str, is_patient: bool = False) -> None:
        self.desk, self.place = desk, place
        name, self.tree = desk.places[place]
        self.account = Account(desk.config, name)
        self.interview = desk.interviews[place]
        self._deadline = time.monotonic() + (LONG_PATIENCE_SECONDS if is_patient else PATIENCE_SECONDS)

    @cached_property
    def inbox(self) -> Folder | None:
        """None until the mailbox has been read, or the feed has delivered."""
        return self.account.folders.inboxes.get(self.tree)

    def done(self, notice: str, can_undo: bool = False) -> None:
        self.desk.notice = Notice(notice, can_undo)
        self.desk.wakers[self.account.name]()

    def learned(self, work: Callable[..., T], *arguments: Hashable) -> Result[T]:
        """`work(account, *arguments)`, as of the latest label."""
        return self._get(self.desk.computing, self._labels, work, arguments)

    def placed(self, work: Callable[..., T], *arguments: Hashable) -> Result[T]:
        """The same, for work that also depends on where the mail is."""
        return self._get(self.desk.computing, (self._labels, self._places), work, arguments)

    def question(self) -> Result[Question]:
        """The best as of the last answer if that is known in time, else the best that was chosen before it."""
        if shown := self.interview.showing(self.account):
            return Result(shown, True)
        best = self.learned(best_questions, self.tree)
        self._deadline = min(self._deadline, time.monotonic() + PATIENCE_SECONDS)  # nothing else may hold it up
        question = self.interview.showing(self.account)  # another request may have been quicker
        question = question or self.interview.advance(self.account, best.value or [], best.is_current)
        return Result(question, bool(question) or best.is_current)

    def text(self, message: int) -> Result[Text]:
        text = self._get(self.desk.fetching, None, message_report.text_of, (message,))
        if text.value and not text.value.source:  # the mailbox may be back next time
            self.desk.fetching.forget((self.place, message_report.text_of, (message,)))
        return text

    def offer(self) -> Offer | None:
        preview = self.placed(backlog.preview, self.tree)
        if not (preview.value and preview.is_current):
            return None
        moves = [(move.message.id, move.target and move.target.id) for move in preview.value.moves]
        offer = self.desk.offers[self.place] = Offer(hashlib.sha256(repr(moves).encode()).hexdigest(), preview.value)
        return offer

    def sort(self, name: str, into: Collection[int]) -> int:
        """Request those of the offered moves that go into these folders, and say how many."""
        offer = self.desk.offers.get(self.place)
        if offer is None or offer.name != name:
            raise InputError("That preview is out of date, so nothing was moved. Reload to see the new one.")
        moves = [move for move in offer.preview.moves if move.target and move.target.id in into]
        run = backlog.request_sort(self.account, replace(offer.preview, moves=moves))
        if run is None:
            raise InputError("That leaves nothing to move. Tick at least one folder.")
        self.desk.offers.pop(self.place, None)
        return len(journal.of_run(self.account.store, run))

    @cached_property
    def _labels(self) -> Hashable:
        return activity.labels_version(self.account.store), self.account.now() // HOUR

    @cached_property
    def _places(self) -> Hashable:
        return activity.places_version(self.account.store)

    def _get(
        self, lane: BackgroundCache, version: Hashable, work: Callable[..., T], arguments: tuple[Hashable, ...]
    ) -> Result[T]:
        config, name = self.desk.config, self.account.name

        def run() -> T:
            with Account(config, name) as account:
                return work(account, *arguments)

        return lane.get((self.place, work, arguments), version, run, self._deadline - time.monotonic())

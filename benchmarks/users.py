"""Scripted users, who drive the learner, gate and questions alone on real mail, for `benchmarks.fit` to watch.

There is no mailbox or store, and so no rules, waiting or caps. `benchmarks.filing` has those.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import click
import numpy as np

from benchmarks.scores import Score
from itmd.errors import ItmdError
from itmd.lab.corpus import read_corpus
from itmd.message.counting import words
from itmd.message.documents import read_document
from itmd.message.parse import parse
from itmd.model.data import (
    NO_FOLDER,
    STAYS,
    Basis,
    Floats,
    Ids,
    Labels,
    Outcomes,
    Pool,
    Predictions,
    Settings,
    TrainingData,
)
from itmd.model.ensemble import Shortlist
from itmd.model.gate.features import GateFeature
from itmd.model.learner import Learner
from itmd.model.questions.choose import choose_questions
from itmd.model.replay import replay
from itmd.store.evidence import FILED_BY_HABIT
from itmd.terms import Documents, key_of
from itmd.text import DAY

BATCH = 100
PILE_SAMPLE = 1500  # messages that are shown to the observer, some after each round of answers

# Is shown each shortlist that the ranker got, and where its messages belong.
Observer = Callable[[Shortlist, Ids], None]


@dataclass(frozen=True)
class Mailbox:
    """One owner's mail as arrays. A message's id is its place in the order of time."""

    name: str
    documents: Documents
    times: Floats
    folder: Ids  # where its owner wants each message, or STAYS
    names: dict[int, tuple[int, ...]]
    size: int  # any further messages are a test set

    @classmethod
    def read(cls, path: Path) -> Mailbox:
        if (path / "train").is_dir() and (path / "test").is_dir():
            corpus = read_corpus([path / "train"], path / "test", print)
            shuffled = np.random.default_rng(0).permutation(corpus.pool_size)
            order, times = np.append(shuffled, np.arange(corpus.pool_size, len(corpus))), np.zeros(len(corpus))
        else:
            corpus = read_corpus([path], None, print)
            times = np.array([parse(read_document(file)).date or 0.0 for file in corpus.paths])
            order = np.lexsort(([file.name for file in corpus.paths], times))
        ids = np.array([STAYS if name == "INBOX" else STAYS + 1 + at for at, name in enumerate(corpus.folders)])
        names = {int(i): tuple(map(key_of, words(name))) for i, name in zip(ids, corpus.folders, strict=True) if i}
        documents, folder = corpus.documents.take(order), ids[corpus.labels[order]]
        return cls(path.resolve().name, documents, times[order], folder, names, corpus.pool_size)

    @property
    def has_test_set(self) -> bool:
        return self.size < len(self.folder)

    def first(self, count: int) -> Mailbox:
        """The mailbox with at most so many messages, besides the test set."""
        size = min(count, self.size)
        kept = np.append(np.arange(size), np.arange(self.size, len(self.folder)))
        return Mailbox(self.name, self.documents.take(kept), self.times[kept], self.folder[kept], self.names, size)

    def with_random_dates(self) -> Mailbox:
        """The mailbox, spread over half a year. Otherwise a fit would know topical mail by its having no dates."""
        return replace(self, times=np.sort(np.random.default_rng(0).uniform(0, 180 * DAY, len(self.times))))

    def with_half_of_the_folders(self) -> Mailbox:
        """The mailbox without every second folder by size. That mail belongs in the inbox."""
        hidden = [folder for folder, _ in Counter(self.folder.tolist()).most_common()[1::2]]
        return replace(self, folder=np.where(np.isin(self.folder, hidden), STAYS, self.folder))

    def batches(self, daily: bool) -> Iterator[Ids]:
        """The first hundred, then a hundred at a time, or a day's mail if that is less."""
        yield np.arange(min(BATCH, self.size))
        days = self.times[: self.size] // DAY * daily
        starts = [start for start in range(BATCH, self.size) if start == BATCH or days[start] != days[start - 1]]
        for start, end in pairwise([*starts, self.size]):
            yield from np.split(np.arange(start, end), range(BATCH, end - start, BATCH))


def score_of(truth: Ids, guess: Ids, is_moved: np.ndarray) -> Score:
    fileable, right = truth != STAYS, guess == truth
    counts = (int(np.sum(some)) for some in (fileable, right, fileable & is_moved, is_moved, right & is_moved))
    return Score(len(truth), *counts)


class Daemon:
    """Keeps in arrays what the store would, and calls the learner as a pass does."""

    def __init__(self, mailbox: Mailbox, settings: Settings, observer: Observer | None, is_backlog: bool) -> None:
        self.mailbox, self.settings, self.observer, self.is_backlog = mailbox, settings, observer, is_backlog
        self.present = mailbox.size if is_backlog else 0  # how many messages have come
        self.label, self.guess = np.full((2, mailbox.size), NO_FOLDER)
        self.basis, self.purpose = np.zeros((2, mailbox.size), np.int64)
        self.is_read, self.is_archived, self.was_left = np.zeros((3, mailbox.size), np.bool_)
        self.features = np.zeros((mailbox.size, len(GateFeature)), np.float32)
        self.learner = Learner.build(self._training_data(), settings)

    def learn(self) -> None:
        data = self._training_data()
        self.learner = self.learner.updated(data)
        if self.learner.stale:
            self.learner = Learner.build(data, self.settings, self.learner)

    def predict(self, messages: Ids) -> Predictions:
        batch = self.learner.batch(self.learner.vectors(messages), messages)
        shortlist = self.learner.shortlist(batch)
        if self.observer and shortlist.features:
            self.observer(shortlist, self.mailbox.folder[messages])
        return self.learner.rank(batch, shortlist)

    def remember(self, messages: Ids, made: Predictions) -> None:
        """Keep the guesses. A message keeps the first."""
        new = self.guess[messages] == NO_FOLDER
        self.guess[messages[new]], self.features[messages[new]] = made.folders[new, 0], made.features[new]

    def ask(self, count: int) -> None:
        """Put questions, which are answered truthfully."""
        self.learn()
        questions = choose_questions(self.learner, self.outcomes(), count, int(np.sum(self.basis == Basis.ANSWERED)))
        asked = np.array([question.message for question in questions], np.int64)
        self.remember(asked, self.learner.predict(self.mailbox.documents.take(asked), asked))
        self.purpose[asked], self.was_left[asked] = [question.purpose for question in questions], self._left()[asked]
        self.label[asked], self.basis[asked] = self.mailbox.folder[asked], Basis.ANSWERED

    def outcomes(self) -> Outcomes:
        known = self._labels()
        known = known.take((self.guess[known.message] != NO_FOLDER) | (known.basis == Basis.ANSWERED))
        ids = known.message
        return Outcomes(
            ids, self.guess[ids], self.features[ids], known.folder, known.basis, self.purpose[ids], self.was_left[ids]
        )

    def _left(self) -> np.ndarray:
        by_hand = np.flatnonzero((self.basis == Basis.MOVED) & (self.label != STAYS))
        began = by_hand[0] if len(by_hand) >= FILED_BY_HABIT else np.inf
        return self.is_read & (self.label == NO_FOLDER) & (np.arange(self.mailbox.size) >= began)

    def _labels(self) -> Labels:
        left = self._left()
        ids = np.flatnonzero((self.label != NO_FOLDER) | left)
        folder, basis = np.where(left, STAYS, self.label), np.where(left, Basis.LEFT, self.basis)
        return Labels(ids, folder[ids], basis[ids], self.mailbox.times[ids])

    def _training_data(self) -> TrainingData:
        mailbox, ids = self.mailbox, np.flatnonzero(self.label[: self.present] == NO_FOLDER)
        arrived = np.full(len(ids), not self.is_backlog)
        pool = Pool(ids, mailbox.times[ids], ~self.is_archived[ids], np.full(len(ids), NO_FOLDER), arrived)
        return TrainingData(self._labels(), pool, mailbox.documents.take, names=mailbox.names)


def filer(
    mailbox: Mailbox,
    settings: Settings,
    observer: Observer | None = None,
    daily: bool = False,
    half: bool = False,
    archive: bool = False,
) -> Score:
    """Mail comes a batch at a time into an empty mailbox. itmd files it, then the user reads it and puts it right.

    What belongs in no folder goes to the `archive`, or stays.
    """
    mailbox = mailbox.with_half_of_the_folders() if half else mailbox
    daemon, score = Daemon(mailbox, settings, observer, is_backlog=False), Score()
    for number, batch in enumerate(mailbox.batches(daily)):
        daemon.present, truth = batch[-1] + 1, mailbox.folder[batch]
        daemon.learn()
        if number == 1:
            daemon.remember(*replay(daemon.learner))
        made = daemon.predict(batch)
        guess, is_moved = made.folders[:, 0], daemon.learner.gate(daemon.outcomes(), backlog=False).sure(made)
        daemon.remember(batch, made)
        if number:
            score += score_of(truth, guess, is_moved)

        is_labelled = (truth != STAYS) | is_moved & (not archive)
        daemon.label[batch] = np.where(is_labelled, truth, NO_FOLDER)
        daemon.basis[batch] = is_labelled * np.where(is_moved & (guess == truth), Basis.CONFIRMED, Basis.MOVED)
        daemon.is_read[batch], daemon.is_archived[batch] = True, archive & ~is_labelled
    return score


def piler(mailbox: Mailbox, settings: Settings, observer: Observer | None = None) -> Score:
    """All mail is in the inbox. The user answers five rounds of 20 questions, and runs `itmd sort`."""
    daemon = _answered(mailbox, settings, observer, [20] * 5)
    if observer:
        return Score()
    rest = daemon.learner.vectoriser.training_data.pool.message
    made = daemon.learner.predict(mailbox.documents.take(rest), rest)
    is_moved = daemon.learner.gate(daemon.outcomes(), backlog=True).sure(made)
    return score_of(mailbox.folder[rest], made.folders[:, 0], is_moved)


def beginner(
    mailbox: Mailbox, settings: Settings, observer: Observer | None = None, rounds: Sequence[int] = ()
) -> Score:
    """The training set is an inbox without folders. After some rounds of answers, the test set is classified.

    A quarter of the test set is for the observer, and is never scored.
    """
    daemon, test = _answered(mailbox, settings, observer, rounds), np.arange(mailbox.size, len(mailbox.folder))
    if observer:
        daemon.predict(test[::4])
        return Score()
    test = np.delete(test, np.s_[::4])
    made = daemon.learner.predict(mailbox.documents.take(test))
    is_sure = daemon.learner.gate(daemon.outcomes(), backlog=False).sure(made)
    return score_of(mailbox.folder[test], made.folders[:, 0], is_sure)


def _answered(mailbox: Mailbox, settings: Settings, observer: Observer | None, rounds: Sequence[int]) -> Daemon:
    daemon, rng = Daemon(mailbox, settings, observer, is_backlog=True), np.random.default_rng(0)
    for count in rounds:
        daemon.ask(count)
        daemon.learn()
        if observer:
            unlabelled = np.flatnonzero(daemon.label == NO_FOLDER)
            daemon.predict(rng.permutation(unlabelled)[: PILE_SAMPLE // len(rounds)])
    return daemon


USERS: dict[str, Callable[..., Score]] = {
    "daily": partial(filer, daily=True),
    "away": filer,
    "half": partial(filer, half=True),
    "half-archive": partial(filer, half=True, archive=True),
    "pile": piler,
    "cold-100": partial(beginner, rounds=[100]),
    "cold-dated": lambda mailbox, *rest: beginner(mailbox.with_random_dates(), *rest, rounds=[100]),
    "cold-450": partial(beginner, rounds=[100] + [50] * 7),
}


def suits(user: str, mailbox: Mailbox) -> bool:
    return user.startswith("cold") == mailbox.has_test_set


def read_mailboxes(paths: Iterable[Path]) -> list[Mailbox]:
    try:
        return [Mailbox.read(path) for path in paths]
    except ItmdError as error:
        raise click.ClickException(str(error)) from error


def parse_users(context: click.Context, parameter: click.Parameter, text: str) -> list[str]:
    return [click.Choice(list(USERS)).convert(name, parameter, context) for name in text.split(",") if name]

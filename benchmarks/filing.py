"""How much itmd files, and how rightly, in whole passes over a real Maildir with a simulated clock and user.

    python -m benchmarks.filing daily,away offices

A corpus is a mailbox or a directory of them. A mailbox has one directory of messages for each folder; those in INBOX
belong in no folder. One with the directories train and test is for the user `beginner`.
"""

from __future__ import annotations

import os
import random
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import count, groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, get_args

import click

from benchmarks.scores import HEADING, Score, mailboxes_in, row
from itmd import process
from itmd.config.loading import load_config
from itmd.folders import INBOX
from itmd.lab.choices import DaemonModel
from itmd.message.parse import parse
from itmd.sorting.account import Account
from itmd.sorting.asking.answers import Answering
from itmd.sorting.asking.questions import ask
from itmd.sorting.filing.gate_summary import gate_summary_of
from itmd.sorting.passes import run_pass
from itmd.store import messages
from itmd.store.folders import OWN_TREE
from itmd.text import DAY

HISTORY = 100  # messages that are filed already when itmd starts
LOOK_AFTER = 100  # messages, for the user who is away
ANSWERS = 100  # that the beginner gives


class Mail(NamedTuple):
    raw: bytes
    identity: bytes
    time: float
    folder: str  # where its owner wants it


def read_mail(mailbox: Path) -> list[Mail]:
    """Read a mailbox in the order of time. Mail with no date is shuffled, and a second copy is left out."""
    mail = {}
    for path in sorted(mailbox.glob("*/*")):
        message = parse(raw := path.read_bytes())
        mail[message.identity] = Mail(raw, message.identity, message.date or 0, path.parent.name.replace(".", "-"))
    return sorted(random.Random(0).sample(list(mail.values()), len(mail)), key=lambda each: each.time)


def by_day(mail: Iterable[Mail]) -> list[list[Mail]]:
    return [list(of_a_day) for _, of_a_day in groupby(mail, lambda each: each.time // DAY)]


class Owner:
    """Has a Maildir and a mail client, and itmd beside them."""

    def __init__(self, home: Path, model: str) -> None:
        self.home, self.now = home, 0.0
        self.score = Score()
        self._serial, self._inodes, self._guesses = count(), dict[Mail, int](), dict[int, str]()
        self._directory(INBOX)
        config = self.home / "config.toml"
        config.write_text(f'data_dir = "data"\nmodel = "{model}"\n[accounts.own]\nkind = "maildir"\npath = "mail"')
        self.account = Account(load_config(config), "own", clock=lambda: self.now)

    def deliver(self, mail: Iterable[Mail], is_read: bool = False, is_filed: bool = False) -> None:
        for each in mail:
            self.now = max(self.now + 1, each.time)
            path = self._new_path(each.folder if is_filed else INBOX, is_read)
            path.write_bytes(each.raw)
            os.utime(path, (self.now, self.now))
            self._inodes[each] = path.stat().st_ino

    def run(self) -> None:
        self.now += 60
        decisions = run_pass(self.account).decisions
        self._guesses |= {each.message.id: each.suggestions[0].name for each in decisions if each.suggestions}

    def receive(self, mail: Sequence[Mail]) -> None:
        """The mail arrives unread, and a pass follows each day's."""
        for arriving in by_day(mail):
            summary = gate_summary_of(self.account, OWN_TREE)
            self.score += Score(expected=(summary.share if summary else 0) * len(arriving))
            self.deliver(arriving)
            self.run()

    def answer(self, mail: Sequence[Mail], questions: int) -> None:
        """Answer truthfully, naming folders as they are needed."""
        folders, answering = {self._id(each): each.folder for each in mail}, Answering(self.account)
        for question in ask(self.account, questions):
            answering.answer(question.message.id, folders[question.message.id], create=True)
        self.run()

    def look(self, mail: Sequence[Mail]) -> None:
        """Score where this mail is now. Then read it, and move what is not in its place."""
        paths = self._paths()
        for each in mail:
            path, guess = paths[self._inodes[each]], self._guesses.get(self._id(each))
            directory = path.parent.parent
            place = INBOX if directory == self.home / "mail" else directory.name.removeprefix(".")
            is_fileable, is_moved = each.folder != INBOX, place != INBOX
            is_right = is_moved and place == each.folder
            self.score += Score(1, is_fileable, guess == each.folder, is_fileable and is_moved, is_moved, is_right)
            name = path.name.partition(":")[0]
            path.rename(self._directory(each.folder) / "cur" / f"{name}:2,S")

    def _id(self, mail: Mail) -> int:
        return messages.id_of(self.account.store, mail.identity) or 0

    def _directory(self, folder: str) -> Path:
        directory = self.home / "mail" if folder == INBOX else self.home / "mail" / f".{folder}"
        if not directory.exists():
            for part in ("cur", "new", "tmp"):
                (directory / part).mkdir(parents=True)
        return directory

    def _new_path(self, folder: str, is_read: bool) -> Path:
        name = f"{int(self.now)}.M{next(self._serial)}.benchmark"
        return self._directory(folder) / (f"cur/{name}:2,S" if is_read else f"new/{name}")

    def _paths(self) -> dict[int, Path]:
        root = self.home / "mail"
        parts = (directory / part for directory in (root, *root.glob(".*/")) for part in ("cur", "new"))
        return {entry.inode(): Path(entry.path) for part in parts if part.is_dir() for entry in os.scandir(part)}


def filer(owner: Owner, mailbox: Path, is_daily: bool) -> None:
    mail = read_mail(mailbox)
    owner.deliver(mail[:HISTORY], is_read=True, is_filed=True)
    owner.run()
    stretches = [mail[start : start + LOOK_AFTER] for start in range(HISTORY, len(mail), LOOK_AFTER)]
    for arriving in by_day(mail[HISTORY:]) if is_daily else stretches:
        owner.receive(arriving)
        owner.look(arriving)


def beginner(owner: Owner, mailbox: Path) -> None:
    owner.deliver(pile := read_mail(mailbox / "train"))
    owner.run()
    owner.answer(pile, ANSWERS)
    known = {each.identity for each in pile}
    owner.receive(test := [each for each in read_mail(mailbox / "test") if each.identity not in known])
    owner.look(test)


USERS: dict[str, Callable[[Owner, Path], None]] = {
    "daily": partial(filer, is_daily=True),
    "away": partial(filer, is_daily=False),
    "beginner": beginner,
}


@click.command(help=__doc__)
@click.argument("users", callback=lambda _, __, text: [click.Choice(list(USERS))(name) for name in text.split(",")])
@click.argument("corpora", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", default="blend", type=click.Choice(get_args(DaemonModel)))
def main(users: list[str], corpora: tuple[Path, ...], model: str) -> None:
    process.prepare_for_batch()
    print(HEADING)
    for user in users:
        scores = {}
        for mailbox in (mailbox for corpus in corpora for mailbox in mailboxes_in(corpus.resolve())):
            with TemporaryDirectory() as home:
                owner = Owner(Path(home), model)
                with owner.account:
                    USERS[user](owner, mailbox)
            scores[mailbox.name] = owner.score
            print(row(mailbox.name, user, {mailbox.name: owner.score}), flush=True)
        if len(scores) > 1:
            print(row("all", user, scores), flush=True)


if __name__ == "__main__":
    main()

"""Killed at any commit point, itmd leaves each message in one place and loses no label."""

import shutil
from collections import Counter
from itertools import count

import pytest

from itmd.connectors.maildir import disk
from itmd.model.data import Basis
from itmd.sorting.recovery import stamp
from tests.support.crashes import killed_at

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

PIN = '[[accounts.home.rules]]\nsender = "chess.example"\nfolder = "Travel"'


@pytest.fixture(params=["one file system", "two file systems"])
def small(world, request, monkeypatch):
    """A pin does the filing, so that a small mailbox serves. Across file systems, a move is a copy and a removal."""
    if request.param == "two file systems":
        monkeypatch.setattr(disk, "rename_if_possible", lambda *_: False)
    world.configure(account=PIN)
    world.with_history(each=2).run()
    return world


def each_kill(world, work):
    """From the same start each time: kill the work at its next point, recover with a pass, and yield."""
    saved = world.home / "saved"
    shutil.copytree(world.home, saved, ignore=shutil.ignore_patterns("saved"))
    contents = Counter(path.read_bytes() for path in world.files())
    for point in count():
        for part in ("mail", "data"):
            shutil.rmtree(world.home / part, ignore_errors=True)
            if (saved / part).exists():
                shutil.copytree(saved / part, world.home / part)
        if (saved / "data").exists():
            with world.account() as account:
                stamp(account)  # or itmd would notice that its data is a copy
        was_killed = killed_at(point, work)
        assert not contents - Counter(path.read_bytes() for path in world.files()), "a message is missing"
        world.run()
        assert Counter(path.read_bytes() for path in world.files()) == contents
        assert world.rows("status")[0]["open_moves"] == 0
        yield
        if not was_killed:
            assert point > 3
            return


def test_filing(small):
    mail = [small.deliver("Chess"), small.deliver("Chess", flags="S")]
    for _ in each_kill(small, small.run):
        assert [(small.where(raw), small.labels(raw)) for raw in mail] == [("Travel", {})] * 2
        assert sorted(row["id"] for row in small.rows("log")) == sorted(map(small.id_of, mail))


def test_twins_that_differ_only_past_their_identity_both_survive(small):
    start = small.writer.mail("Chess") + b"padding " * 20_000
    twins = [small.put(start + ending) for ending in (b"one\n", b"two\n")]
    for _ in each_kill(small, small.run):
        assert [small.where(raw) for raw in twins] == ["Travel"] * 2


def test_an_answer(small):
    raw = small.deliver("Family")
    small.run()
    message, ends = small.id_of(raw), []
    for _ in each_kill(small, lambda: small.itmd("label", "--create", message, "Home")):
        ends.append((small.where(raw), small.labels(raw)))
    answered = ("Home", {"Home": Basis.ANSWERED})
    first = ends.index(answered)
    assert ends == [("INBOX", {})] * first + [answered] * (len(ends) - first)


@pytest.mark.parametrize("singly", [True, False])
def test_an_undo(small, singly):
    raw = small.deliver("Chess")
    small.run()
    arguments, ends = [small.id_of(raw)] if singly else [], []
    for _ in each_kill(small, lambda: small.itmd("undo", *arguments)):
        ends.append((small.where(raw), small.labels(raw)))
    undone = ("INBOX", {"INBOX": Basis.MOVED} if singly else {})
    first = ends.index(undone)
    assert ends == [("Travel", {})] * first + [undone] * (len(ends) - first)


def test_the_first_migration_and_sync(world):
    world.configure(account=PIN)
    known = world.with_history(each=2).deliver("Travel", "Travel")
    backlog = world.deliver("Chess")
    for _ in each_kill(world, world.run):
        assert (world.labels(known), world.where(backlog)) == ({"Travel": Basis.FOUND}, "INBOX")

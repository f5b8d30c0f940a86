"""A store that was in use under a released format goes on working, beside the mailbox that it was made on."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from sqlite_utils import Database

from itmd.model.data import Basis
from itmd.sorting.sync import reread
from itmd.store import journal, record
from itmd.store.schema import migrations
from tests.support.invented import STORED_FILLER, Writer
from tests.support.outcomes import labels
from tests.support.world import DAY, ME


@pytest.fixture
def old(world):
    world.writer = Writer(filler=STORED_FILLER)
    (paths := world.account().paths).make()
    with closing(sqlite3.connect(paths.store)) as connection:
        migrations.apply(Database(connection), stop_before="kinds_rules_and_history")
        connection.executescript(Path(__file__).with_name("format-1-rows.sql").read_text())
        connection.execute("UPDATE facts SET value = json_quote(?) WHERE name = 'mailbox'", [str(world.root)])
        connection.executescript("PRAGMA user_version = 1")
    world.configure(account='[[accounts.home.rules]]\nsender = "travel.example"\nfolder = "Travel"')
    return SimpleNamespace(
        found=world.deliver("Travel", "Travel", "S"),
        sent=world.deliver("Family", "Sent", "S", From=ME, To=None, Bcc="ann@family.example"),
        answered=world.deliver("Chess", "Chess", From="club@chess.example"),
        covered=world.deliver("Chess", "Chess", From="club@chess.example"),
        sorted=world.deliver("Travel", "Travel", From="desk@travel.example"),
        pinned=world.deliver("Chess", "Chess", From="club@chess.example"),
        forged=world.deliver("Travel", From="desk@travel.example", X_Spam_Flag="YES"),
    )


def test_labels_pins_and_the_journal_survive(world, old):
    world.run()
    taught = [world.labels(raw) for raw in (old.found, old.answered, old.covered, old.sorted)]
    assert taught == [{"Travel": Basis.FOUND}, {"Chess": Basis.ANSWERED}, {"Chess": Basis.COVERED}, {}]
    assert [row["folder"] for row in world.rows("log")] == ["Chess", "Chess", "Travel", "Chess"]
    with world.account() as account:
        moves = journal.select(account.store, "1 ORDER BY moves.id")
        assert [move.rule for move in moves if move.target == moves[0].target] == [None, "pin 1", "pin 1"]
        assert [move.dropped for move in moves if move.dropped] == [journal.Drop.STOPPED]
        assert len(record.arrivals(account.store, "")) == 2


@pytest.mark.parametrize(("run", "returned"), [(1, ["answered", "covered"]), (3, ["sorted"]), (4, ["pinned"])])
def test_an_old_run_can_be_undone(world, old, run, returned):
    world.itmd("undo", "--run", run, "--yes")
    assert [name for name, raw in vars(old).items() if world.where(raw) == "INBOX"] == [*returned, "forged"]
    assert [world.labels(getattr(old, name)) for name in returned] == [{}] * len(returned)


def test_it_reads_what_old_rows_lack_a_share_at_a_time_and_files_on(world, old, monkeypatch):
    monkeypatch.setattr(reread, "IN_ONE_PASS", 2)  # of the three that are still under their old keys
    world.configure(account='[[accounts.home.rules]]\nsender = "*.example"\nfolder = "Travel"')
    letter, other = (world.deliver("Family", From=f"{name}@family.example") for name in ("ann", "stranger"))
    assert world.run().has_more
    assert [world.where(raw) for raw in (old.forged, letter, other)] == ["INBOX", "INBOX", "Travel"]
    assert "read again" in world.itmd("status").output
    assert not world.run().has_more
    assert world.rows("status")[0]["outdated"] == 0


@pytest.fixture
def second(world):
    """A store of format 2, with a successor, a renamed folder, and one that was on hold for holding another's mail."""
    world.writer = Writer(filler=STORED_FILLER)
    (paths := world.account().paths).make()
    with closing(sqlite3.connect(paths.store)) as connection:
        connection.executescript(Path(__file__).with_name("format-2.sql").read_text())
        connection.execute("UPDATE facts SET value = json_quote(?) WHERE name = 'mailbox'", [str(world.root)])
        connection.commit()
        world.skew = connection.execute("SELECT max(first_seen) FROM messages").fetchone()[0] + 60 - time.time()
    world.configure('model = "naive-bayes"', '[[accounts.home.rules]]\nsender = "python.example"\nfolder = "Snakes"')
    world.create("Travel"), world.create("Family")
    return SimpleNamespace(
        receipts=[world.deliver("Receipts", "Receipts/2026", "S") for _ in range(10)],
        trips=[world.deliver("Travel", "Finance", "S") for _ in range(5)],
        post=world.deliver("Lists/python", "Python", "S"),
        deleted=world.writer.mail("Family"),
        club=[world.deliver("Chess", "Chess", From="club@chess.example") for _ in range(2)],
        new=[world.deliver("Receipts", "Receipts/2027", "S", From=f"writer{n % 3}@receipts.example") for n in range(4)],
    )


def test_successors_former_names_pins_groups_and_the_record_survive(world, second):
    world.writer = Writer(1)
    post, letter = world.deliver("Lists/python"), world.deliver("Chess", From="club@chess.example")
    world.run()
    assert (world.where(post), world.where(letter)) == ("Python", "Chess")
    assert labels(world, second.receipts[0]) == {"Receipts/2027": Basis.FOUND}
    assert world.doubts() == ["Most of the mail of Travel is now in Finance."]
    assert [row["folder"] for row in world.rows("pins")] == ["Python", "Chess", "Receipts/2027"]
    with world.account() as account:
        assert len(record.arrivals(account.store, "")) == 6
    world.itmd("undo", "--run", 1, "--yes")
    assert set(map(world.where, second.club)) == {"INBOX"}


def test_mail_that_was_deleted_before_the_upgrade_is_forgotten_in_time(world, second):
    world.run()
    assert labels(world, second.deleted) == {"Family": Basis.FOUND}
    world.skew += 90 * DAY
    world.run()
    assert not any(b"family.example" in path.read_bytes() for path in world.account().paths.files())

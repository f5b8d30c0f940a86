"""A damaged or foreign store, a full disk, a clock that jumps, and a mailbox that changes under a pass."""

import errno
import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from itmd.connectors.maildir.mailbox import Maildir
from itmd.errors import ConnectorError
from itmd.model.data import Basis
from itmd.store import backup, journal, snapshots
from itmd.store.database import Store
from tests.support.world import DAY


def store_of(world):
    return world.home / "data/accounts/home/store.sqlite"


def damage(path, how):
    raw = bytearray(path.read_bytes())
    if how == "truncated":
        del raw[len(raw) // 2 :]
    else:
        start = 0 if how == "overwritten" else 4096 * 8
        raw[start:] = random.Random(0).randbytes(len(raw) - start)
    path.write_bytes(raw)
    return bytes(raw)


@pytest.mark.parametrize("how", ["overwritten", "truncated", "past its first pages"])
def test_a_damaged_store_is_restored_and_kept(filer, how):
    answered = filer.deliver("Chess", flags="F")
    filer.run()
    filer.itmd("label", filer.id_of(answered), "INBOX")
    filer.skew = 2 * DAY
    filer.run()  # backs up
    arrived = filer.deliver("Travel")
    damaged = damage(store_of(filer), how)
    filer.run()
    assert [path.read_bytes() for path in store_of(filer).parent.glob("damaged-*.sqlite")] == [damaged]
    assert filer.labels(answered) == {"INBOX": Basis.ANSWERED}
    later = filer.deliver("Travel")
    filer.run()
    assert (filer.where(arrived), filer.where(later)) == ("INBOX", "Travel")


def test_with_a_damaged_backup_too_the_mailbox_is_learned_anew(filer):
    arrived = filer.deliver("Travel")
    for path in (store_of(filer), store_of(filer).with_suffix(".backup")):
        damage(path, "overwritten")
    filer.run()
    later = filer.deliver("Travel")
    filer.run()
    assert (filer.where(arrived), filer.where(later)) == ("INBOX", "Travel")


def test_a_store_from_a_newer_version_is_refused_untouched(filer):
    with closing(sqlite3.connect(store_of(filer))) as connection:
        connection.execute("PRAGMA user_version = 999")
    before, raw = store_of(filer).read_bytes(), filer.deliver("Travel")
    assert "Upgrade itmd" in filer.itmd("run", "--once", status=1).stderr
    assert (store_of(filer).read_bytes(), filer.where(raw)) == (before, "INBOX")


@pytest.mark.parametrize("how", ["overwritten", "truncated", "from another version"])
def test_a_bad_model_file_is_rebuilt(filer, how):
    (path,) = store_of(filer).parent.glob("model-*.npz")
    snapshots.save(path, "another signature", {}) if how == "from another version" else damage(path, how)
    bad, raw = path.read_bytes(), filer.deliver("Travel")
    filer.run()
    assert filer.where(raw) == "Travel"
    assert path.read_bytes() != bad


def test_a_full_disk_under_the_store_loses_nothing(filer, monkeypatch):
    def with_no_room_to_grow(store, path, real=Store.__init__):
        real(store, path)
        store.execute(f"PRAGMA max_page_count = {store.value('PRAGMA page_count')}")

    mail = [filer.deliver("Travel") for _ in range(100)]
    with monkeypatch.context() as patch:
        patch.setattr(Store, "__init__", with_no_room_to_grow)
        assert "disk is full" in filer.itmd("run", "--once", status=1).stderr
    filer.run()
    assert len(filer.rows("log", "--count", 1000)) >= 95
    assert all(len(filer.paths(raw)) == 1 for raw in mail[::10])


def test_a_full_disk_right_after_a_move_loses_nothing(filer, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    raw = filer.deliver("Travel")
    with monkeypatch.context() as patch:
        patch.setattr(journal, "mark_copied", full)
        assert "disk is full" in filer.itmd("run", "--once", status=1).stderr
    filer.run()
    assert (filer.where(raw), filer.labels(raw), len(filer.rows("log"))) == ("Travel", {}, 1)


@pytest.mark.parametrize("jump", [-3650 * DAY, 3650 * DAY])
def test_a_clock_that_jumps_moves_nothing_twice_and_stops_nothing(filer, jump):
    mail = []
    for filer.skew in (0, jump, 0):
        mail.append(filer.deliver("Travel"))
        filer.run()
    assert [filer.where(raw) for raw in mail] == ["Travel"] * 3
    assert len(filer.rows("log")) == 3


@pytest.mark.parametrize("during", ["changes", "fetch", "flags", "move"])
def test_a_folder_renamed_in_the_middle_of_a_pass(filer, monkeypatch, during):
    def rename_first(*arguments, real=getattr(Maildir, during)):  # noqa: B008
        if filer.directory("Travel").exists():
            filer.directory("Travel").rename(filer.directory("Trips"))
        return real(*arguments)

    known, raw = filer.deliver("Travel", "Travel"), filer.deliver("Travel")
    with monkeypatch.context() as patch:
        patch.setattr(Maildir, during, rename_first)
        filer.run()
    later = filer.deliver("Travel")
    filer.run()
    assert [filer.where(each) for each in (known, raw, later)] == ["Trips"] * 3
    assert (list(filer.labels(known)), filer.labels(raw)) == (["Trips"], {})
    assert not filer.directory("Travel").exists()


@pytest.mark.parametrize("doing", ["flag", "move", "delete"])
def test_the_user_wins_between_the_plan_and_the_move(filer, monkeypatch, doing):
    def interfere_first(*arguments, real=Maildir.flags):
        monkeypatch.undo()
        {"flag": filer.set_flags, "move": filer.move, "delete": filer.set_flags}[doing](raw, argument)
        return real(*arguments)

    raw, argument = filer.deliver("Travel"), {"flag": "F", "move": "Receipts", "delete": "T"}[doing]
    monkeypatch.setattr(Maildir, "flags", interfere_first)
    filer.run()
    filer.run()
    assert (filer.where(raw), filer.rows("log")) == ("Receipts" if doing == "move" else "INBOX", [])


def test_a_missing_maildir_is_named(world):
    shutil.rmtree(world.root)
    assert f"{world.root} does not exist" in world.itmd("run", "--once", status=1).stderr


def test_a_read_only_maildir_is_named_and_filing_resumes(filer, monkeypatch):
    raw = filer.deliver("Travel")
    with monkeypatch.context() as patch:
        patch.setattr("os.access", lambda _, mode, **__: not mode & os.W_OK)  # permissions would not stop root
        assert "read-only" in filer.itmd("run", "--once", status=1).stderr
        assert "read-only" in filer.itmd("status").output
    assert filer.where(raw) == "INBOX"
    filer.run()
    assert filer.where(raw) == "Travel"


def test_a_folder_that_keeps_failing_holds_up_no_other(filer, monkeypatch):
    def fail_for_travel(mailbox, folder, keys, target, real=Maildir.move):
        if target == "Travel":
            raise ConnectorError("Travel's disk is full.")
        return real(mailbox, folder, keys, target)

    monkeypatch.setattr(Maildir, "move", fail_for_travel)
    stuck, other = filer.deliver("Travel"), filer.deliver("Receipts")
    assert filer.run().refusals
    assert (filer.where(stuck), filer.where(other)) == ("INBOX", "Receipts")
    filer.skew = 2 * DAY
    filer.run()
    assert not filer.run().refusals
    assert "disk is full" in filer.itmd("explain", filer.id_of(stuck)).output


def test_a_failing_backup_is_reported_and_stops_nothing(filer, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(backup, "replacing", full)
    filer.skew, raw = 2 * DAY, filer.deliver("Travel")
    filer.run()
    assert (filer.where(raw), "could not be backed up" in filer.itmd("status").output) == ("Travel", True)

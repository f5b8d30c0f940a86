"""Deleted mail is forgotten within 90 days, whatever it taught."""

import shutil
import time
import zlib

import numpy as np
import pytest

from itmd.store import correspondents, messages
from tests.support import invented
from tests.support.digests import Reader
from tests.support.outcomes import verdict
from tests.support.world import DAY, ME

SECRETS = (b"sarcoidosis", b"biopsy", b"oncology")


def private(world, topic="Family", folder="INBOX", flags="", **headers):
    usual = {"Subject": "biopsy", "From": "Oncology <desk@oncology.example>", "Message_ID": "<1@oncology.example>"}
    return world.put(world.writer.mail(topic, **usual | headers) + b"sarcoidosis\n", folder, flags)


def holding(world):
    """The files that hold a secret word, or the key that the model knows it by."""
    paths = world.account().paths
    found = [path.name for path in paths.files() for word in SECRETS if word in path.read_bytes().lower()]
    for snapshot in paths.snapshots():
        with np.load(snapshot) as arrays:
            numbers = [array.astype(np.int64).ravel() for array in arrays.values() if array.dtype.kind in "iu"]
        if any(zlib.crc32(SECRETS[0]) in array >> shift for array in numbers for shift in range(9)):
            found.append("model")
    return set(found)


def run_on(world, *days):
    for day in days:
        world.skew = day * DAY
        world.run()


@pytest.mark.parametrize("taught", [None, "Travel", "Junk", "INBOX"])
@pytest.mark.parametrize("how", ["deleted", "in Trash"])
def test_it_leaves_every_file(world, taught, how):
    raw, paths = private(world.with_history(2)), world.account().paths
    world.run()
    if taught == "Junk":
        world.move(raw, taught)
    elif taught:
        world.itmd("label", world.id_of(raw), taught)
    run_on(world, 2, 4)
    shutil.copy(paths.store, paths.damaged_store(time.time()))
    assert len(holding(world) - {"model"}) == 4
    world.delete(raw) if how == "deleted" else world.move(raw, "Trash")
    with world.account() as daemon:
        assert daemon.folders.by_name  # its connection keeps the write-ahead log in being
        run_on(world, 50, 93)
        assert not holding(world)
        assert paths.snapshots() and all(path.exists() for path in paths.backups)
        assert messages.words(daemon.store, map(zlib.crc32, invented.TOPICS["Travel"].encode().split()))


def test_so_it_does_if_a_digest_quoted_it_or_the_user_had_written_back(world):
    raw, answer = private(world), private(world, folder="Sent", From=ME, To="desk@oncology.example")
    kept = world.deliver("Family", "Sent", From=ME, To="ann@family.example")
    assert "biopsy" in Reader(world, topics=()).digest().text
    world.delete(raw), world.delete(answer)
    run_on(world, 1, 91)
    with world.account() as account:
        assert (holding(world), correspondents.count(account.store), world.where(kept)) == (set(), 1, "Sent")


def test_the_log_the_record_and_a_pin_stay(filer):
    raw, pinned = private(filer, "Travel", From="writer1@travel.example"), filer.deliver("Chess")
    filer.run()
    filer.set_flags(raw, "S")
    filer.itmd("label", "--create", "--cover", "sender", filer.id_of(pinned), "Chess")
    filer.delete(raw), filer.delete(pinned)
    run_on(filer, 0, 90)
    assert not holding(filer) and verdict(filer, raw)[0] == "right"
    assert [(row["subject"], row["from"]) for row in filer.rows("log")] == [("(deleted and forgotten)", "")] * 2
    assert "@chess.example" in filer.itmd("pins").output


def test_mail_that_comes_back_is_read_again_and_is_not_new(filer):
    raw = private(filer, "Travel", "Travel", "S")
    filer.run()
    filer.set_flags(raw, "ST")
    run_on(filer, 0, 90)
    filer.set_flags(raw, "S")
    run_on(filer, 91, 200)
    assert holding(filer) and filer.where(raw) == "Travel"


def test_mail_that_is_kept_or_archived_goes_on_teaching(filer):
    raw = private(filer, "Travel", "Travel", "S")
    filer.run()
    filer.move(raw, "Archive", "S")
    run_on(filer, 0, 200)
    assert "store.sqlite" in holding(filer)


@pytest.mark.parametrize("is_seen_read", [True, False])
def test_a_folder_whose_mail_is_always_read_and_deleted_keeps_being_filled(filer, is_seen_read):
    for path in list(filer.directory("Travel").glob("cur/*")):
        path.unlink()
    for day in range(0, 300, 30):
        filer.skew = day * DAY
        mail = [filer.deliver("Travel", Date=None) for _ in range(4)]
        filer.run()
        assert (day, set(map(filer.where, mail))) == (day, {"Travel"})
        for raw in mail if is_seen_read else ():
            filer.set_flags(raw, "S")
        filer.run()
        for raw in mail:
            filer.delete(raw)
        filer.run()

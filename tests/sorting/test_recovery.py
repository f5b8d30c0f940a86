"""A lost store, an old copy of the data, a restored mailbox, and rescued mail."""

import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from itmd.model.data import Basis
from itmd.sorting.passes import run_pass
from itmd.store.database import Store
from tests.support.outcomes import labels
from tests.support.world import DAY

TOPICS = ("Travel", "Receipts", "Chess")
RULES = "".join(f'[[accounts.home.rules]]\nsender = "{t.lower()}.example"\nfolder = "{t}"\n' for t in TOPICS)
IGNORED = '[accounts.home.folders]\nHeld = { role = "ignore" }\n'
HOUR = 3600


@pytest.fixture
def user(world):
    """Rules do the filing, so that a small mailbox serves."""
    world.configure('model = "naive-bayes"', RULES + IGNORED)
    for topic in TOPICS:
        world.deliver(topic, topic, "S")
    world.run()
    world.paths_of_data = world.account().paths
    return world


def answer_and_back_up(user, folder="INBOX"):
    raw = user.deliver("Family")
    user.run()
    user.itmd("label", user.id_of(raw), folder)
    user.skew += 2 * DAY
    user.run()
    return raw


def blank(path):
    path.unlink()
    Store(path).close()


LOSSES = {
    "deleted": Path.unlink,
    "emptied": lambda path: path.write_bytes(b""),
    "overwritten": lambda path: path.write_bytes(b"no database" * 1000),
    "blank": blank,
}


@pytest.mark.parametrize("how", LOSSES)
@pytest.mark.parametrize("command", [["status"], ["run", "--once"]])
def test_any_command_restores_a_lost_store_and_leaves_the_backups(user, how, command):
    answered, paths = answer_and_back_up(user), user.paths_of_data
    backups = [path.read_bytes() for path in paths.backups]
    LOSSES[how](paths.store)
    assert "restored from its backup" in user.itmd(*command).stderr
    assert (user.labels(answered), [path.read_bytes() for path in paths.backups]) == ({"INBOX": 4}, backups)


@pytest.mark.parametrize("how", ["deleted", "emptied"])
def test_a_running_daemon_notices_the_loss(user, how):
    answered = answer_and_back_up(user)
    with user.account() as account:
        assert account.folders.by_name
        LOSSES[how](account.paths.store)
        with account.lock():
            assert "Travel" in account.folders.by_name
    assert user.labels(answered) == {"INBOX": Basis.ANSWERED}


@pytest.mark.parametrize("how", ["deleted", "emptied", "overwritten"])
def test_the_older_backup_serves_if_the_newer_is_lost_too(user, how):
    first, paths = answer_and_back_up(user), user.paths_of_data
    answer_and_back_up(user)
    LOSSES[how](paths.store), LOSSES[how](paths.backups[0])
    user.run()
    assert user.labels(first) == {"INBOX": Basis.ANSWERED}


def test_a_backup_of_the_first_format_is_restored(world):
    (paths := world.account().paths).make()
    with closing(sqlite3.connect(paths.backups[0])) as connection:
        connection.executescript((Path(__file__).parents[1] / "store/format-1.sql").read_text())
    assert len(world.rows("log")) == 2
    assert sorted(path.name for path in paths.path.iterdir()) == ["lock", "store.backup", "store.sqlite"]


def test_after_a_purge_nothing_comes_back(user):
    answered = answer_and_back_up(user)
    user.itmd("purge", "--yes")
    user.run()
    assert user.labels(answered) == {}


@pytest.mark.parametrize("how", ["store copied back", "copied over", "directory copied back", "directory renamed back"])
def test_an_old_copy_of_the_data_files_nothing_again(user, how):
    data, saved = user.home / "data", user.home / "saved"
    shutil.copytree(data, saved)
    put_back = user.deliver("Travel")
    user.run()
    user.move(put_back, "INBOX")
    user.run()
    if how == "store copied back":
        shutil.copy(saved / "accounts/home/store.sqlite", user.paths_of_data.store)
    elif how == "copied over":
        shutil.copytree(saved, data, dirs_exist_ok=True)
    else:
        shutil.rmtree(data)
        shutil.copytree(saved, data) if how == "directory copied back" else saved.rename(data)
    since = user.deliver("Travel")
    os.utime(*user.paths(since), (time.time() + 0.02,) * 2)  # the kernel's clock is coarse
    user.run()
    assert (user.where(put_back), user.where(since)) == ("INBOX", "Travel")


def file_in_passes(user, *passes):
    mail = []
    for topics in passes:
        mail += [user.deliver(topic) for topic in topics]
        user.run()
    return mail


def test_a_restored_mailbox_teaches_nothing_and_is_not_filed_again(user):
    for _ in range(20):  # so that mail which is read and left in the inbox would count
        user.deliver("Family", "Family", "S")
    earlier, since = file_in_passes(user, TOPICS * 2), file_in_passes(user, TOPICS * 2, TOPICS * 2)
    for raw in since[1:]:
        user.move(raw, "INBOX", "S")
    user.run()
    user.itmd("sort", "--yes")
    assert {user.where(raw) for raw in since[1:]} == {"INBOX"}
    assert (user.labels(since[1]), labels(user, since[-1])) == ({}, {})
    user.move(earlier[-1], "INBOX")
    run_in(user, 1)
    assert user.labels(earlier[-1]) == {"INBOX": Basis.MOVED}


@pytest.mark.parametrize(
    ("answers", "where", "taught"),
    [("a", "Travel", "Travel"), ("b", "INBOX", "Travel"), ("c", "INBOX", "INBOX"), ("cab", "INBOX", "Travel")],
)
def test_a_restore_that_is_seen_a_little_at_a_time_raises_one_doubt(user, answers, where, taught):
    mail = file_in_passes(user, TOPICS * 4)
    user.set_flags(mail[0], "S")
    user.run()
    for raw in mail[::3] + mail[1::3] + mail[2::3]:
        user.move(raw, "INBOX", "S")
        user.run()
    assert user.doubts() == ["12 filed messages came back to the inbox at once."]
    assert [user.labels(raw) for raw in mail] == [{"Travel": Basis.CONFIRMED}] + [{}] * 11
    for letter in answers:
        user.itmd("doubts", 1, letter)
    assert (user.where(mail[0]), user.where(mail[3]), list(user.labels(mail[0]))) == (where, where, [taught])


@pytest.mark.parametrize(
    ("topics", "returned"),
    [
        (["Travel"] * 12, slice(None)),  # from one folder
        (["Travel", "Receipts"] * 6 + ["Chess"] * 6, slice(12)),  # but none of the latest
        (TOPICS * 6, slice(None, None, 2)),  # half
        (TOPICS, slice(None)),  # a few
    ],
)
def test_any_other_return_is_a_correction(user, topics, returned):
    mail = file_in_passes(user, topics)[returned]
    for raw in mail:
        user.move(raw, "INBOX")
    user.run()
    assert user.labels(mail[0]) == user.labels(mail[-1]) == {"INBOX": Basis.MOVED}


def arrived(user, hours, folder="INBOX", flags=""):
    """A message whose time of arrival is so many hours from now."""
    raw = user.deliver("Travel", folder, flags)
    os.utime(*user.paths(raw), (time.time() + hours * HOUR,) * 2)
    return raw


def run_in(user, hours):
    user.skew = hours * HOUR
    user.run()


def test_mail_rescued_from_an_ignored_folder_is_not_new(user):
    for hour in (1, 4):
        rescued = arrived(user, hour, "Held")
        run_in(user, hour + 1)
        user.move(rescued, "INBOX", "S")
        run_in(user, hour + 2)
        assert user.where(rescued) == "INBOX"


def test_mail_that_comes_late_or_while_itmd_is_off_is_new(user):
    run_in(user, 2)
    synced_late, read_meanwhile = arrived(user, 1), arrived(user, 3, flags="S")
    run_in(user, 48)
    assert (user.where(synced_late), user.where(read_meanwhile)) == ("Travel", "Travel")


def test_mail_whose_arrival_was_rounded_down_is_new(user):
    second = int(time.time()) + 10
    with user.account() as account:
        account.now = lambda: second + 0.9
        run_pass(account)
    raw = user.deliver("Travel", flags="S")
    os.utime(*user.paths(raw), (second, second))
    run_in(user, 1)
    assert user.where(raw) == "Travel"


def test_a_clock_that_is_hours_ahead_does_not_stop_the_filing(user):
    for hour in range(1, 3):
        last = arrived(user, hour)
        run_in(user, hour + 5)
    assert user.where(last) == "Travel"

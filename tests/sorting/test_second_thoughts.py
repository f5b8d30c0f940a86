"""Changes to the mailbox that are made in two steps, made twice, or taken back."""

import shutil

import pytest

from tests.support.world import DAY, FILED_TOPICS

PINNED = "a@pinned.example"


def files(world, folder):
    return sorted(world.directory(folder).glob("*/*"))


def move_all(world, source, target):
    for path in files(world, source):
        world.move(path.read_bytes(), target, "S")
    world.run()


def where_new(world, topic="Travel", **headers):
    raw = world.deliver(topic, Date=None, **headers)
    world.run()
    return world.where(raw)


def pin(world, folder):
    raw = world.deliver("Chess", From=PINNED)
    world.run()
    world.itmd("label", "--create", "--cover", "sender", world.id_of(raw), folder)


def test_a_heap_that_is_moved_and_moved_back_leaves_no_trace(filer):
    move_all(filer, "Travel", "Oops")
    move_all(filer, "Oops", "Travel")
    assert (filer.doubts(), where_new(filer)) == ([], "Travel")
    shutil.rmtree(filer.directory("Oops"))
    assert where_new(filer) == "Travel"


def test_a_heap_that_is_copied_and_deleted_later_raises_the_doubt(filer):
    paths = files(filer, "Travel")
    for path in paths:
        filer.put(path.read_bytes(), "Old", "S")
    filer.run()
    filer.skew = DAY
    for path in paths:
        path.unlink()
    filer.run()
    assert (filer.doubts(), where_new(filer)) == (["Most of the mail of Travel is now in Old."], "INBOX")


def test_a_split_says_nothing_of_a_later_heap(filer):
    for path in files(filer, "Travel")[:60]:
        filer.move(path.read_bytes(), "Old", "S")
    filer.run()
    filer.answer_doubt("c")
    filer.skew = 100 * DAY
    move_all(filer, "Travel", "Old")
    assert len(filer.doubts()) == 1


def test_each_restore_raises_its_doubt_though_a_small_folder_has_lost_nothing(filer):
    filer.configure(account='[[accounts.home.rules]]\nsender = "chess.example"\nfolder = "Chess"')
    filer.create("Chess")
    mail = [filer.deliver(topic) for topic in FILED_TOPICS * 4]
    assert where_new(filer, "Chess") == "Chess"
    for day in range(2):
        filer.skew = day * DAY
        for raw in mail:
            filer.move(raw, "INBOX")
        filer.run()
        assert filer.doubts() == ["12 filed messages came back to the inbox at once."]
        filer.answer_doubt("a")


def test_a_pin_follows_its_folder_into_the_archive(filer):
    filer.create("Archive")
    pin(filer, "Chess")
    shutil.rmtree(filer.directory("Chess"))
    filer.run()
    filer.answer_doubt("Archive")
    assert (where_new(filer, "Chess", From=PINNED), filer.doubts()) == ("Archive", [])


@pytest.mark.parametrize("named_by", ["pin", "rule"])
def test_a_folder_is_missed_though_its_subfolder_is_still_there(filer, named_by):
    filer.deliver("Chess", "Clients/Acme", "S")
    filer.create("Clients")
    if named_by == "pin":
        pin(filer, "Clients")
    else:
        filer.configure(account=f'[[accounts.home.rules]]\nsender = "{PINNED}"\nfolder = "Clients"')
    filer.run()
    shutil.rmtree(filer.directory("Clients"))
    assert where_new(filer, From=PINNED) == "INBOX"
    assert filer.doubts() == [f"Clients has gone, and a {named_by} names it."]


def test_an_ignored_folder_stays_unread_if_its_new_one_is_seen_first(filer):
    filer.configure(account='[accounts.home.folders]\nPrivate = { role = "ignore" }')
    secret = filer.deliver("Family", "Private", "S")
    filer.run()
    filer.create("Mine")
    filer.run()
    filer.move(secret, "Mine", "S")
    shutil.rmtree(filer.directory("Private"))
    filer.run()
    assert (filer.id_of(secret), len(filer.doubts())) == (None, 1)

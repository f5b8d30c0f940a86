"""A newer folder takes over after a few corrections in a row. A folder that is emptied at once raises a doubt."""

import shutil
from collections import Counter
from email.utils import formatdate

import pytest

from itmd.sorting.reports.explain import explain
from tests.support.outcomes import verdict

OLD, NEW = "Receipts/2026", "Receipts/2027"
PUT_AWAY, TAKES_ALL, SPLIT = "abc"


@pytest.fixture
def user(world):
    """Has filed travel mail, and receipts from three shops."""
    world.receipts, world.trips = [], []
    for _ in range(40):
        world.trips.append(world.deliver("Travel", "Travel", "S"))
        world.receipts.append(world.deliver("Receipts", OLD, "S"))
    world.run()
    return world


def receive(world, count, shops=(0, 1, 2)):
    mail = [world.deliver("Receipts", From=f"writer{shops[n % len(shops)]}@receipts.example") for n in range(count)]
    world.run()
    return mail


def move(world, mail, folder):
    for raw in mail:
        world.move(raw, folder, "S")
    world.run()
    return mail


def places(world, mail):
    return Counter(map(world.where, mail))


def successors(world):
    with world.account() as account:
        every = account.folders.by_id
        return {folder.name: every[folder.successor].name for folder in every.values() if folder.successor}


def test_a_newer_folder_takes_over_year_after_year(user):
    move(user, receive(user, 4), NEW)
    assert places(user, receive(user, 10)) == {NEW: 10}
    assert f"{NEW} has taken over from {OLD}" in user.itmd("status").output
    move(user, receive(user, 4), "Paid")
    assert successors(user) == {OLD: NEW, NEW: "Paid"}


def test_the_guesses_that_were_corrected_stay_wrong(user):
    corrected = move(user, receive(user, 4), NEW)
    assert [verdict(user, raw)[0] for raw in (*corrected, user.receipts[-1])] == ["wrong"] * 4 + ["right"]
    user.configure("[learning]\nsubject_weight = 2")  # so that all guesses are made anew, knowing of the successor
    user.run()
    assert [verdict(user, raw)[0] for raw in (*corrected, user.receipts[-1])] == ["wrong"] * 4 + ["right"]


def test_someone_who_files_by_month_gets_a_pause(user):
    for month in ("January", "February", "March"):
        move(user, receive(user, 6), month)
    assert places(user, receive(user, 6)) == {"INBOX": 6}


def test_it_holds_when_the_old_folder_is_emptied_afterwards(user):
    move(user, receive(user, 4), NEW)
    move(user, user.receipts, "Cellar")
    assert (places(user, receive(user, 3)), user.doubts()) == ({NEW: 3}, [])


def test_corrections_count_one_at_a_time_too(user):
    for shop in (0, 1, 2, 0):
        assert not successors(user)
        move(user, receive(user, 1, [shop]), "Paid")
    assert successors(user) == {OLD: "Paid"}


@pytest.mark.parametrize("shops", [[1], [0, 1]])
def test_the_mail_of_a_few_of_a_folders_senders_is_a_split(user, shops):
    move(user, receive(user, 8, shops), "Work")
    assert not successors(user)


@pytest.mark.parametrize("moved", [slice(4), slice(2, 6)])
def test_so_it_is_if_mail_of_the_same_second_stays(user, moved):
    date = formatdate()
    mail = [user.deliver("Receipts", From=f"writer{n % 3}@receipts.example", Date=date) for n in range(6)]
    user.run()
    move(user, mail[moved], "Paid")
    assert not successors(user)


@pytest.mark.parametrize("flags", ["", "S"])
def test_so_it_is_if_other_new_mail_stays_in_the_old_folder(user, flags):
    mail = receive(user, 8)
    for raw in mail[1::2]:
        user.set_flags(raw, flags)
    move(user, mail[::2], NEW)
    assert not successors(user)


def test_a_folder_that_was_in_use_all_along_takes_over_nothing(user):
    move(user, receive(user, 6), "Travel")
    assert not successors(user)


def test_undoing_the_corrections_takes_it_back(user):
    for raw in receive(user, 4):
        user.itmd("label", "--create", user.id_of(raw), NEW)
    assert successors(user) == {OLD: NEW}
    user.itmd("undo", "--yes")
    assert not successors(user)


def test_new_mail_in_the_old_folder_takes_it_back_and_old_mail_does_not(user):
    late = user.deliver("Receipts", flags="F")
    move(user, receive(user, 4), NEW)
    move(user, [late], OLD)
    assert successors(user) == {OLD: NEW}
    move(user, receive(user, 1), OLD)
    assert not successors(user)


def test_deleting_the_successor_takes_it_back(user):
    move(user, receive(user, 4), NEW)
    shutil.rmtree(user.directory(NEW))
    user.run()
    assert not successors(user)


def test_a_pin_follows_and_explain_says_so(user):
    (first,) = receive(user, 1)
    user.itmd("label", "--cover", "sender", user.id_of(first), OLD)
    move(user, receive(user, 4), NEW)
    (pinned,) = receive(user, 1)
    assert user.where(pinned) == NEW
    with user.account() as account:
        assert any(f"{NEW} has taken over" in line for line in explain(account, user.id_of(pinned)).reasons)


@pytest.mark.parametrize(
    ("name", "answer", "goes_to"),
    [("Old/Receipts", SPLIT, "Old/Receipts"), ("Backup", TAKES_ALL, "Backup"), ("Finance", PUT_AWAY, OLD)],
)
def test_it_asks_what_an_emptied_folder_means_whatever_the_others_name(user, name, answer, goes_to):
    move(user, user.receipts, name)
    held, other = receive(user, 3), user.deliver("Travel")
    user.run()
    assert (places(user, held), user.where(other)) == ({"INBOX": 3}, "Travel")
    assert user.doubts() == [f"Most of the mail of {OLD} is now in {name}."]
    user.answer_doubt(answer)
    assert (places(user, held + receive(user, 3)), user.doubts()) == ({goes_to: 6}, [])


def test_a_smaller_move_is_only_learned_from(user):
    move(user, [raw for raw in user.receipts if b"writer1@" in raw], "Backup")
    assert user.doubts() == []
    assert OLD not in places(user, receive(user, 3, shops=[1]))


def test_the_other_folders_own_mail_is_still_filed(user):
    move(user, user.receipts, "Travel")
    held, own = receive(user, 3), user.deliver("Travel")
    user.run()
    assert (places(user, held), user.where(own)) == ({"INBOX": 3}, "Travel")


def test_one_folder_can_hold_the_old_mail_of_several_and_be_filled_again(user):
    for mail in (user.receipts, user.trips):
        move(user, mail, "Cellar")
        trip = user.deliver("Travel")
        user.answer_doubt(PUT_AWAY)
    later = move(user, receive(user, 12), OLD)
    move(user, later, "Cellar")
    assert (user.where(trip), places(user, receive(user, 3)), user.doubts()) == ("Travel", {OLD: 3}, [])


def test_filings_that_go_along_with_the_heap_are_no_mistakes(user):
    filed = receive(user, 20)
    move(user, user.receipts + filed, "Cellar")
    trip = user.deliver("Travel")
    user.run()
    assert (verdict(user, filed[0]), user.where(trip)) == (None, "Travel")


@pytest.mark.parametrize("chosen", [OLD, "Cellar"])
def test_filing_several_such_messages_by_hand_is_an_answer(user, chosen):
    move(user, user.receipts, "Cellar")
    move(user, receive(user, 4), chosen)
    assert (user.doubts(), places(user, receive(user, 3))) == ([], {chosen: 3})


def test_a_folder_that_is_renamed_and_made_anew_raises_the_same_doubt(user):
    user.directory(OLD).rename(user.directory("Cellar"))
    assert places(user, receive(user, 1)) == {"Cellar": 1}
    user.create(OLD)
    held = receive(user, 3)
    assert places(user, held) == {"INBOX": 3}
    user.answer_doubt(PUT_AWAY)
    assert places(user, held + receive(user, 1)) == {OLD: 4}
    move(user, receive(user, 1), "Cellar")
    assert not successors(user)


def test_a_heap_of_only_the_newest_mail_is_corrections(user):
    filed = move(user, receive(user, 45), OLD)
    move(user, filed, "February")
    assert (user.doubts(), verdict(user, filed[0])[0]) == ([], "wrong")


@pytest.mark.parametrize("count", [1, 8])
def test_any_number_of_new_messages_in_the_old_folder_ends_a_takeover(user, count):
    move(user, receive(user, 4), NEW)
    move(user, receive(user, count), OLD)
    assert successors(user) == {}

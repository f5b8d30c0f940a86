import random
import shutil
from collections import Counter
from email.utils import formatdate

import pytest

from itmd.sorting.asking.answers import skip
from itmd.sorting.models import current_model
from itmd.sorting.reports.explain import explain
from itmd.sorting.retired import folder_notes
from itmd.sorting.sync import succession
from itmd.sorting.sync.succession import has_usual_range

OLD, NEW = "Receipts/2026", "Receipts/2027"


@pytest.fixture
def user(world):
    """Has filed travel mail, and receipts from three shops."""
    world.receipts = []
    for _ in range(40):
        world.deliver("Travel", "Travel", "S")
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


def rename(world, old, new):
    world.directory(old).rename(world.directory(new))


def test_a_newer_folder_takes_over_year_after_year(user):
    move(user, receive(user, 4), NEW)
    assert places(user, receive(user, 10)) == {NEW: 10}
    with user.account() as account:
        assert [f"{NEW} has taken over from {OLD}" in note for note in folder_notes(account).values()] == [True]
    move(user, [user.deliver("Receipts") for _ in range(8)], NEW)
    move(user, receive(user, 4), "Paid")
    assert successors(user) == {OLD: "Paid", NEW: "Paid"}


def test_it_holds_when_the_old_folder_is_emptied_afterwards(user):
    move(user, receive(user, 4), NEW)
    move(user, user.receipts, "Old/Receipts")
    assert successors(user) == {OLD: NEW, "Old/Receipts": NEW}


@pytest.mark.parametrize(("new", "shops"), [("Paid", (0, 1, 2, 0)), (NEW, (0, 1, 2))])
def test_corrections_count_one_at_a_time_too_and_the_next_year_needs_fewer(user, new, shops):
    for shop in shops:
        assert not successors(user)
        move(user, receive(user, 1, [shop]), new)
    assert successors(user) == {OLD: new}


@pytest.mark.parametrize(("new", "shops"), [("Shop", [1]), ("Work", [0, 1]), (f"{OLD}/Work", [0, 1])])
def test_part_of_a_folders_mail_is_a_split(user, new, shops):
    move(user, receive(user, 8, shops), new)
    assert not successors(user)


def test_so_it_is_if_many_corrections_in_one_go_miss_half_of_the_senders(world):
    for number in range(36):
        world.deliver("Receipts", OLD, "S", From=f"writer{number % 6}@receipts.example")
    world.run()
    move(world, receive(world, 12), "Work")
    assert not successors(world)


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
    move(user, receive(user, 8), NEW)
    assert successors(user) == {OLD: NEW}


def test_deleting_the_successor_takes_it_back(user):
    move(user, receive(user, 4), NEW)
    shutil.rmtree(user.directory(NEW))
    user.run()
    assert not successors(user)


@pytest.mark.parametrize("name", ["Old/Receipts", "Alt", f"{OLD} paid"])
def test_a_folder_of_old_mail_attracts_none(user, name):
    move(user, user.receipts, name)
    mail = receive(user, 6)
    assert places(user, mail) == {OLD: 6}
    move(user, receive(user, 1), name)
    assert not successors(user)


def test_it_can_be_filled_again(user):
    move(user, user.receipts[:30], "Old/Receipts")
    move(user, user.receipts[30:] + receive(user, 6), "Old/Receipts")
    assert successors(user) == {"Old/Receipts": OLD}


def test_the_folder_that_takes_a_renamed_ones_name_takes_its_mail(user):
    rename(user, OLD, "Cellar")
    user.run()
    assert not successors(user)
    user.create(OLD)
    assert places(user, receive(user, 3)) == {OLD: 3}
    move(user, receive(user, 1), "Cellar")
    assert not successors(user)


def test_one_senders_old_mail_in_a_new_folder_is_a_split(user):
    move(user, [raw for raw in user.receipts if b"writer1@" in raw], "Old Navy")
    with user.account() as account:
        assert not folder_notes(account)


@pytest.mark.parametrize("answer", [OLD, "Finance"])
def test_it_asks_once_what_an_emptied_folder_is_for(user, answer):
    move(user, user.receipts, "Finance")
    assert places(user, receive(user, 3)) == {"INBOX": 3}
    question = user.rows("ask")[0]
    assert question["suggestions"][:2] == [OLD, "Finance"]
    user.itmd("label", question["id"], answer)
    assert places(user, receive(user, 3)) == {answer: 3}


def test_a_folder_that_is_moved_below_old_gets_mail_only_if_the_user_files_there(user):
    rename(user, OLD, "Old/Receipts")
    mail = receive(user, 2)
    assert places(user, mail) == {"INBOX": 2}
    with user.account() as account:  # nor does the forecast count on it
        assert current_model(account, "").targets.closed.tolist() == [account.folders.by_name["Old/Receipts"].id]
    move(user, mail[:1], "Old/Receipts")
    assert places(user, receive(user, 2)) == {"Old/Receipts": 2}


def test_a_pin_follows_and_explain_says_so(user):
    (first,) = receive(user, 1)
    user.itmd("label", "--cover", "sender", user.id_of(first), OLD)
    move(user, receive(user, 4), NEW)
    (pinned,) = receive(user, 1)
    assert user.where(pinned) == NEW
    with user.account() as account:
        assert any(f"{NEW} has taken over" in line for line in explain(account, user.id_of(pinned)).reasons)


@pytest.mark.parametrize("answer", ["Paid", None])
def test_it_asks_once_whether_three_corrections_are_a_takeover(user, answer):
    move(user, receive(user, 3, shops=[0, 1]), "Paid")
    telling, _ = receive(user, 2, shops=[2, 0])
    question = user.rows("ask")[0]
    assert (question["id"], question["purpose"]) == (user.id_of(telling), "succession")
    if answer:
        user.itmd("label", question["id"], answer)
        assert successors(user) == {OLD: "Paid"}
    else:
        with user.account() as account:
            skip(account, question["id"])
    receive(user, 1, shops=[2])
    assert "succession" not in [row["purpose"] for row in user.rows("ask")]


def test_an_idle_pass_looks_at_no_mail(user, monkeypatch):
    monkeypatch.setattr(succession, "_Finder", None)
    assert not user.run().moved


@pytest.mark.parametrize("shares", [[1], [1] * 3, [1] * 6, [8, 4, 2, 1, 1], [1] * 1000])
def test_a_fair_sample_mostly_has_the_usual_range_and_one_sender_of_several_never(shares):
    dice, senders = random.Random(0), range(len(shares))
    usual = Counter(dice.choices(senders, shares, k=100))
    assert sum(has_usual_range(dice.choices(senders, shares, k=5), usual) for _ in range(200)) >= 150
    assert has_usual_range([0] * 20, usual) == (len(shares) == 1)

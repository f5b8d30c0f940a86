"""Taking back a part of a run, a rule's moves or one move, and saying truly what that does."""

import pytest

from itmd.errors import InputError
from itmd.sorting.asking.answers import Answering
from itmd.sorting.moves.undo import run_to_undo, undo_message, undo_rule, undo_run
from itmd.store import folders, journal


@pytest.fixture
def account(world):
    with world.account() as account:
        yield account


def inbox_of(world, *topics, **headers):
    for folder in ("Travel", "Receipts"):
        world.create(folder)
    mail = [world.deliver(topic, **headers) for topic in topics]
    world.run()
    return mail


def test_one_folders_part_of_a_run_is_taken_back_and_the_rest_later(world, account):
    travel, receipt = inbox_of(world, "Travel", "Receipts")
    answering = Answering(account)
    answering.answer(world.id_of(travel), "Travel", cover="sender")
    answering.answer(world.id_of(receipt), "Receipts", cover="sender")
    world.run()

    part = run_to_undo(account, folder=account.folders.by_name["Travel"])
    undone = undo_run(account, part.id, part.folder)
    world.run()
    assert (part.moves, undone.going_to, len(undone.removed_pins)) == (1, {"INBOX": 1}, 1)
    assert (world.where(travel), world.where(receipt)) == ("INBOX", "Receipts")

    undo_run(account, run_to_undo(account).id)
    world.run()
    assert (world.where(receipt), journal.pins_of(account.store)) == ("INBOX", [])


def test_undoing_an_answer_tells_what_its_pin_has_filed_since(world, account):
    example, covered, placed = inbox_of(world, *["Travel"] * 3, From="a@air.example")
    Answering(account).answer(world.id_of(example), "Travel", cover="sender")
    later = world.deliver("Travel", From="a@air.example", List_Id="<air.example>")
    world.run()
    world.move(placed, "Receipts")
    world.run()

    undone = undo_message(account, world.id_of(example))
    world.run()
    assert (undone.moves, undone.left_alone, undone.filed_since) == (2, 1, 1)
    assert [world.where(raw) for raw in (example, covered, placed, later)] == ["INBOX", "INBOX", "Receipts", "Travel"]

    assert undo_rule(account, *undone.removed_pins).moves == 1
    world.run()
    assert (world.where(later), world.labels(later)) == ("INBOX", {})


@pytest.mark.parametrize("folder", ["Travel", "INBOX"])
def test_what_a_pin_covered_is_taken_back_with_its_moves(world, account, folder):
    example, covered = inbox_of(world, "Travel", "Travel", From="a@air.example")
    Answering(account).answer(world.id_of(example), folder, cover="sender")
    world.run()
    assert undo_rule(account, "pin 1").taken_back == 1
    world.run()
    assert (world.where(example), world.where(covered), world.labels(covered)) == (folder, "INBOX", {})


def test_a_move_goes_back_although_a_later_answer_confirmed_it(world, account):
    (raw,) = inbox_of(world, "Travel")
    first = Answering(account)
    first.answer(world.id_of(raw), "Travel")
    world.run()
    Answering(account).answer(world.id_of(raw), "Travel")
    assert undo_message(account, world.id_of(raw), first.run).going_to == {"INBOX": 1}
    world.run()
    assert (world.where(raw), world.labels(raw)) == ("INBOX", {})


def test_undoing_an_answer_that_moved_nothing_promises_no_move(world, account):
    (raw,) = inbox_of(world, "Travel")
    Answering(account).answer(world.id_of(raw), "INBOX")
    undone = undo_message(account, world.id_of(raw))
    assert (undone.taken_back, undone.moves) == (1, 0)


def test_undo_names_the_refusal_of_an_answer(world, account):
    (raw,) = inbox_of(world, "Travel")
    answering = Answering(account)
    answering.answer(world.id_of(raw), "Trips", create=True)
    world.directory("Trips").touch()
    world.run()
    with pytest.raises(InputError, match=r"was not moved: .*Trips"):
        undo_message(account, world.id_of(raw), answering.run)


def test_a_mistyped_folder_is_told_apart_once_its_answer_is_undone(world, account):
    (raw,) = inbox_of(world, "Travel")
    Answering(account).answer(world.id_of(raw), "Tirps", create=True)
    world.run()
    assert not folders.abandoned(account.store)
    assert undo_message(account, world.id_of(raw)).empty_folders == ("Tirps",)
    world.run()
    assert folders.abandoned(account.store) == {account.folders.by_name["Tirps"].id}
    world.move(raw, "Tirps")
    world.run()
    assert not folders.abandoned(account.store)


def test_some_messages_of_a_run_are_taken_back_and_the_rest_later(world, account):
    mail, answering = inbox_of(world, "Travel", "Travel"), Answering(account)
    for raw in mail:
        answering.answer(world.id_of(raw), "Travel")
    world.run()
    undo_run(account, answering.run, messages=[world.id_of(mail[0])])
    world.run()
    assert [world.where(raw) for raw in mail] == ["INBOX", "Travel"]
    assert run_to_undo(account).moves == 1


@pytest.mark.parametrize("first", ["Travel", "INBOX"])
def test_two_undos_before_any_move_back(world, account, first):
    (raw,) = inbox_of(world, "Travel")
    for folder in (first, "Receipts"):
        Answering(account).answer(world.id_of(raw), folder)
        world.run()
    assert [undo_message(account, world.id_of(raw)).going_to for _ in range(2)] == [{first: 1}, {"INBOX": 1}]
    world.run()
    assert (world.where(raw), world.labels(raw)) == ("INBOX", {})

import pytest

from itmd.errors import InputError
from itmd.sorting.asking.groups import accept_group, decline_group, groups_on_offer, name_for_list


def receipt(world, shop="shop"):
    return world.deliver("Receipts", From=f"noreply@{shop}.example", Subject="Your receipt and order confirmation")


@pytest.fixture
def pile(world):
    mail = {
        "receipts": [receipt(world, shop) for shop in ("shop", "shop", "shop", "market", "market", "bazaar")],
        "list": [world.deliver("Chess", List_Id="<chess.example.org>", List_Post="<mailto:c@x>") for _ in range(12)],
        "quiet list": [world.deliver("Travel", List_Id="<trips.example.org>") for _ in range(3)],
        "letters": [world.deliver("Family") for _ in range(8)],
    }
    world.run()
    return mail


def offered(world):
    with world.account() as account:
        return [(group.name, group.count) for group in groups_on_offer(account)]


def accept(world, key="kind:receipt", typed=None):
    with world.account() as account:
        return accept_group(account, key, typed)


def test_kinds_and_busy_lists_are_offered_with_samples_from_several_senders(world, pile):
    assert offered(world) == [("Lists/chess", 12), ("Receipts", 6)]
    with world.account() as account:
        assert len({sample.sender for sample in groups_on_offer(account)[1].samples}) == 3
        decline_group(account, "kind:receipt")
    assert offered(world) == [("Lists/chess", 12)]


def test_someone_with_folders_is_offered_none(world, pile):
    world.with_history(7).run()
    assert offered(world) == []


def test_an_accepted_group_files_new_mail_and_reaches_the_backlog_through_sort(world, pile):
    accept(world, typed="Money/Bills")
    with pytest.raises(InputError, match="accepted already"):
        accept(world)
    world.run()
    new, letter = receipt(world, "stranger"), world.deliver("Family")
    world.run()
    assert [world.where(raw) for raw in (new, letter, pile["receipts"][0])] == ["Money/Bills", "INBOX", "INBOX"]
    assert "Money/Bills" in world.itmd("pins").output
    assert "% of the moves" not in world.itmd("sort", "--yes").output
    assert {name: {world.where(raw) for raw in mail} for name, mail in pile.items() if name != "quiet list"} == {
        "receipts": {"Money/Bills"},
        "list": {"INBOX"},
        "letters": {"INBOX"},
    }


def test_undo_takes_a_group_back_and_no_folder_is_made(world, pile):
    accept(world)
    world.itmd("undo", "--yes")
    new = receipt(world)
    world.run()
    assert (world.where(new), world.directory("Receipts").exists()) == ("INBOX", False)
    assert ("Receipts", 7) in offered(world)


def test_a_group_yields_for_a_sender_who_was_once_corrected(world, pile):
    accept(world)
    first = receipt(world, "work")
    world.run()
    world.move(first, "Expenses")
    world.run()
    second, other = receipt(world, "work"), receipt(world)
    world.run()
    assert (world.where(second) != "Receipts", world.where(other)) == (True, "Receipts")


@pytest.mark.parametrize(
    ("list_id", "subjects", "name"),
    [
        ("rust-lang.example.org", [], "rust-lang"),
        ("dev.lists.orchard.example", [], "orchard-dev"),
        ("ilug.linux.example", ["Re: [ILUG] sound", "[ILUG] disks", "hello"], "ILUG"),
        ("kernel.example.org", ["[PATCH] one", "[PATCH] two"], "kernel"),
        ("8f3a9c0d1e2b4a5c.4711.list-id.example.net", [], None),
        ("users", [], None),
        ("spam.example.org", [], None),
    ],
)
def test_a_list_gets_a_good_name_or_none(list_id, subjects, name):
    assert name_for_list(list_id, subjects) == name

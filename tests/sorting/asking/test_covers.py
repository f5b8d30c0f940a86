"""One answer settles a stream or a group."""

import pytest

from tests.support.household import advert, from_firm, receipt
from tests.support.world import DAY

SHOPS = ("Bazaar", "Bazaar", "Bazaar", "Market", "Market", "Emporium")


@pytest.fixture
def pile(world):
    world.create("Trash")
    mail = {
        "adverts": [advert(world, shop) for shop in SHOPS * 2],
        "receipts": [receipt(world, shop, flags="S") for shop in SHOPS],
        "list": [world.deliver("Chess", List_Id="<chess.example.org>", List_Post="<mailto:c@x>") for _ in range(9)],
        "letters": [world.deliver("Family") for _ in range(8)],
    }
    world.run()
    return mail


def covers(world):
    return [(row["cover"], row["covers"]) for row in world.rows("ask") if row["cover"]]


def answer(world, raw, cover, folder):
    return world.itmd("label", "--create", "--cover", cover, world.id_of(raw), folder).output


def places(world, mail):
    world.run()
    return {world.where(raw) for raw in mail}


def test_the_questions_that_settle_most_come_first(world, pile):
    assert covers(world) == [("group", 12), ("stream", 9), ("group", 6)]


def test_someone_with_folders_is_asked_about_adverts_too(world, pile):
    world.with_history(8).run()
    assert covers(world)[0] == ("group", 12)


def test_a_group_takes_its_mail_at_once_and_new_senders_later(world, pile):
    answer(world, pile["receipts"][0], "group", "Money/Bills")
    assert places(world, [*pile["receipts"], receipt(world, "Stranger")]) == {"Money/Bills"}
    assert places(world, [*pile["adverts"], *pile["letters"], world.deliver("Family")]) == {"INBOX"}


def test_undo_takes_a_group_back_and_it_is_asked_again(world, pile):
    answer(world, pile["receipts"][0], "group", "Receipts")
    world.itmd("undo", "--yes")
    assert places(world, [*pile["receipts"], receipt(world)]) == {"INBOX"}
    assert ("group", 7) in covers(world)


def test_a_group_yields_for_a_stream_that_was_corrected_and_is_not_offered_again(world, pile):
    answer(world, pile["receipts"][0], "group", "Receipts")
    first = receipt(world, "Work")
    world.run()
    world.move(first, "Expenses")
    world.run()
    assert "Receipts" not in places(world, [receipt(world, "Work") for _ in range(6)])
    assert places(world, [receipt(world)]) == {"Receipts"}
    assert [cover for cover in covers(world) if cover[0] == "group"] == [("group", 12)]


def test_a_stream_is_one_sort_of_a_firms_mail_from_any_of_its_addresses(world, pile):
    answer(world, pile["adverts"][0], "stream", "Deals")
    assert places(world, [*pile["adverts"][:3], advert(world, local="offers-4711")]) == {"Deals"}
    assert "Deals" not in places(world, pile["receipts"] + pile["adverts"][3:6])


def test_a_pin_for_a_firm_sends_no_code_to_trash(world, pile):
    world.itmd("label", "--cover", "sender", world.id_of(pile["adverts"][0]), "Trash")
    code = from_firm(world, "Bazaar", "Your sign-in code is 482913", "Enter 482913 to sign in.", flags="S")
    assert places(world, [advert(world)]) == {"Trash"}
    world.skew = 3 * DAY
    assert "Trash" not in places(world, [code])


def test_no_pin_sends_letters_to_trash(world, pile):
    said = world.itmd("label", "--cover", "sender", world.id_of(pile["letters"][0]), "Trash", status=1)
    assert "no personal mail to Trash" in said.output


def test_senders_shows_what_the_user_does_with_each_stream(world, pile):
    world.move(pile["adverts"][0], "Trash")
    world.set_flags(pile["adverts"][1], "S")
    world.run()
    (row,) = [row for row in world.rows("senders") if (row["name"], row["kind"]) == ("Bazaar", "promotion")]
    assert [row[key] for key in ("messages", "read", "deleted", "unsubscribe")] == [
        6,
        1,
        1,
        "https://bazaar.example/leave",
    ]


def test_mail_that_is_deleted_unread_is_no_longer_filed_and_is_asked_about(filer):
    def notice():
        return filer.deliver("Receipts", From="Nag <noreply@nag.example>", Date=None)

    for _ in range(3):
        raw = notice()
        assert places(filer, [raw]) == {"Receipts"}
        filer.move(raw, "Trash")
        filer.run()
    assert places(filer, [notice()]) == {"INBOX"}
    assert filer.rows("ask")[0]["cover"] == "stream"


def test_mail_that_comes_in_a_bunch_does_not_count_as_never_opened(filer):
    bunch = [filer.deliver("Lists/python", From="news@python.example", List_Unsubscribe="<x>") for _ in range(8)]
    assert places(filer, bunch) == {"Lists/python"}

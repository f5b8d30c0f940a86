"""Mail that waits for other reasons than its kind, and how the user's habits change that."""

import pytest

from tests.support.household import advert, from_firm
from tests.support.world import DAY

FOOTER = " ".join(f"legal{letter}{other}" for letter in "abcdefghij" for other in "klmnopqrstuvwxyz")
ODD = "Tilisi suljetaan", "Hyvä asiakas, toimita meille henkilötodistuksesi kopio, muuten joudumme sulkemaan tilisi."


def statement(world, **how):
    return from_firm(world, "Northbank", "Tiliote", f"Uusi tiliote on luettavissa verkkopankissa.\n{FOOTER}", **how)


def odd(world, **how):
    return from_firm(world, "Northbank", ODD[0], f"{ODD[1]}\n{FOOTER}", **how)


def where(world, raw, days=0):
    world.skew += days * DAY
    world.run()
    return world.where(raw)


def read_and_later(world, raw):
    world.set_flags(raw, "S")
    world.run()
    return where(world, raw, 1.1)


@pytest.fixture(params=["model", "pin"])
def banked(filer, request):
    """Has a folder for a bank that always says the same, in a language that itmd does not know."""
    mail = [statement(filer, folder="Bank", flags="S", days_ago=days) for days in range(30, 0, -1)]
    filer.run()
    if request.param == "pin":
        filer.itmd("label", "--cover", "stream", filer.id_of(mail[0]), "Bank")
    return filer


def test_mail_that_is_out_of_character_waits_and_says_so(banked):
    unusual, usual = odd(banked), statement(banked)
    assert (where(banked, unusual), banked.where(usual)) == ("INBOX", "Bank")
    assert "Northbank has not sent anything like this before" in banked.itmd("explain", banked.id_of(unusual)).output
    assert [row["subject"] for row in banked.rows("status")[0]["waiting"]] == [ODD[0]]
    assert where(banked, unusual, 10) == "INBOX"
    assert read_and_later(banked, unusual) == "Bank"


def test_classify_sees_it_too(banked):
    raw = odd(banked)
    assert [row["sure"] for row in banked.rows("classify", *banked.paths(raw))] == [False]


def test_a_stream_that_always_says_something_new_is_never_out_of_character(world):
    world.configure(account='[[accounts.home.rules]]\nsender = "daily.example"\nfolder = "News"')

    def story(letter, **how):
        return from_firm(world, "Daily", "Uutiset", " ".join(f"sana{letter}{other}" for other in "abcdefgh"), **how)

    for letter in "abcdefgh":
        story(letter, folder="News", flags="S")
    world.run()
    assert where(world, from_firm(world, "Daily", *ODD)) == "News"


def test_nor_is_one_that_the_user_never_opens(world):
    world.configure(account='[[accounts.home.rules]]\nsender = "bazaar.example"\nfolder = "Deals"')
    for _ in range(8):
        advert(world, folder="Deals", days_ago=5)
    world.run()
    assert where(world, from_firm(world, "Bazaar", *ODD, headers="List-Unsubscribe: <https://{domain}/u>\n")) == "Deals"


def test_an_unread_filing_that_is_taken_back_makes_its_stream_wait(banked):
    first = statement(banked)
    assert where(banked, first) == "Bank"
    banked.move(first, "INBOX")
    banked.run()
    second = statement(banked)
    assert where(banked, second) == "INBOX"
    assert (read_and_later(banked, second), banked.where(first)) == ("Bank", "INBOX")


def test_so_does_saying_so_until_the_user_takes_it_back(banked):
    (stream,) = banked.rows("senders", "--search", "northbank")
    banked.itmd("senders", "--wait", stream["id"])
    assert (where(banked, statement(banked)), banked.rows("senders", "--search", "northbank")[0]["waits"]) == (
        "INBOX",
        True,
    )
    banked.itmd("senders", "--no-wait", stream["id"])
    assert where(banked, statement(banked)) == "Bank"


@pytest.mark.parametrize(
    ("folder", "flags", "then"), [("Trash", "", "Bank"), ("Bank", "", "Bank"), ("Bank", "S", "INBOX")]
)
@pytest.mark.parametrize(
    ("subject", "may_stop"), [("Your payment failed", True), ("Security alert: new sign-in to your account", False)]
)
def test_what_is_put_away_unread_stops_waiting_but_for_alerts(world, subject, may_stop, folder, flags, then):
    world.configure(account='[[accounts.home.rules]]\nsender = "northbank.example"\nfolder = "Bank"')
    world.create("Bank")
    world.run()
    for _ in range(3):
        raw = from_firm(world, "Northbank", subject, subject)
        assert where(world, raw) == "INBOX"
        world.move(raw, folder, flags)
    assert where(world, from_firm(world, "Northbank", subject, subject)) == (then if may_stop else "INBOX")


@pytest.mark.parametrize(("writers", "place"), [(0, "INBOX"), (5, "INBOX"), (40, "Club")])
def test_a_person_who_asks_for_something_is_seen_unless_it_is_on_a_big_list(world, writers, place):
    world.configure(account='[[accounts.home.rules]]\nsender = "club.example"\nfolder = "Club"')
    world.create("Club")
    headers = "List-Id: <chess.{domain}>\nList-Post: <mailto:chess@{domain}>\n" if writers else ""

    def write(text, local="ada", **how):
        raw = f"From: Ada Byron <{local}@club.example>\nTo: me@example.org\nSubject: Re: Boards\n{headers}\n{text}\n"
        return world.put(raw.format(domain="club.example").encode(), **how)

    for writer in range(writers):
        write("Good game.", f"player{writer}", folder="Club", flags="S")
    world.run()
    asks, tells = write("Hi, can you bring the boards tomorrow? I need to know today."), write("I have found them.")
    assert (where(world, asks), world.where(tells)) == (place, "Club")


@pytest.mark.parametrize(
    ("ignored", "headers", "then"),
    [
        ("Your payment failed", "X-Spam-Flag: YES\n", "Your payment failed"),
        ("Your library book is due tomorrow", "", "Emergency: campus lockdown in effect"),
    ],
)
def test_neither_forgeries_nor_other_mail_that_is_ignored_end_the_waiting(world, ignored, headers, then):
    world.configure(account='[[accounts.home.rules]]\nsender = "northbank.example"\nfolder = "Bank"')
    world.create("Bank")
    world.run()
    for _ in range(3):
        raw = from_firm(world, "Northbank", ignored, ignored, headers=headers)
        world.run()
        world.move(raw, "Trash")
    assert where(world, from_firm(world, "Northbank", then, then)) == "INBOX"

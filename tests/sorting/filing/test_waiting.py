import time
from email.utils import formatdate

import pytest

from itmd.model.data import Basis
from itmd.sorting.filing.backlog import preview
from tests.support.outcomes import labels
from tests.support.world import DAY, ME

HOUR = 3600
FRIEND = "ann@travel.example"
CODE = {"From": "noreply@travel.example", "Subject": "Your verification code is 481516"}
ALERT = {"From": "noreply@travel.example", "Subject": "Security alert: new sign-in to your account"}


@pytest.fixture
def ruled(world):
    """A rule would file all mail from one site."""
    world.create("Travel")
    world.configure(account='[[accounts.home.rules]]\nsender = "travel.example"\nfolder = "Travel"')
    return world


def days_ago(days):
    return formatdate(time.time() - days * DAY)


def where_after(world, raw, seconds):
    world.skew = seconds
    world.run()
    return world.where(raw)


def test_a_correspondents_letter_waits_until_a_day_after_it_is_read(filer):
    filer.deliver("Family", "Sent", "S", From=ME, To=FRIEND)
    letter, bulk = filer.deliver("Travel", From=FRIEND), filer.deliver("Travel", From=FRIEND, Precedence="bulk")
    assert (where_after(filer, letter, 0), filer.where(bulk)) == ("INBOX", "Travel")
    (status,) = filer.rows("status")
    assert (status["trees"][0]["waiting"], [row["id"] for row in status["waiting"]]) == (1, [filer.id_of(letter)])
    assert "someone you have written to" in filer.itmd("status").output
    assert "a day after you have read it" in filer.itmd("explain", filer.id_of(letter)).output
    (path,) = filer.paths(letter)
    assert [(row["folder"], row["sure"]) for row in filer.rows("classify", path)] == [("Travel", False)]
    assert where_after(filer, letter, 90 * DAY) == "INBOX"
    filer.set_flags(letter, "S")
    assert [where_after(filer, letter, 90 * DAY + hours * HOUR) for hours in (0, 23, 25)] == ["INBOX"] * 2 + ["Travel"]


@pytest.mark.parametrize(
    ("written", "sender"),
    [
        ({"To": None, "Bcc": FRIEND}, FRIEND),
        ({"To": ", ".join([*(f"p{n}@club.example" for n in range(300)), FRIEND])}, FRIEND),
        ({"To": "ann@xn--bcher-kva.example"}, "ann@BÜCHER.example"),
        ({"Cc": "ann@straße.example"}, "ann@xn--strae-oqa.example"),
        ({"To": "ann+club@googlemail.com"}, "Ann@gmail.com"),
        ({"To": "annlee@gmail.com"}, "ann.lee@gmail.com"),
    ],
)
def test_a_correspondent_is_anyone_whom_the_user_wrote_to(world, written, sender):
    world.create("Travel")
    world.configure(account='[[accounts.home.rules]]\nsender = "*@*"\nfolder = "Travel"')
    world.deliver("Family", "Sent", "S", From=ME, **written)
    world.run()
    known, stranger = world.deliver("Travel", From=sender), world.deliver("Travel", From="bob@gmail.com")
    assert (where_after(world, known, 0), world.where(stranger)) == ("INBOX", "Travel")


@pytest.mark.parametrize("folder", ["INBOX", "Junk", "Travel"])
def test_mail_that_only_claims_to_be_the_users_makes_no_correspondent(ruled, folder):
    ruled.deliver("Family", folder, From=ME, To=FRIEND)
    ruled.run()
    assert where_after(ruled, ruled.deliver("Travel", From=FRIEND), 0) == "Travel"


def test_an_unread_code_is_filed_after_a_day_and_an_alert_is_not(ruled):
    ruled.run()
    code, alert = ruled.deliver("Travel", **CODE), ruled.deliver("Travel", **ALERT)
    assert [where_after(ruled, code, hours * HOUR) for hours in (0, 23, 25)] == ["INBOX", "INBOX", "Travel"]
    assert where_after(ruled, alert, 60 * DAY) == "INBOX"


def test_a_rule_can_say_not_to_wait(ruled):
    ruled.configure(account='[[accounts.home.rules]]\nsender = "travel.example"\nfolder = "Travel"\nwait = false')
    ruled.run()
    assert where_after(ruled, ruled.deliver("Travel", **ALERT), 0) == "Travel"


def test_backlog_waits_if_it_is_recent_or_a_correspondents_and_unread(ruled):
    ruled.deliver("Family", "Sent", "S", From=ME, To=FRIEND)
    waiting = [ruled.deliver("Travel", Date=days_ago(29), **ALERT), ruled.deliver("Travel", From=FRIEND)]
    old = [ruled.deliver("Travel", Date=days_ago(33), **ALERT), ruled.deliver("Travel", flags="S", From=FRIEND)]
    ruled.run()
    ruled.set_flags(waiting[1], "S")
    ruled.itmd("sort", "--yes")
    assert [ruled.where(raw) for raw in waiting + old] == ["INBOX", "INBOX", "Travel", "Travel"]
    ruled.skew = 10 * DAY
    with ruled.account() as account:
        assert [move.message.id for move in preview(account, "").moves] == [ruled.id_of(waiting[1])]


def test_waiting_is_no_evidence_that_mail_stays(filer):
    alert, other = filer.deliver("Chess", **ALERT), filer.deliver("Chess")
    filer.run()
    for raw in (alert, other):
        filer.move(raw, "Archive", "S")
    filer.run()
    assert (labels(filer, alert), labels(filer, other)) == ({}, {"stays": Basis.LEFT})


def test_what_the_server_marked_follows_no_guess_rule_cover_or_sort(filer):
    guessed = filer.deliver("Receipts", X_Spam_Flag="YES")
    filer.configure(account='[[accounts.home.rules]]\nsender = "travel.example"\nfolder = "Travel"\nwait = false')
    ruled = filer.deliver("Travel", Authentication_Results="mx.example.org; dmarc=fail header.from=travel.example")
    example, covered = (filer.deliver("Chess", From="a@chess.example", X_Spam_Flag=flag) for flag in ("NO", "YES"))
    filer.run()
    filer.itmd("label", filer.id_of(example), "Chess", "--create", "--cover", "sender")
    filer.itmd("sort", "--yes")
    assert [filer.where(raw) for raw in (guessed, ruled, covered, example)] == ["INBOX"] * 3 + ["Chess"]
    assert "marked it as forged or as spam" in filer.itmd("explain", filer.id_of(ruled)).output


def test_an_alert_that_the_server_marked_is_never_shown_as_a_plain_alert(world):
    world.create("Suspect")
    world.configure(account='[[accounts.home.rules]]\nheader = { X-Spam-Flag = "YES" }\nfolder = "Suspect"')
    world.run()
    ruled = world.deliver("Travel", **ALERT, **{"X-Spam-Flag": "YES"})
    unruled = world.deliver("Travel", **ALERT, **{"X-Gm-Phishy": "1"})
    assert (where_after(world, ruled, 0), world.where(unruled)) == ("INBOX", "INBOX")
    assert [row["id"] for row in world.rows("status")[0]["waiting"]] == [world.id_of(ruled)]
    assert "(urgent mail that your server marked as forged or as spam)" in world.itmd("status").output


def test_an_old_unread_letter_begins_to_wait_once_the_user_writes_to_its_sender(ruled):
    ruled.create("Sent")
    letter = ruled.deliver("Travel", From=FRIEND, Date=days_ago(300))
    ruled.run()
    ruled.deliver("Family", "Sent", "S", From=ME, To=FRIEND)
    ruled.run()
    ruled.set_flags(letter, "S")
    ruled.run()
    assert [row["id"] for row in ruled.rows("status")[0]["waiting"]] == [ruled.id_of(letter)]


def test_a_clock_that_was_behind_when_a_code_came_does_not_end_its_wait(world):
    world.configure(account='[[accounts.home.rules]]\nsender = "travel.example"\nfolder = "Travel"')
    world.create("Travel")
    world.run()
    code = world.put(
        b"From: desk@travel.example\nSubject: Your verification code\n\nYour verification code is 481516.\n"
    )
    for world.skew in (-3 * DAY, 0):
        world.run()
    assert world.where(code) == "INBOX"

"""A doubt is put first in the terminal and the digest, and an answer can be changed."""

import pytest

from tests.support.digests import Reader
from tests.support.world import DAY

RULE = '[[accounts.home.rules]]\nsender = "receipts.example"\nfolder = "Bills"'


@pytest.fixture
def reader(world):
    """Has renamed an empty folder that a rule names, and has got a message for it since."""
    world.configure(account=RULE)
    world.create("Bills")
    reader = Reader(world)
    world.directory("Bills").rename(world.directory("Invoices"))
    reader.bill = world.deliver("Receipts")
    reader.run()
    return reader


def test_status_doctor_and_ask_list_it_and_json_questions_do_not(world, reader):
    for command, status in (("status", 0), ("doctor", 1), ("ask", 0), ("doubts", 0)):
        assert "Bills has gone, and a rule names it." in world.itmd(command, status=status).output
    assert world.rows("status")[0]["doubts"][0]["answers"] == {"a": "It is Invoices now", "b": "I deleted it"}
    assert all("message_id" in row for row in world.rows("ask"))


def test_an_answer_can_name_any_folder_and_be_replaced(world, reader):
    assert "letters a, b" in world.itmd("doubts", 1, "z", status=1).output
    world.itmd("doubts", 1, "travel")
    world.itmd("doubts", 1, "invoices")
    bill = world.deliver("Receipts")
    reader.run()
    assert (world.where(bill), world.doubts()) == ("Invoices", [])
    assert "no doubt 2" in world.itmd("doubts", 2, "a", status=1).output


def test_the_digest_puts_it_first_and_ok_does_not_answer_it(world, reader):
    digest = reader.digest()
    assert digest.text.index("1. Bills has gone") < digest.text.index("\n2. ") and "body=1%20a" in digest.html
    reader.reply(digest, "ok")
    assert (world.where(reader.bill), len(world.doubts())) == ("INBOX", 1)
    assert reader.reply(digest, "1 a\n2 Travel")[2] == "Travel"
    assert (world.where(reader.bill), world.doubts(), reader.notes()) == ("Invoices", [], [])


def test_a_reply_that_fits_no_answer_gets_a_note(reader):
    reader.reply(reader.digest(), "1 keep")
    assert "Question 1: Answer with one of the letters a, b" in reader.notes()[0].text


def test_a_reply_gives_way_to_a_later_answer_and_to_the_mailbox(world, reader):
    digest = reader.digest()
    world.itmd("doubts", 1, "b")
    reader.reply(digest, "1 a", ago=60)
    assert world.where(reader.bill) == "INBOX"
    world.create("Bills")
    world.skew = DAY
    reader.reply(digest, "1. a")
    assert (world.where(reader.bill), reader.notes()) == ("Bills", [])

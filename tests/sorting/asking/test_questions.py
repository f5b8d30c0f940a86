import re

import pytest

from itmd.sorting.asking.answers import skip
from itmd.sorting.asking.names import as_proper_name, firm_of
from itmd.store.messages import Summary
from tests.support.invented import TOPICS


def notice(world, number):
    head = f"From: noreply@bank.example\nSubject: Statement {number}\nMessage-ID: <{number}@bank.example>"
    return world.put(f"{head}\n\nYour statement {number} shows the balance and the interest.\n".encode())


def others(world):
    return [world.deliver(topic) for topic in TOPICS]


def asked(world, count):
    return world.rows("ask", "--count", count)


def subjects(rows):
    return [re.sub(r"\d+", "", row["subject"]) for row in rows]


def test_a_round_holds_no_near_twins(filer):
    for number in range(100, 112):
        notice(filer, number)
    filer.deliver("Chess"), filer.deliver("Family")
    filer.run()
    assert subjects(asked(filer, 5)).count("Statement ") == 1
    assert [row["covers"] for row in asked(filer, 14) if row["cover"]] == [12]


def test_nor_does_a_short_one_with_room_for_notices_that_are_mostly_numbers(world):
    for n in range(4):
        world.put(f"From: ci{n}@b.example\nSubject: Job 4{n} at 1{n}:2{n}\n\n7f{n}c 31{n} done 9{n}\n".encode())
    world.deliver("Chess")
    assert len(asked(world, 5)) == 2


@pytest.mark.parametrize("answer", ["INBOX", None])
def test_a_question_is_not_followed_by_its_twin(world, answer):
    for number in range(100, 140):
        notice(world, number)
    others(world)
    (first,) = asked(world, 1)
    assert subjects([first]) == ["Statement "]
    if answer:
        world.itmd("label", first["id"], answer)
    else:
        with world.account() as account:
            skip(account, first["id"])
    assert "Statement " not in subjects(asked(world, 3))


def test_no_question_is_spent_on_codes_marked_mail_or_what_a_rule_or_pin_takes(world):
    world.create("Games")
    world.configure(account='[[accounts.home.rules]]\nsender = "chess.example"\nfolder = "Games"')
    world.deliver("Chess"), world.deliver("Travel", X_Spam_Flag="YES")
    world.deliver("Receipts", Subject="Your verification code is 482913", From="noreply@shop.example")
    worthwhile = world.deliver("Family")
    assert [row["id"] for row in asked(world, 10)] == [world.id_of(worthwhile)]


def test_an_abandoned_folder_is_not_suggested(world):
    first, second, *_ = others(world)
    world.run()
    world.itmd("label", "--create", world.id_of(second), "Bills")
    world.itmd("label", "--create", world.id_of(first), "Tirps")
    world.itmd("undo", "--yes")
    assert {name for row in asked(world, 4) for name in row["suggestions"]} == {"Bills"}


def test_new_folders_are_named_after_a_list_a_kind_or_a_firm(world):
    world.deliver("Chess", List_Id="<knights.example.org>", List_Post="<mailto:knights@example.org>")
    world.deliver("Receipts", From="Corner Shop <orders@cornershop.example>", Subject="Your receipt for order 17")
    world.deliver("Family", From="Ann Lee <ann.lee@gmail.com>", Subject="Why und its")
    assert sorted(row["new_folders"] for row in asked(world, 3)) == [[], ["Lists/knights"], ["Receipts", "Corner Shop"]]


def summary(sender="", name="", subject="", snippet=""):
    return Summary(0, "mail", 0, 0, "", sender, name, subject, snippet, "", "", False, recipients=("me@home.example",))


@pytest.mark.parametrize(
    ("sender", "name", "firm"),
    [
        ("noreply@github.com", "GitHub", "GitHub"),
        ("info@mail.deutsche-bahn.de", "Ihre Deutsche Bahn", "Deutsche Bahn"),
        ("tickets@alfio.example", "Alf.io", "Alfio"),
        ("orders@tesco.co.uk", "", "Tesco"),
        ("orders@tesco.co.uk", "Smith & Co", None),
        ("shop@gmail.com", "", None),
        ("bounce@sendgrid.net", "The Bakery", None),
        ("cron@home.example", "", None),
    ],
)
def test_a_firm_is_named_only_as_its_domain_confirms(sender, name, firm):
    assert firm_of(summary(sender, name)) == firm


@pytest.mark.parametrize(
    ("word", "subject", "name"),
    [
        ("apollo", "budget for Apollo, second draft", "Apollo"),
        ("budget", "the budget for Apollo", None),
        ("varför", "Re: Varför inte", None),
        ("ihre", "heute kommt Ihre Sendung", None),
        ("hunger", "call on World Hunger today", None),
        ("great", "A Great Offer", None),
    ],
)
def test_a_word_names_a_folder_only_if_it_is_a_name(word, subject, name):
    assert as_proper_name(word, summary(subject=subject)) == name

"""What a typed answer means, in the terminal and in a reply alike."""

import pytest

from itmd.errors import InputError
from itmd.folders import Role
from itmd.sorting.asking.answers import SKIP, Choice
from itmd.sorting.asking.choices import choose, choose_for_group
from itmd.store.digests import Asked, Option
from tests.support.folder_trees import folder_tree

TOPICS = ("Travel", "New York", "Stays", "Lists/python", "Z")
FOLDERS = folder_tree({"INBOX": Role.INBOX} | dict.fromkeys(TOPICS, Role.TOPIC))
IN_TRAVEL = Asked(7, "", FOLDERS.by_name["Travel"].id, [Option("Old name", 5), Option("Chess", None)])


@pytest.mark.parametrize(
    ("typed", "choice"),
    [
        ("a", Choice("Lists/python")),
        ("ok", Choice("Lists/python")),
        ("a) python", Choice("Lists/python")),
        ("B", Choice("Chess", create=True)),
        ("chess", Choice("Chess", create=True)),
        ("z", Choice("z")),
        ("New York", Choice("New York")),
        ("new york", Choice("new york")),
        ("new New Delhi", Choice("New Delhi", create=True)),
        ("new Taxes/2027 +list", Choice("Taxes/2027", create=True, cover="list")),
        ("a+Sender", Choice("Lists/python", cover="sender")),
        ("Keep.", Choice("Travel")),
        ("keep in inbox", Choice("INBOX")),
        ("inbox", Choice("inbox")),
        ("Stays", Choice("Stays")),
        ("skip", SKIP),
    ],
)
def test_choices(typed, choice):
    assert choose(IN_TRAVEL, typed, FOLDERS) == choice


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("c", "no suggestion c"),
        ("+sender", "answer is missing"),
        ("skip +list", "for one message"),
        ("new", "Write the name"),
        ("new yrok", "Did you mean New York"),
        ("New Delhi", '"new New Delhi" or "new Delhi"'),
    ],
)
def test_what_is_unclear_is_not_guessed(typed, complaint):
    with pytest.raises(InputError, match=complaint):
        choose(IN_TRAVEL, typed, FOLDERS)


def test_a_folder_that_is_called_like_a_keyword_or_a_letter_goes_by_its_capitals_or_by_quotes():
    folders = folder_tree({"INBOX": Role.INBOX} | dict.fromkeys(["Keep", "skip", "Lists/B", "Travel"], Role.TOPIC))
    asked = Asked(7, "", 1, [Option("Keep", 2), Option("Travel", 5)])
    meant = {"Keep": "Keep", "keep": "INBOX", "KEEP": "INBOX", "Skip": None, "“skip”": "skip"}
    meant |= {"B +list": "B", "b": "Travel", "A": "Keep", '"a"': "Keep"}
    assert {typed: choose(asked, typed, folders).folder for typed in meant} == meant


def test_a_group_takes_a_yes_a_no_or_a_name():
    meant = {"y": "Receipts", "No": None, "New York": "New York"}
    meant |= dict.fromkeys(["new Bills", "new folder Bills", "New: Bills"], "Bills")
    assert {typed: choose_for_group("Receipts", typed).folder for typed in meant} == meant
    for proposed, each in ((None, "yes"), ("Receipts", "x"), ("Receipts", "new"), ("Receipts", "Bills +sender")):
        with pytest.raises(InputError, match="Type a name"):
            choose_for_group(proposed, each)

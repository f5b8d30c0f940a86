"""What a typed answer means, in the terminal and in a reply alike."""

import pytest
from msgspec.structs import replace

from itmd.errors import InputError
from itmd.folders import Role
from itmd.sorting.asking.answers import SKIP, Choice
from itmd.sorting.asking.choices import choose, ok_files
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
        ("skip +list", "covers nothing"),
        ("trash", "no Trash folder. Make one in your mail client"),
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


def test_an_answer_covers_what_its_question_does_unless_it_says_otherwise():
    folders = folder_tree({"INBOX": Role.INBOX, "Bin": Role.TRASH, "Members only": Role.TOPIC})
    asked = Asked(7, "", 1, [Option("Chess", None)], cover="stream")
    meant = {
        "a": Choice("Chess", create=True, cover="stream"),
        "a only": Choice("Chess", create=True),
        "trash": Choice("trash", cover="stream"),
        "trash, only.": Choice("trash"),
        "keep +sender": Choice("INBOX", cover="sender"),
        "Members only": Choice("Members only", cover="stream"),
        "skip": SKIP,
    }
    assert {typed: choose(asked, typed, folders) for typed in meant} == meant


def test_ok_stands_for_no_unlikely_folder_and_never_for_trash():
    folders = folder_tree({"INBOX": Role.INBOX, "Bin": Role.TRASH, "Travel": Role.TOPIC})
    likely = Asked(7, "", 1, [Option("Travel", 3)])
    questions = likely, replace(likely, is_likely=False), replace(likely, options=[Option("Bin", 2)])
    assert [ok_files(asked, folders) for asked in questions] == [True, False, False]
    assert [choose(asked, "ok", folders).folder for asked in questions] == ["Travel", "INBOX", "INBOX"]
    assert choose(questions[1], "a", folders).folder == "Travel"

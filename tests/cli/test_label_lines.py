"""Answers as people and spreadsheets save them."""

import pytest


@pytest.fixture
def pile(world):
    raw = world.deliver("Chess")
    world.run()
    return world, raw, world.id_of(raw)


@pytest.mark.parametrize(
    "line",
    [
        "{}\tÉchecs club",
        "{}   Échecs club \n\n",
        '"{}"\t"Échecs club"\r\n',
        '{} "Échecs club"',
        "\ufeff{}\tE\u0301checs\u00a0club\t\t\r",
        "\t{}\t\tÉchecs club",
    ],
)
def test_each_form_names_the_same_folder(pile, line):
    world, raw, message = pile
    world.itmd("label", "--create", "-", input=line.format(message).encode())
    assert world.where(raw) == "&AMk-checs club"


@pytest.mark.parametrize(
    "line", ["{}\tChess\ta note", "{};Chess", "{}.0\tChess", "{}", "{}\t" + "x" * 200_000], ids=len
)
def test_an_unclear_line_makes_no_folder(pile, line):
    world, raw, message = pile
    said = world.itmd("label", "--create", "-", input=line.format(message), status=1).output
    assert "line 1: Expected a message's id, a tab and a folder" in said
    assert world.where(raw) == "INBOX" and not list(world.root.glob(".*"))


def test_no_answers_is_said_so(world):
    assert "No answers" in world.itmd("label", "-", input="\n").output

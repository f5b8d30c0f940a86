import csv
import json

import pytest

from itmd.kinds import Kind
from itmd.setup.exporting import as_text
from itmd.store import answers, journal


def test_labels_moves_and_pins_come_out_the_same_in_both_forms(world):
    world.deliver("Travel", "Travel", "S", Subject='Zürich, "again"')
    raw = world.deliver("Chess", Subject="=HYPERLINK(1)", From="ben@example.org")
    world.run()
    world.itmd("label", "--create", "--cover", "sender", world.id_of(raw), "Chess")
    world.itmd("export", out := world.home / "out")

    def both(name):
        with (out / f"itmd-home-{name}.csv").open(encoding="utf-8-sig", newline="") as sheet:
            cells = list(csv.DictReader(sheet))
        rows = [json.loads(line) for line in (out / f"itmd-home-{name}.jsonl").read_text().splitlines()]
        assert [list(row) for row in rows] == [list(row) for row in cells]
        return rows, cells

    labels, cells = both("labels")
    assert [(row["folder"], row["basis"]) for row in labels] == [("Travel", "found"), ("Chess", "answered")]
    assert labels[1]["subject"] == "=HYPERLINK(1)" and labels[0]["date"] == "2023-11-14T22:14:20Z"
    assert [row["subject"] for row in cells] == ['Zürich, "again"', "'=HYPERLINK(1)"]
    (move,), _ = both("moves")
    assert (move["id"], move["source"], move["folder"], move["state"]) == (world.id_of(raw), "INBOX", "Chess", "done")
    assert both("pins")[0] == [
        {"sender": "ben@example.org", "list": None, "folder": "Chess", "kind": None, "origin": "pin", "mail": None}
    ]
    assert {path.stat().st_mode & 0o077 for path in [out, *out.iterdir()]} == {0}


def test_groups_are_listed_and_a_dropped_move_says_why(world):
    raw = world.deliver("Chess")
    world.create("Club")
    world.run()
    with world.account() as account:
        store, message, (inbox, club) = (
            account.store,
            world.id_of(raw),
            map(account.folders.by_name.get, ("INBOX", "Club")),
        )
        run = journal.start_run(store, journal.RunKind.ANSWER, 0)
        answers.add_pin(store, run, message, club.id, kind=Kind.RECEIPT, is_group=True)
        for why, refusal in [(journal.Drop.WITHDRAWN, None), (journal.Drop.REFUSED, "Over quota")]:
            journal.request(store, run, message, inbox.id, club.id, "you answered", None, None)
            journal.drop(store, journal.open_moves(store)[0], why, 0, refusal)
    world.itmd("export", world.home)
    moves, pins = ((world.home / f"itmd-home-{name}.jsonl").read_text().splitlines() for name in ("moves", "pins"))
    assert [json.loads(line)["reason"] for line in moves] == ["you changed your mind", "Over quota"]
    assert [(row["kind"], row["origin"]) for row in map(json.loads, pins)] == [("receipt", "group")]
    assert "as a group, you pinned receipts to Club" in world.itmd("pins").output


@pytest.mark.parametrize(
    ("cell", "safe"),
    [
        ("+1", "'+1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("\t\r-2+3", "'  -2+3"),
        ("a;=1;b", "a;'=1;b"),
        ("a\n=1", "a =1"),
        ("＝1", "'＝1"),
        ("ada@example.org - hi", "ada@example.org - hi"),
    ],
)
def test_no_cell_is_a_formula(cell, safe):
    assert as_text(cell) == safe


def test_after_a_purge_it_keeps_the_earlier_export_and_stores_nothing(world, tmp_path):
    world.with_history(2).run()
    world.itmd("export", str(tmp_path / "out"))
    saved = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    world.itmd("purge", "--yes")
    assert "knows nothing of home" in world.itmd("export", str(tmp_path / "out"), status=1).output
    assert not (world.home / "data").exists()
    world.itmd("status")  # makes an empty store
    world.itmd("export", str(tmp_path / "out"), status=1)
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == saved

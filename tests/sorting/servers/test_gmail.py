"""The whole sorter on the stand-in for Gmail."""

import pytest

from itmd.model.data import Basis
from itmd.sorting.models import scope_of
from itmd.store import evidence
from itmd.store.folders import OWN_TREE
from tests.support.gmail import ALL, TRASH, fake_gmail
from tests.support.remote_world import GmailWorld


@pytest.fixture(params=[False, True], ids=["moving", "keep_in_inbox"])
def world(request, tmp_path):
    with fake_gmail() as gmail:
        world = GmailWorld(tmp_path, gmail, keep_in_inbox=request.param).with_history()
        world.kept = "INBOX+" if request.param else ""
        world.run()
        yield world
        assert not [raw for raw, message in world.messages.items() if TRASH in message.labels]


def test_mail_that_arrives_with_a_label_teaches_it_and_is_not_moved(world):
    raw = world.deliver("Travel", "INBOX+Receipts")
    assert world.run().moved == []
    assert (world.where(raw), world.labels(raw)) == ("INBOX+Receipts", {"Receipts": Basis.DELIVERED})


def test_mail_is_labelled_once_and_teaches_only_when_read(world):
    raw = world.deliver("Travel")
    assert [len(world.run().moved) for _ in range(2)] == [1, 0]
    assert (world.where(raw), world.labels(raw)) == (f"{world.kept}Travel", {})
    world.messages[raw].flags.add(r"\Seen")
    world.run()
    assert world.labels(raw) == {"Travel": Basis.CONFIRMED}


def test_undo_removes_only_itmds_label(world):
    raw = world.deliver("Travel")
    world.run()
    world.messages[raw].labels.add("[Gmail]/Important")
    world.itmd("undo", world.id_of(raw))
    world.run()
    assert (world.where(raw), world.labels(raw)) == ("INBOX+[Gmail]/Important", {"INBOX": Basis.MOVED})
    assert [row["folder"] for row in world.rows("log")] in (["Travel", "INBOX"], ["INBOX", "Travel"])


def test_taking_the_label_off_is_a_correction(world):
    raw = world.deliver("Travel")
    world.run()
    world.move(raw, "INBOX")
    world.run()
    assert (world.where(raw), world.labels(raw)) == ("INBOX", {"INBOX": Basis.MOVED})


def test_an_answer_replaces_itmds_label(world):
    raw = world.deliver("Travel")
    world.run()
    world.itmd("label", world.id_of(raw), "Receipts")
    world.run()
    assert (world.where(raw), world.labels(raw)) == (f"{world.kept}Receipts", {"Receipts": Basis.ANSWERED})


def test_archived_mail_is_evidence_for_staying(world):
    raw = world.deliver("Chess", "", "S")
    world.run()
    message = world.id_of(raw)
    with world.account() as account:
        assert evidence.is_left(account.store, scope_of(account, OWN_TREE), message)


def test_an_answer_about_archived_mail_can_be_undone(world):
    raw = world.deliver("Chess", "", "S")
    world.run()
    world.itmd("label", world.id_of(raw), "Travel")
    world.run()
    assert (world.where(raw), world.labels(raw)) == ("Travel", {"Travel": Basis.ANSWERED})
    world.itmd("undo")
    world.run()
    assert (world.where(raw), world.labels(raw)) == ("", {})
    assert world.messages[raw] in world.gmail.view(ALL).values()

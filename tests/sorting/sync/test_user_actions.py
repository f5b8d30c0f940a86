"""What each of the user's doings teaches the model and tells the gate."""

import shutil
import time
from email.utils import formatdate

import pytest

from itmd.model.data import Basis
from itmd.store import messages
from tests.support.outcomes import labels, verdict
from tests.support.world import DAY


@pytest.fixture
def filed(filer):
    """An unread message that itmd has filed into Travel."""
    raw = filer.deliver("Travel")
    filer.run()
    assert filer.where(raw) == "Travel"
    return raw


def test_history_teaches_and_is_replayed_for_the_gate(world):
    world.with_history()
    last = world.deliver("Travel", "Travel", "S")
    world.run()
    assert labels(world, last) == {"Travel": Basis.FOUND}
    assert verdict(world, last) == ("right", Basis.FOUND)


def test_two_folders_are_two_labels(world):
    raw = world.put(world.deliver("Travel", "Travel"), "Receipts")
    world.run()
    assert labels(world, raw) == {"Travel": Basis.FOUND, "Receipts": Basis.FOUND}


def test_a_server_filter_teaches_but_tells_the_gate_nothing(filer):
    raw = filer.deliver("Travel", "Travel")
    filer.run()
    assert (labels(filer, raw), verdict(filer, raw)) == ({"Travel": Basis.DELIVERED}, None)


def test_itmd_does_not_learn_from_its_own_guess(filer, filed):
    filer.run()
    assert (labels(filer, filed), verdict(filer, filed)) == ({}, None)


def test_two_weeks_uncorrected_count_as_right(filer, filed):
    filer.skew = 15 * DAY
    assert (labels(filer, filed), verdict(filer, filed)) == ({}, ("right", Basis.UNCORRECTED))


def test_reading_it_there_confirms(filer, filed):
    filer.set_flags(filed, "S")
    filer.run()
    assert (labels(filer, filed), verdict(filer, filed)) == ({"Travel": Basis.CONFIRMED}, ("right", Basis.CONFIRMED))


def test_mail_read_before_the_move_confirms_nothing(filer):
    raw = filer.deliver("Travel", flags="S")
    filer.run()
    filer.set_flags(raw, "RS")
    filer.run()
    assert (filer.where(raw), labels(filer, raw)) == ("Travel", {})


def test_a_late_correction_unlearns_and_flips_the_outcome(filer, filed):
    filer.set_flags(filed, "S")
    filer.run()
    filer.move(filed, "Receipts", "S")
    filer.run()
    assert (labels(filer, filed), verdict(filer, filed)) == ({"Receipts": Basis.MOVED}, ("wrong", Basis.MOVED))


def test_putting_it_back_means_stays_for_good(filer, filed):
    filer.move(filed, "INBOX")
    filer.run()
    filer.itmd("sort", "--yes")
    assert filer.where(filed) == "INBOX"
    assert (labels(filer, filed), verdict(filer, filed)) == ({"stays": Basis.MOVED}, ("wrong", Basis.MOVED))


@pytest.mark.parametrize(("target", "taught"), [("Receipts", "Receipts"), ("INBOX", "stays")])
@pytest.mark.parametrize("order", ["copy first", "delete first", "marked deleted"])
def test_a_move_seen_half_done(filer, filed, target, taught, order):
    steps = {
        "copy first": [lambda: filer.put(filed, target), lambda: filer.delete(filed, "Travel")],
        "delete first": [lambda: filer.delete(filed), lambda: filer.put(filed, target)],
        "marked deleted": [lambda: filer.put(filed, target), lambda: filer.set_flags(filed, "ST", "Travel")],
    }
    for step in steps[order]:
        step()
        filer.run()
    assert filer.paths(filed, target)
    assert labels(filer, filed) == {taught: Basis.MOVED}


def test_downloading_it_again_is_no_label(filer, filed):
    filer.delete(filed)
    filer.run()
    filer.put(filed, "Travel")
    filer.run()
    assert labels(filer, filed) == {}


@pytest.mark.parametrize(("folder", "flags"), [("INBOX", "S"), ("Archive", ""), ("Archives/2025", "S")])
def test_mail_left_or_archived_weakly_stays(filer, folder, flags):
    raw = filer.deliver("Chess")
    switched_off = (f'"{topic}" = {{ fill = false }}' for topic in ("Travel", "Receipts", "Lists/python"))
    filer.configure(account="\n".join(["[accounts.home.folders]", *switched_off]))
    filer.run()
    assert labels(filer, raw) == {}
    filer.move(raw, folder, flags)
    filer.run()
    assert (labels(filer, raw), verdict(filer, raw)) == ({"stays": Basis.LEFT}, ("wrong", Basis.LEFT))


def test_mail_is_not_left_until_it_is_a_week_old(world):
    raw = world.with_history(7).deliver("Chess", flags="S", Date=formatdate(time.time() - 6 * DAY))
    world.run()
    assert labels(world, raw) == {}
    world.skew = 2 * DAY
    assert labels(world, raw) == {"stays": Basis.LEFT}


def test_the_inbox_can_mean_nothing(world):
    world.configure("[learning]\ninbox_means_stays = false")
    raw = world.with_history(7).deliver("Chess", flags="S")
    world.run()
    assert labels(world, raw) == {}


def test_mail_from_before_the_user_filed_by_hand_says_nothing(world):
    answered, old = world.deliver("Travel", flags="S"), world.deliver("Chess", flags="S")
    world.with_history(7).run()
    world.itmd("label", world.id_of(answered), "Travel")
    assert labels(world, old) == {}


@pytest.mark.parametrize("fate", ["Archive", "Trash", None])
def test_a_label_outlives_archiving_and_deleting(filer, filed, fate):
    filer.set_flags(filed, "S")
    filer.run()
    filer.move(filed, fate, "S") if fate else filer.delete(filed)
    filer.run()
    assert (labels(filer, filed), verdict(filer, filed)) == ({"Travel": Basis.CONFIRMED}, ("right", Basis.CONFIRMED))


@pytest.mark.parametrize(("fate", "taught"), [("Archive", {"stays": Basis.LEFT}), ("Trash", {}), (None, {})])
def test_an_unconfirmed_filing_that_is_archived_or_deleted(filer, filed, fate, taught):
    filer.move(filed, fate, "S") if fate else filer.delete(filed)
    filer.run()
    filer.skew = 15 * DAY
    assert labels(filer, filed) == taught
    assert verdict(filer, filed) == (("wrong", Basis.LEFT) if taught else None)


def test_junk_retracts(filer, filed):
    filer.set_flags(filed, "S")
    filer.run()
    filer.move(filed, "Junk", "S")
    filer.run()
    assert (labels(filer, filed), verdict(filer, filed)) == ({}, ("wrong", Basis.JUNKED))


@pytest.mark.parametrize("folder", ["Junk", "Trash", "Snoozed", "Archive", "Sent"])
def test_mail_that_returns_from_any_folder_is_not_new(filer, folder):
    raw = filer.deliver("Travel", folder)
    filer.run()
    filer.move(raw, "INBOX")
    filer.run()
    assert filer.where(raw) == "INBOX"


def test_the_users_own_post_is_new_when_it_comes_back_from_its_list(filer):
    raw = filer.deliver("Lists/python", "Sent", "S")
    filer.run()
    filer.put(raw)
    filer.run()
    assert filer.where(raw) == "Lists/python+Sent"


@pytest.mark.parametrize("how", ["at once", "new one first", "old one first", "emptied first"])
def test_labels_and_predictions_follow_a_rename(filer, filed, how):
    old, new, aside = filer.directory("Travel"), filer.directory("Trips"), filer.home / "aside"
    known = filer.deliver("Travel", "Travel", "S")
    filer.run()

    def empty_into_new():
        old.rename(new)
        filer.create("Travel")

    steps = {
        "at once": [lambda: old.rename(new)],
        "new one first": [lambda: shutil.copytree(old, new), lambda: shutil.rmtree(old)],
        "old one first": [lambda: old.rename(aside), lambda: aside.rename(new)],
        "emptied first": [empty_into_new, lambda: shutil.rmtree(old)],
    }
    with filer.account() as account:
        before = account.folders.by_name["Travel"].id
    for step in steps[how]:
        step()
        filer.run()
    later = filer.deliver("Travel")
    filer.set_flags(filed, "S")
    filer.run()
    with filer.account() as account:
        assert account.folders.by_name["Trips"].id == before
    assert (filer.where(later), list(labels(filer, known))) == ("Trips", ["Trips"])
    assert verdict(filer, filed)[0] == "right"
    if how != "emptied first":  # there, the user has moved it by hand
        assert filer.labels(filed) == {"Trips": Basis.CONFIRMED}


@pytest.mark.parametrize("how", ["removed", "below Trash"])
def test_a_deleted_folder_is_never_a_target_again(filer, how):
    travel = filer.directory("Travel")
    shutil.rmtree(travel) if how == "removed" else travel.rename(filer.directory("Trash/Travel"))
    raw = filer.deliver("Travel")
    filer.run()
    assert "Travel" not in filer.where(raw)
    assert not travel.exists()


def test_a_folder_that_was_briefly_missing_comes_back_as_itself(filer, filed):
    filer.directory("Travel").rename(filer.home / "unmounted")
    filer.run()
    (filer.home / "unmounted").rename(filer.directory("Travel"))
    filer.run()
    assert labels(filer, filed) == {}
    later = filer.deliver("Travel")
    filer.run()
    assert filer.where(later) == "Travel"


@pytest.mark.parametrize("date", [None, "never", "Fri, 01 Jan 2100 00:00:00 +0000"])
def test_a_missing_or_future_date_gives_way_to_the_arrival(world, date):
    raw = world.deliver("Travel", Date=date)
    world.run()
    with world.account() as account:
        assert messages.summary(account.store, world.id_of(raw)).time == pytest.approx(
            world.paths(raw)[0].stat().st_mtime, abs=2
        )


def test_mail_back_from_snoozing_keeps_its_label(filer):
    raw = filer.deliver("Travel", "Travel", "S")
    for folder in ("Snoozed", "INBOX"):
        filer.run()
        filer.move(raw, folder)
    filer.run()
    assert (filer.where(raw), list(labels(filer, raw))) == ("INBOX", ["Travel"])


@pytest.mark.parametrize("filed_before", [0, 3])
def test_a_piler_who_tidies_by_hand_has_not_left_the_rest(world, filed_before):
    for _ in range(filed_before):
        world.deliver("Receipts", "Receipts", "S")
    *dragged, rest = (world.deliver("Travel", flags="S") for _ in range(30))
    world.run()
    for raw in dragged:
        world.move(raw, "Travel", "S")
    world.run()
    assert labels(world, rest) == {}

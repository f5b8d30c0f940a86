"""A folder's old mail goes to Trash only if the user has asked for that."""

import pytest

from tests.support.world import DAY

SETTING = "folders.Chess = { trash_after_days = 30 }"


def run_on(world, day):
    world.skew = day * DAY
    return world.run()


@pytest.fixture
def user(world):
    world.create("Trash")
    world.configure(account=SETTING)
    return world


def test_it_goes_by_arrival_and_spares_flagged_mail_and_other_folders(user):
    mail = [user.deliver("Chess", "Chess"), user.deliver("Chess", "Chess", "F"), user.deliver("Travel", "Travel")]
    run_on(user, 20)
    mail.append(user.deliver("Chess", "Chess"))
    assert [user.where(raw) for raw in mail] == ["Chess", "Chess", "Travel", "Chess"]  # though all are dated long ago
    run_on(user, 31)
    assert [user.where(raw) for raw in mail] == ["Trash", "Chess", "Travel", "Chess"]
    assert [(row["folder"], row["kind"]) for row in user.rows("log")] == [("Trash", "expiry")]
    assert list(user.labels(mail[0])) == ["Chess"]


@pytest.mark.parametrize("how", ["undo", "by hand"])
def test_mail_that_is_taken_back_stays(user, how):
    raw = user.deliver("Chess")
    user.run()
    user.move(raw, "Chess")
    run_on(user, 31)
    assert user.where(raw) == "Trash"
    user.itmd("undo", "--yes") if how == "undo" else user.move(raw, "Chess")
    run_on(user, 32)
    assert user.where(raw) == "Chess"


def test_nothing_goes_in_a_dry_run_or_without_a_trash(world):
    world.configure(account=SETTING)
    raw = world.deliver("Chess", "Chess")
    assert "no Trash" in run_on(world, 31).refusals[0]
    world.create("Trash")
    world.run(dry_run=True)
    world.configure()
    world.run()
    assert world.where(raw) == "Chess"

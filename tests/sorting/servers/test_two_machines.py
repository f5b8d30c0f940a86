"""What stays in the inbox by the user's word stays there on every machine, also if itmd never saw the user act."""

import pytest

from tests.support.remote_world import DovecotWorld

RULE = 'rules = [{ sender = "travel.example", folder = "Travel" }]'


@pytest.fixture(params=["full", "bare"])
def machines(request, new_account, tmp_path):
    account, worlds = new_account(request.param), []
    account.user.create("Travel", "Junk")
    for name in ("desktop", "laptop"):
        (tmp_path / name).mkdir()
        worlds.append(DovecotWorld(tmp_path / name, account))
        worlds[-1].run()
    worlds[1].configure(account=RULE)
    return worlds


@pytest.mark.parametrize("source", ["Junk", "Travel"])
def test_mail_that_the_user_brought_to_the_inbox(machines, source):
    desktop, laptop = machines
    raw = desktop.deliver("Travel", source)
    desktop.run()
    desktop.move(raw, "INBOX")
    other = desktop.deliver("Travel")
    desktop.run(), laptop.run()
    assert (laptop.where(raw), laptop.where(other)) == ("INBOX", "Travel")
    assert dict(desktop.user.contents("INBOX"))[raw] == {b"itmd-held"}


@pytest.mark.parametrize(("is_undone", "where"), [(False, "INBOX"), (True, "Travel")])
def test_mail_that_the_user_said_should_stay(machines, is_undone, where):
    desktop, laptop = machines
    raw = desktop.deliver("Travel")
    desktop.run()
    desktop.itmd("label", desktop.id_of(raw), "INBOX")
    if is_undone:
        desktop.itmd("undo", desktop.id_of(raw))
    laptop.run()
    assert laptop.where(raw) == where


def test_nor_does_sort_move_it_on_a_machine_that_is_set_up_later(machines):
    desktop, laptop = machines
    raw, other = desktop.deliver("Travel"), desktop.deliver("Travel")
    desktop.run()
    desktop.itmd("label", desktop.id_of(raw), "INBOX")
    laptop.itmd("purge", "--yes")
    laptop.itmd("sort", "--yes")
    assert (laptop.where(raw), laptop.where(other)) == ("INBOX", "Travel")


@pytest.mark.parametrize("flags", ["", "S"])
def test_mail_that_passed_through_junk_between_two_looks(machines, flags):
    desktop, laptop = machines
    raw = desktop.deliver("Travel", "Junk", flags)
    desktop.move(raw, "INBOX")
    laptop.skew = 10
    laptop.run()
    laptop.skew, later = 0, desktop.deliver("Travel")
    laptop.run()
    assert (laptop.where(raw), laptop.where(later)) == ("INBOX", "Travel")


def test_spam_that_the_user_deletes_unseen_holds_up_no_unread_mail(machines):
    _, laptop = machines
    laptop.user.delete("Junk", laptop.deliver("Chess", "Junk"))
    mail = [laptop.deliver("Travel") for _ in range(3)]
    laptop.skew = 3600
    laptop.run()
    assert set(map(laptop.where, mail)) == {"Travel"}


def test_mail_that_a_pin_keeps_in_the_inbox(machines):
    desktop, laptop = machines
    first = desktop.deliver("Travel", From="ada@travel.example")
    desktop.run()
    desktop.itmd("label", "--cover", "sender", desktop.id_of(first), "INBOX")
    second = desktop.deliver("Travel", From="ada@travel.example")
    desktop.run()
    laptop.run()
    assert laptop.where(second) == "INBOX"

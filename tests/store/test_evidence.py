import pytest

from itmd.model.data import Basis
from itmd.sorting.models import current_model
from tests.support.outcomes import labels, verdict
from tests.support.world import DAY


def succeed(world, old, new):
    with world.account() as account, account.store.write():
        ids = [account.folders.by_name[name].id for name in (new, old)]
        account.store.execute("UPDATE folders SET successor = ? WHERE id = ?", ids)


def test_a_successor_inherits_labels_outcomes_and_keywords(filer):
    old = filer.deliver("Receipts")
    filer.configure(account='folders.Receipts.keywords = ["refund"]')
    filer.create("Paid"), filer.create("Newest")
    filer.run()
    filer.move(old, "Paid", "S")
    filer.put(old, "Receipts", "S")
    filer.run()
    succeed(filer, "Receipts", "Paid")
    succeed(filer, "Paid", "Newest")
    assert list(labels(filer, old)) == ["Newest"]
    assert verdict(filer, old)[0] == "right"
    new = filer.deliver("Receipts")
    filer.run()
    assert filer.where(new) == "Newest"
    with filer.account() as account:
        model, newest = current_model(account, ""), account.folders.by_name["Newest"].id
    assert list(model.training_data.keywords) == [newest]
    assert list(model.training_data.labels.folder).count(newest) == 81


def test_folders_that_succeed_each_other_still_have_a_model(filer):
    succeed(filer, "Receipts", "Travel")
    succeed(filer, "Travel", "Receipts")
    new = filer.deliver("Lists/python")
    filer.run()
    assert filer.where(new) == "Lists/python"


@pytest.mark.parametrize("read", [True, False])
def test_mail_that_a_rule_filed_is_no_outcome(filer, read):
    filer.configure(account='[[accounts.home.rules]]\nsender = "ada@example.org"\nfolder = "Travel"')
    ruled = filer.deliver("Travel", From="ada@example.org")
    filer.run()
    if read:
        filer.set_flags(ruled, "S")
    filer.skew = 15 * DAY
    filer.run()
    filer.configure("learning.subject_weight = 5")  # so that history is replayed
    filer.run()
    assert filer.where(ruled) == "Travel"
    assert verdict(filer, ruled) is None
    assert labels(filer, ruled) == ({"Travel": Basis.DELIVERED} if read else {})


def test_mail_that_a_pin_filed_teaches_nothing_by_being_read(filer):
    asked = filer.deliver("Chess", From="club@example.org")
    filer.run()
    filer.itmd("label", "--create", "--cover", "sender", filer.id_of(asked), "Club")
    pinned = filer.deliver("Chess", From="club@example.org")
    filer.run()
    filer.set_flags(pinned, "S", "Club")
    filer.run()
    assert (labels(filer, pinned), verdict(filer, pinned)) == ({}, None)
    filer.move(pinned, "Travel", "S")
    filer.run()
    assert labels(filer, pinned) == {"Travel": Basis.MOVED}


def test_mail_that_the_server_marked_is_not_left_in_the_inbox(filer):
    marked, plain = filer.deliver("Chess", flags="S", X_Spam_Flag="YES"), filer.deliver("Chess", flags="S")
    filer.run()
    assert (labels(filer, marked), labels(filer, plain)) == ({}, {"stays": Basis.LEFT})

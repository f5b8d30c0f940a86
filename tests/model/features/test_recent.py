import numpy as np

from itmd.model.data import NO_IDS, Basis, Labels
from itmd.model.features import recent


def labels_in(folders, basis=Basis.FOUND):
    order = np.arange(len(folders))
    return Labels(order, np.array(folders), np.broadcast_to(basis, len(order)), order * 1.0)


def test_it_holds_the_latest_labels_and_some_of_a_quiet_folder():
    labels = labels_in([1] * 5 + [2] * 200)
    rows = recent.choose(labels, recent.ages(labels, NO_IDS), size=30)
    assert rows.tolist() == [*range(5), *range(180, 205)]


def test_a_corrected_old_message_is_recent():
    labels = labels_in([1] * 5000)
    assert 7 not in recent.choose(labels, recent.ages(labels, NO_IDS))
    assert 7 in recent.choose(labels, recent.ages(labels, np.array([7])))


def test_mail_left_in_the_inbox_crowds_no_strong_label_out():
    labels = labels_in([1] * 10 + [0] * 9000, [Basis.FOUND] * 10 + [Basis.LEFT] * 9000)
    rows = recent.choose(labels, recent.ages(labels, NO_IDS))
    assert rows.tolist() == [*range(10), *range(9010 - recent.MAX_LEFT, 9010)]

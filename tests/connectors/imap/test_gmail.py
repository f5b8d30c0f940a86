from contextlib import ExitStack, closing

import pytest

from itmd.connectors.imap import changes
from itmd.connectors.opening import open_mailbox
from itmd.errors import ConfigError, RefusedError
from itmd.folders import Role
from tests.support.gmail import ALL, IMPORTANT, SENT, SPAM, STARRED, TRASH, fake_gmail
from tests.support.mail_clients import letter, unix


@pytest.fixture
def gmail():
    with fake_gmail() as gmail:
        gmail.labels += ["Travel", "Receipts"]
        yield gmail


@pytest.fixture
def connect(gmail, tmp_path):
    with ExitStack() as stack:
        yield lambda **more: stack.enter_context(closing(open_mailbox("home", gmail.settings(**more), tmp_path)))


def keys(mailbox, folder):
    return list(mailbox.changes(folder, None).flags)


def test_labels_are_folders_and_gmails_own_are_no_topics(connect):
    assert connect().folders() == {
        "INBOX": Role.INBOX,
        ALL: Role.ARCHIVE,
        TRASH: Role.TRASH,
        SPAM: Role.JUNK,
        SENT: Role.SENT,
        IMPORTANT: Role.IGNORE,
        STARRED: Role.IGNORE,
        "Travel": None,
        "Receipts": None,
    }


def test_the_archive_is_the_newest_mail_without_a_label(gmail, connect, monkeypatch):
    monkeypatch.setattr(changes, "ARCHIVE_SAMPLE", 2)
    for number, labels in enumerate([(), (), (IMPORTANT,), ("INBOX",), ("Travel",), (SENT,), (TRASH,)]):
        gmail.add(letter(number), *labels)
    mailbox = connect()
    listed = mailbox.changes(ALL, None)
    assert [unix(message.raw) for message in mailbox.fetch(ALL, list(listed.flags))] == [letter(1), letter(2)]
    assert mailbox.changes(ALL, listed.cursor) is None
    gmail.messages[3].labels.clear()
    assert list(mailbox.changes(ALL, listed.cursor).flags) == ["1:3", "1:4"]


@pytest.mark.parametrize(("keep", "labels"), [(False, {"Travel"}), (True, {"Travel", "INBOX"})])
def test_filing_and_undoing_touch_one_label(gmail, connect, keep, labels):
    message = gmail.add(letter(1), "INBOX", "Receipts")
    mailbox = connect(keep_in_inbox=keep)
    assert mailbox.keeps_inbox_copy == keep
    [copy] = mailbox.move("INBOX", keys(mailbox, "INBOX"), "Travel").values()
    assert message.labels == {"Receipts", *labels}
    assert list(mailbox.move("Travel", [copy], "INBOX")) == [copy]
    assert message.labels == {"Receipts", "INBOX"}


def test_a_message_that_has_the_label_already_counts_as_moved(gmail, connect):
    gmail.add(letter(1), "INBOX", "Travel")
    gmail.add(letter(2), "INBOX")
    mailbox = connect()
    assert mailbox.move("INBOX", keys(mailbox, "INBOX"), "Travel") == {"1:1": None, "1:2": "1:2"}


def test_archived_mail_gets_a_label_and_loses_it_without_being_trashed(gmail, connect):
    message = gmail.add(letter(1))
    mailbox = connect()
    [key] = keys(mailbox, ALL)
    copy = mailbox.move(ALL, [key], "Travel")[key]
    assert mailbox.finish_move(ALL, key, "Travel", copy)
    assert message.labels == {"Travel"}
    mailbox.move("Travel", [copy], ALL)
    assert message.labels == set()


@pytest.mark.parametrize(("keep", "labels"), [(False, {"Travel"}), (True, {"Travel", "INBOX"})])
def test_finishing_a_move(gmail, connect, keep, labels):
    message = gmail.add(letter(1), "INBOX", "Travel")
    assert connect(keep_in_inbox=keep).finish_move("INBOX", "1:1", "Travel", "1:1")
    assert message.labels == labels


@pytest.mark.parametrize("target", [TRASH, SPAM])
def test_no_move_strips_a_message_of_its_labels(gmail, connect, target):
    message = gmail.add(letter(1), "Travel", "Receipts")
    with pytest.raises(RefusedError, match="labels"):
        connect().move("Travel", ["1:1"], target)
    assert message.labels == {"Travel", "Receipts"}


def test_a_message_without_labels_can_go_to_the_trash_and_back(gmail, connect):
    message, mailbox = gmail.add(letter(1), "INBOX"), connect()
    [key] = mailbox.move("INBOX", ["1:1"], TRASH).values()
    assert message.labels == {TRASH}
    mailbox.move(TRASH, [key], "INBOX")
    assert message.labels == {"INBOX"}


def test_itmds_own_message_goes_to_the_trash(gmail, connect):
    gmail.add(letter(1), "INBOX")
    mailbox = connect()
    mailbox.delete("INBOX", [mailbox.append("INBOX", letter("digest"))])
    assert [message.labels for message in gmail.messages] == [{"INBOX"}, {TRASH}]


@pytest.mark.parametrize("folder", ["INBOX", "Travel"])
def test_deleting_takes_no_other_label_off(gmail, connect, folder):
    for number, other in enumerate(("Receipts", SENT, IMPORTANT)):
        gmail.add(letter(number), folder, other)
    mailbox = connect()
    mailbox.delete(folder, keys(mailbox, folder))
    assert [message.labels for message in gmail.messages] == [{"Receipts"}, {SENT}, {TRASH}]


def test_keep_in_inbox_is_refused_where_it_would_duplicate_mail(new_account):
    account = new_account(keep_in_inbox=True)
    for _ in range(2):
        with pytest.raises(ConfigError, match="keep_in_inbox"):
            account.mailbox.changes("INBOX", None)

"""What the sorter may expect of any mailbox, on a Maildir, Cyrus, Courier and several kinds of Dovecot."""

import random
import threading
import time
from contextlib import closing

import pytest

from itmd.config.schema import MaildirAccount
from itmd.connectors.base import FETCH_LIMIT, Flag
from itmd.connectors.imap import idle
from itmd.connectors.opening import open_mailbox
from itmd.errors import RefusedError
from itmd.folders import with_parents
from tests.support.accounts import SERVERS, Account
from tests.support.mail_clients import DELETED, FLAGGED, SEEN, MaildirUser, letter, unix
from tests.support.servers import wait_until

ONE, TWO, THREE = letter(1), letter(2), letter(3)


@pytest.fixture(params=["maildir", *SERVERS])
def account(request, tmp_path, new_account):
    if request.param != "maildir":
        yield new_account(request.param)
        return
    user, settings = MaildirUser(tmp_path / "mail"), MaildirAccount(path=tmp_path / "mail")
    with closing(open_mailbox("home", settings, tmp_path)) as mailbox:
        yield Account(settings, mailbox, user)


class Mirror:
    """Follows a folder as the sorter does."""

    def __init__(self, mailbox, folder):
        self.mailbox, self.folder = mailbox, folder
        self.cursor, self.flags, self.raws = None, {}, {}

    def update(self):
        if changes := self.mailbox.changes(self.folder, self.cursor):
            kept = {} if changes.complete else {key: self.flags[key] for key in self.flags.keys() - changes.gone}
            self.cursor, self.flags = changes.cursor, kept | dict(changes.flags)
            new = [key for key in self.flags if key not in self.raws]
            self.raws |= {message.key: unix(message.raw) for message in self.mailbox.fetch(self.folder, new)}
        return {self.raws[key]: flags for key, flags in self.flags.items() if Flag.DELETED not in flags}


@pytest.fixture
def names(request):
    allowed_everywhere = ["2024", "007", "NIL", "Bücher/Älteres", "日本語", "R&D", "Two words/and (more)", "a/b/c"]
    return allowed_everywhere if "cyrus" in request.node.name else [*allowed_everywhere, 'Say "hi"']


def test_folders_have_the_same_names_everywhere(account, names):
    account.user.create(*names)
    for name in names:
        account.user.deliver(letter(names.index(name)), name)
    assert {"INBOX", *names} <= set(account.mailbox.folders()) <= {"INBOX", *with_parents(names)}  # Cyrus makes those
    for name in names:
        assert Mirror(account.mailbox, name).update() == {letter(names.index(name)): Flag.NONE}


def test_created_folders_are_those_that_the_user_sees(account, names):
    for name in names * 2:
        account.mailbox.create(name)
    for name in names:
        account.mailbox.append(name, ONE)
        assert account.user.contents(name) == [(ONE, set())]


@pytest.mark.parametrize("account", [kind for kind in ("maildir", *SERVERS) if kind != "cyrus"], indirect=True)
def test_a_name_that_holds_the_separator_is_refused(account):
    with pytest.raises(RefusedError):
        account.mailbox.create("Version 1.2")
    assert list(account.mailbox.folders()) == ["INBOX"]


def test_a_listing_has_every_flag_oldest_first(account):
    for raw, flags in ((ONE, []), (TWO, [SEEN, FLAGGED]), (THREE, [DELETED])):
        account.user.deliver(raw, flags=flags)
    changes = account.mailbox.changes("INBOX", None)
    assert changes.complete
    assert list(changes.flags.values()) == [Flag.NONE, Flag.SEEN | Flag.FLAGGED, Flag.DELETED]
    assert account.mailbox.flags("INBOX", list(changes.flags)) == changes.flags


def test_nothing_new_is_no_change(account):
    account.user.deliver(ONE)
    mirror = Mirror(account.mailbox, "INBOX")
    mirror.update()
    wait_until(lambda: mirror.update() and account.mailbox.changes("INBOX", mirror.cursor) is None, "calm")


def test_a_folder_that_has_gone_is_not_an_empty_one(account):
    account.user.create("Travel")
    cursor = account.mailbox.changes("Travel", None).cursor
    account.mailbox.changes("INBOX", None)
    account.user.remove("Travel")
    with pytest.raises(RefusedError):
        account.mailbox.changes("Travel", cursor)
    assert "Travel" not in account.mailbox.folders()


def test_fetching_marks_nothing_read_and_leaves_out_what_has_gone(account):
    for raw in (ONE, TWO, THREE):
        account.user.deliver(raw)
    keys = account.keys()
    account.user.delete("INBOX", TWO)
    fetched = list(account.mailbox.fetch("INBOX", keys))
    assert {message.key: unix(message.raw) for message in fetched if message.key != keys[1]} == {
        keys[0]: ONE,
        keys[2]: THREE,
    }
    assert all(0 < message.arrival < time.time() + 60 for message in fetched)
    assert list(account.mailbox.flags("INBOX", keys)) == [keys[0], keys[2]]
    assert account.user.contents("INBOX") == [(ONE, set()), (THREE, set())]


def test_a_long_text_is_read_up_to_the_limit(account):
    raw = letter("long", "".join(f"{number:0900}\n" for number in range(700)))
    account.user.deliver(raw)
    [message] = account.mailbox.fetch("INBOX", account.keys())
    assert len(message.raw) == FETCH_LIMIT
    assert raw.startswith(unix(message.raw).rstrip(b"\r"))


def test_a_move_keeps_bytes_and_flags_and_tells_the_new_keys(account):
    account.user.create("Travel")
    for raw, flags in ((ONE, []), (TWO, [SEEN, FLAGGED]), (THREE, [])):
        account.user.deliver(raw, flags=flags)
    keys = account.keys()[:2]
    moved = account.mailbox.move("INBOX", keys, "Travel")
    assert account.user.live("INBOX") == [THREE]
    assert sorted(account.user.contents("Travel")) == [(ONE, set()), (TWO, {SEEN, FLAGGED})]
    fetched = {message.key: unix(message.raw) for message in account.mailbox.fetch("Travel", account.keys("Travel"))}
    assert [fetched[moved[key]] for key in keys] == [ONE, TWO]


def test_a_move_leaves_out_what_has_gone(account):
    account.user.create("Travel")
    account.user.deliver(ONE)
    account.user.deliver(TWO)
    keys = account.keys()
    account.user.delete("INBOX", ONE)
    assert list(account.mailbox.move("INBOX", keys, "Travel")) == keys[1:]
    assert account.mailbox.move("INBOX", keys, "Travel") == {}
    assert account.user.live("Travel") == [TWO]


@pytest.mark.parametrize("listed_before", [False, True])
def test_a_move_to_a_missing_folder_leaves_the_source(account, listed_before):
    account.user.deliver(ONE)
    if listed_before:
        account.user.create("Travel")
        account.mailbox.folders()
        account.user.remove("Travel")
    with pytest.raises(RefusedError):
        account.mailbox.move("INBOX", account.keys(), "Travel")
    assert account.user.contents("INBOX") == [(ONE, set())]
    assert "Travel" not in account.mailbox.folders()


def test_mail_that_the_user_marked_deleted_is_never_expunged(account):
    account.user.create("Travel")
    for raw, flags in ((ONE, [DELETED]), (TWO, []), (THREE, [])):
        account.user.deliver(raw, flags=flags)
    keys = account.keys()
    account.mailbox.move("INBOX", keys[1:2], "Travel")
    account.mailbox.delete("INBOX", keys[2:])
    account.mailbox.changes("Travel", None)
    account.mailbox.close()
    assert (ONE, {DELETED}) in account.user.contents("INBOX")
    assert account.user.live("INBOX") == []


def test_an_interrupted_move_is_finished_only_beside_a_true_copy(account):
    account.user.create("Travel")
    account.user.deliver(ONE)
    for raw, flags in ((ONE.replace(b"words", b"wordz"), []), (ONE, [DELETED]), (ONE, [])):
        account.user.deliver(raw, "Travel", flags)
    [key], [other, deleted, copy] = account.keys(), account.keys("Travel")
    for false_copy in (other, deleted):
        assert not account.mailbox.finish_move("INBOX", key, "Travel", false_copy)
        assert account.user.live("INBOX") == [ONE]
    assert account.mailbox.finish_move("INBOX", key, "Travel", copy)
    assert account.user.live("INBOX") == []
    assert ONE in account.user.live("Travel")


def test_delete_removes_exactly_what_was_appended(account):
    account.user.deliver(ONE)
    key = account.mailbox.append("INBOX", TWO)
    assert account.mailbox.flags("INBOX", [key]) == {key: Flag.NONE}
    account.mailbox.delete("INBOX", [key])
    account.mailbox.delete("INBOX", [key])
    assert account.user.live("INBOX") == [ONE]


def test_a_mirror_follows_whatever_the_user_does(account):
    choose = random.Random(4)
    account.user.create("Travel")
    truth = {"INBOX": {}, "Travel": {}}
    mirrors = {folder: Mirror(account.mailbox, folder) for folder in truth}
    marks = {Flag.NONE: [], Flag.SEEN: [SEEN], Flag.FLAGGED: [FLAGGED], Flag.SEEN | Flag.FLAGGED: [SEEN, FLAGGED]}
    for step in range(80):
        folder, other = choose.sample(list(truth), 2)
        action = choose.choice(["deliver", "mark", "mark", "move", "delete"]) if truth[folder] else "deliver"
        raw = letter(step) if action == "deliver" else choose.choice(list(truth[folder]))
        if action == "deliver":
            account.user.deliver(raw, folder)
            truth[folder][raw] = Flag.NONE
        elif action == "mark":
            truth[folder][raw] = choose.choice(list(marks))
            account.user.mark(folder, raw, *marks[truth[folder][raw]])
        else:
            if action == "move":
                account.user.copy(folder, raw, other)
                truth[other][raw] = truth[folder][raw]
            account.user.delete(folder, raw)
            del truth[folder][raw]
        if choose.random() < 0.5:
            if choose.random() < 0.2:
                account.mailbox.close()
            account.mailbox.folders()
            assert {name: mirror.update() for name, mirror in mirrors.items()} == truth


def test_new_mail_wakes_the_watcher(account, monkeypatch):
    monkeypatch.setattr(idle, "POLL_SECONDS", 0.05)
    woken, stop = threading.Event(), threading.Event()
    watcher = threading.Thread(target=account.mailbox.watch, args=(woken.set, stop), daemon=True)
    watcher.start()
    try:
        for raw in (ONE, TWO):
            woken.clear()
            wait_until(lambda raw=raw: account.user.deliver(raw) or woken.wait(2), "a wake")
    finally:
        stop.set()
        watcher.join(60)
    assert not watcher.is_alive()

import itertools
import re

import pytest

from itmd.connectors.imap import uids
from itmd.errors import ConnectorError, RefusedError
from tests.support.accounts import imap_account
from tests.support.dovecot import KINDS, dovecot
from tests.support.mail_clients import DELETED, FLAGGED, SEEN, letter

ONE, TWO, BYSTANDER = letter(1), letter(2), letter("bystander")


def ready_to_move(account):
    account.user.create("Travel")
    account.user.deliver(ONE)
    account.user.deliver(TWO)
    keys = account.keys()
    account.user.deliver(BYSTANDER, flags=[DELETED])
    return keys


def refuse(account, command, after=0):
    """Answer NO in the server's place, once `after` such commands have passed."""
    seen = itertools.count()
    account.proxy.answer = lambda line: command in line and next(seen) >= after and line.split()[0] + b" NO Sorry\r\n"


@pytest.mark.parametrize("after", [False, True], ids=["command lost", "answer lost"])
@pytest.mark.parametrize("kind", ["full", "no-move", "bare"])
def test_a_move_that_is_cut_at_any_step_can_be_finished(new_account, kind, after):
    for step in itertools.count():
        account = new_account(kind)
        keys = ready_to_move(account)
        account.proxy.cut(step, after=after)
        try:
            account.mailbox.move("INBOX", keys, "Travel")
        except ConnectorError as error:
            assert not isinstance(error, RefusedError)
        if not account.proxy.has_cut:
            break
        assert {*account.user.live("INBOX"), *account.user.live("Travel")} == {ONE, TWO}

        if copies := account.keys("Travel"):
            for key, copy in zip(keys, copies, strict=True):
                account.mailbox.finish_move("INBOX", key, "Travel", copy)
        else:
            account.mailbox.move("INBOX", keys, "Travel")
        assert account.user.contents("Travel") == [(ONE, set()), (TWO, set())]
        left = [ONE, TWO, BYSTANDER] if kind == "bare" else [BYSTANDER]
        assert account.user.contents("INBOX") == [(raw, {DELETED}) for raw in left]
    assert step >= 3


@pytest.mark.parametrize("kind", ["full", "no-move", "bare"])
def test_a_target_that_takes_no_mail_leaves_the_source(kind, tmp_path):
    acl = "mail_plugins = acl\nplugin {\n acl = vfile\n}"
    with dovecot(f"{KINDS[kind]}\n{acl}") as server, imap_account(server, tmp_path, kind) as account:
        account.user.create("Travel")
        (server.maildir(account.settings) / ".Travel/dovecot-acl").write_text("owner lr\n")
        account.user.deliver(ONE)
        with pytest.raises(RefusedError, match="Permission denied"):
            account.mailbox.move("INBOX", account.keys(), "Travel")
        assert account.user.contents("INBOX") == [(ONE, set())]


def test_nothing_is_copied_out_of_a_read_only_folder(new_account):
    account = new_account("bare")
    keys = ready_to_move(account)
    account.proxy.rewrite = lambda line: line.replace(b"[READ-WRITE]", b"[READ-ONLY]")
    with pytest.raises(RefusedError, match="rights"):
        account.mailbox.move("INBOX", keys, "Travel")
    assert account.user.contents("Travel") == []


def test_a_copy_whose_source_stays_is_not_called_a_refusal(new_account):
    account = new_account("no-move")
    keys = ready_to_move(account)
    refuse(account, b"STORE")
    with pytest.raises(ConnectorError, match="originals remain") as caught:
        account.mailbox.move("INBOX", keys, "Travel")
    assert not isinstance(caught.value, RefusedError)


def test_a_move_that_is_refused_halfway_is_not_called_a_refusal(new_account, monkeypatch):
    account = new_account()
    keys = ready_to_move(account)
    monkeypatch.setattr(uids.batches, "__defaults__", (1,))
    refuse(account, b"UID MOVE", after=1)
    with pytest.raises(ConnectorError, match="Only some") as caught:
        account.mailbox.move("INBOX", keys, "Travel")
    assert not isinstance(caught.value, RefusedError)
    assert (account.user.live("INBOX"), account.user.live("Travel")) == ([TWO], [ONE])


def test_only_what_the_server_says_it_copied_is_removed(new_account):
    account = new_account("no-move")
    keys = ready_to_move(account)
    account.proxy.rewrite = lambda line: line.replace(b" 1:2 1:2]", b" 1 1]")
    assert list(account.mailbox.move("INBOX", keys, "Travel")) == keys[:1]
    assert account.user.live("INBOX") == [TWO]


def test_a_server_that_tells_no_new_uids(new_account):
    account = new_account("bare")
    keys = ready_to_move(account)
    account.proxy.rewrite = lambda line: re.sub(rb"\[(COPY|APPEND)UID .*?\] ", b"", line)
    assert account.mailbox.move("INBOX", keys, "Travel") == dict.fromkeys(keys)
    assert account.mailbox.append("Travel", BYSTANDER) is None
    assert account.user.live("Travel") == [ONE, TWO, BYSTANDER]
    assert account.proxy.count(b"EXPUNGE") == account.proxy.count(b"CLOSE") == 0


def test_capabilities_are_read_again_after_the_login(new_account):
    account = new_account()
    account.proxy.rewrite = lambda line: re.sub(rb"\[CAPABILITY .*?\] Logged in", b"Logged in", line)
    account.mailbox.move("INBOX", ready_to_move(account), "Travel")
    assert account.proxy.count(b"UID MOVE") == 1


def test_keys_from_before_a_new_uidvalidity_touch_nothing(new_account):
    account = new_account()
    keys = ready_to_move(account)
    cursor = account.mailbox.changes("INBOX", None).cursor
    account.mailbox.close()
    account.server.set_uid_validity(account.settings, "INBOX", 7)
    changes = account.mailbox.changes("INBOX", cursor)
    assert changes.complete
    assert len(changes.flags) == 3
    assert not set(keys) & set(changes.flags)
    assert list(account.mailbox.fetch("INBOX", keys)) == []
    assert account.mailbox.flags("INBOX", keys) == account.mailbox.move("INBOX", keys, "Travel") == {}
    account.mailbox.delete("INBOX", keys)
    assert len(account.keys()) == 3


def test_a_message_is_not_its_own_copy(new_account):
    account = new_account()
    keys = ready_to_move(account)
    with pytest.raises(RefusedError):
        account.mailbox.finish_move("INBOX", keys[0], "INBOX", keys[0])
    assert account.user.live("INBOX") == [ONE, TWO]


@pytest.mark.parametrize("kind", ["no-move", "bare", "courier"])
@pytest.mark.parametrize("target", ["Travel", "INBOX"])
def test_the_copy_that_stays_gets_the_flags_of_the_one_that_goes(new_account, kind, target):
    account = new_account(kind)
    account.user.create("Travel")
    account.user.deliver(ONE, flags=[FLAGGED, b"ToDo"])
    account.user.deliver(ONE, target, flags=[SEEN])
    assert account.mailbox.moves_by_copying()
    assert account.mailbox.finish_move("INBOX", account.keys()[0], target, account.keys(target)[-1])
    assert account.user.contents(target)[-1] == (ONE, {SEEN, FLAGGED, b"ToDo"})
    assert account.user.live("INBOX") + account.user.live("Travel") == [ONE]

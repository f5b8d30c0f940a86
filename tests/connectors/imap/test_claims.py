"""Two itmds on one account."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from itmd.connectors.base import Flag
from itmd.connectors.imap import claims
from itmd.connectors.opening import open_mailbox
from itmd.errors import ConnectorError
from tests.support.mail_clients import FLAGGED, SEEN, letter

ONE, TWO = letter(1), letter(2)
on_every_server = pytest.mark.parametrize("account", ["full", "bare", "cyrus", "courier"], indirect=True)


@pytest.fixture(params=["full", "bare"])
def account(request, new_account):
    account = new_account(request.param)
    account.user.create("Travel")
    account.user.deliver(ONE)
    account.user.deliver(TWO, flags=[SEEN, b"Work"])
    return account


@pytest.fixture
def laptop(account, tmp_path, monkeypatch):
    monkeypatch.setattr(claims, "WAIT_SECONDS", 0.05)
    (tmp_path / "laptop").mkdir()
    with closing(open_mailbox("home", account.settings, tmp_path / "laptop")) as mailbox:
        yield mailbox


@on_every_server
def test_the_first_to_claim_keeps_the_message_also_after_a_restart(account, laptop, tmp_path):
    keys = account.keys()
    assert account.mailbox.keeps_claims()
    assert account.mailbox.claim("INBOX", keys[:1]) == keys[:1]
    assert laptop.claim("INBOX", keys) == keys[1:]
    with closing(open_mailbox("home", account.settings, tmp_path)) as restarted:
        assert restarted.claim("INBOX", keys) == keys[:1]


@on_every_server
def test_a_claim_is_reported_and_goes_along_with_the_other_flags(account, laptop):
    keys, cursor = account.keys(), laptop.changes("INBOX", None).cursor
    account.mailbox.claim("INBOX", keys)
    claimed = [Flag.CLAIMED, Flag.CLAIMED | Flag.SEEN]
    assert list(laptop.changes("INBOX", cursor).flags.values()) == claimed
    moved = account.mailbox.move("INBOX", keys, "Travel")
    assert list(laptop.flags("Travel", list(moved.values())).values()) == claimed
    assert [(raw, len(flags)) for raw, flags in account.user.contents("Travel")] == [(ONE, 1), (TWO, 3)]


@on_every_server
@pytest.mark.parametrize("lag", [0, 0.2])
def test_of_two_that_see_a_message_free_one_wins(account, laptop, lag):
    keys, both = account.keys(), threading.Barrier(2, timeout=30)
    stores = itertools.count()

    def keep_in_step(line):
        if b"UID STORE" in line and next(stores) < 2:
            time.sleep(lag * both.wait())

    account.proxy.answer = keep_in_step
    with ThreadPoolExecutor() as pool:
        won = pool.map(lambda mailbox: mailbox.claim("INBOX", keys), [account.mailbox, laptop])
        assert sorted(itertools.chain(*won)) == keys
    assert [len(flags) for _, flags in account.user.contents("INBOX")] == [1, 3]


@pytest.mark.parametrize("other", ["itmd-00000000", "itmd-ffffffff"])
def test_a_keyword_that_comes_between_reading_and_setting_wins(account, laptop, other):
    keys, stores = account.keys()[:1], itertools.count()
    account.proxy.answer = lambda line: (
        b"UID STORE" in line and not next(stores) and account.user.mark("INBOX", ONE, other)
    )
    assert laptop.claim("INBOX", keys) == []
    assert account.user.contents("INBOX")[0] == (ONE, {other.encode()})


def test_a_flag_that_comes_between_reading_and_setting_is_no_rival(account):
    keys, stores = account.keys()[:1], itertools.count()
    account.proxy.answer = lambda line: (
        b"UID STORE" in line and not next(stores) and account.user.mark("INBOX", ONE, FLAGGED)
    )
    assert account.mailbox.claim("INBOX", keys) == keys
    assert account.mailbox.flags("INBOX", keys) == {keys[0]: Flag.CLAIMED | Flag.FLAGGED}


@pytest.mark.parametrize("after", [False, True], ids=["command lost", "answer lost"])
def test_a_claim_that_is_cut_can_be_repeated(account, after):
    keys = account.keys()
    account.proxy.cut(0, after=after, counting_from=b"UID STORE")
    with suppress(ConnectorError):
        account.mailbox.claim("INBOX", keys)
    assert account.proxy.has_cut
    assert account.mailbox.claim("INBOX", keys) == keys


def test_a_server_that_keeps_no_keywords_gets_none(account):
    account.proxy.rewrite = lambda line: line.replace(rb"\*", b"")
    assert not account.mailbox.keeps_claims()
    assert account.mailbox.claim("INBOX", account.keys()) == account.keys()
    assert account.proxy.count(b"UID STORE") == 0


def test_a_server_that_only_says_that_it_keeps_keywords_holds_up_no_move(account):
    for outcome in (b" OK Done\r\n", b" NO [LIMIT] Too many keywords\r\n"):
        account.proxy.answer = lambda line, outcome=outcome: b"UID STORE" in line and line.split()[0] + outcome
        assert account.mailbox.claim("INBOX", account.keys()) == account.keys()

import re
import shutil
from itertools import count, pairwise

import pytest

from itmd.config.loading import load_config
from itmd.config.schema import Smtp
from itmd.daemon.jobs import sort_account
from itmd.digest.addresses import route_of
from itmd.digest.timing import next_due
from itmd.errors import ConnectorError
from itmd.sorting.account import Account
from itmd.store import sources
from tests.support.crashes import killed_at
from tests.support.digests import Reader, Received, submission_server
from tests.support.household import advert, receipt
from tests.support.remote_world import table
from tests.support.world import DAY, ME

WORK = '[accounts.work]\nkind = "maildir"\npath = "work"\n'


@pytest.fixture
def server(reader):
    with submission_server(reader.world.home) as server:
        reader.world.configure(table("digest.smtp", Smtp(**server.settings)))
        yield server


def run_when_due(reader):
    """Set the clock to a minute after the next digest is due, and return that time."""
    with reader.world.account() as account:
        due = next_due(account)
        reader.world.skew += due - account.now() + 60
    reader.run()
    return due


def test_the_first_comes_after_a_day_and_one_makes_up_for_a_sleep(reader):
    reader.world.skew = 0.95 * DAY
    reader.run()
    assert reader.letters() == []
    reader.world.skew = 9 * DAY
    reader.run()
    (first,) = reader.letters()
    reader.run()
    assert reader.letters() == [first]


def test_unanswered_digests_come_less_often_until_an_answer(reader):
    reader.world.configure('[digest]\ntimezone = "Asia/Tokyo"')
    times = [run_when_due(reader) for _ in range(7)]
    assert {time % DAY for time in times[1:]} == {23 * 3600}  # 08:00 there
    assert [(later - earlier) / DAY for earlier, later in pairwise(times[1:])] == [1, 2, 4, 7, 7]
    reader.reply(Received(reader.letters()[0], {}, {}), "1 skip")
    assert run_when_due(reader) - times[-1] == DAY


def test_a_clock_that_was_far_ahead_does_not_silence_it(reader):
    reader.world.skew = 900 * DAY
    reader.run()
    (first,) = reader.letters()
    reader.world.skew = 2 * DAY
    reader.run()
    (second,) = reader.letters()
    reader.run()
    assert reader.letters() == [second] != [first]


def test_none_with_nothing_to_say_or_when_switched_off(world):
    reader = Reader(world, ())
    run_when_due(reader)
    world.deliver("Family")
    reader.run()
    assert reader.letters() == []
    world.configure('[digest]\nschedule = "never"')
    world.skew += 5 * DAY
    reader.run()
    assert reader.letters() == []


def test_without_an_address_it_is_quiet_until_asked(reader, caplog):
    world = reader.world
    world.config_path.write_text(world.config_path.read_text().replace(f'"{ME}"', ""))
    world.skew = 3 * DAY
    assert (reader.run().refusals, reader.letters(), caplog.text) == ([], [], "")
    assert "1. " in world.itmd("digest").stdout
    assert 'Add me = ["you@example.org"]' in world.itmd("digest", "--send", status=1).stderr


def test_it_tells_what_was_filed_and_is_unread_until_that_has_been_seen(filer):
    reader = Reader(filer, (), history=0)
    filer.deliver("Travel", Subject="flight gate change")
    filer.deliver("Travel", flags="S", Subject="hotel booking")
    filer.deliver("Receipts", flags="S")
    reader.run()
    first = reader.digest().text
    assert re.match(r"itmd filed 3 messages since \S+: Travel 2, Receipts 1\.", first)
    assert re.findall(r"- in (\w+), .*: (.*)", first) == [("Travel", "flight gate change")]
    second = reader.digest()
    assert "itmd filed nothing" in second.text
    assert re.findall(r"- in .*", second.text) == re.findall(r"- in .*", first)
    filer.set_flags(second.raw, "S")
    assert "Still unread" not in reader.digest().text


def test_only_its_own_unflagged_digests_in_the_inbox_are_replaced(reader, digest):
    world = reader.world
    world.set_flags(digest.raw, "F")
    put_away = reader.digest()
    world.move(put_away.raw, "Archive")
    old = reader.digest()
    reader.reply(old, "1 Zebras")
    kept = [
        world.put(reader.compose(old, "Thanks")),
        world.put(reader.compose(old, "I am away", Subject=old.mail["Subject"], Auto_Submitted="auto-replied")),
        world.put(old.raw.partition(b"MIME-Version")[0] + b"\nThe same header over other words\n"),
    ]
    assert len(reader.notes()) == 1
    reader.digest()
    assert (world.where(old.raw), reader.notes()) == ("", [])
    assert [world.where(raw) for raw in (digest.raw, put_away.raw, *kept)] == ["INBOX", "Archive", *["INBOX"] * 3]


def test_a_digest_whose_id_the_provider_rewrote_is_answered_and_replaced(reader, server):
    digest = reader.digest(server.outbox)
    arrived = reader.world.put(re.sub(rb"<itmd\.[^>]*>", b"<rewritten@example.org>", digest.raw))
    assert reader.reply(digest, "1 Travel", In_Reply_To="<rewritten@example.org>") == {1: "Travel"}
    reader.digest(server.outbox)
    assert reader.world.where(arrived) == ""


def test_killed_anywhere_it_sends_one_digest(reader):
    world = reader.world
    world.skew = 2 * DAY
    reader.run(dry_run=True)
    saved = shutil.copytree(world.home, world.home.with_name(f"{world.home.name}-saved"))
    for point in count():
        was_killed = killed_at(point, reader.run)
        reader.run()
        assert len(reader.letters()) == 1, point
        if not was_killed:
            break
        shutil.rmtree(world.home)
        shutil.copytree(saved, world.home)
    assert point > 3


def test_a_refused_digest_is_tried_again_and_sorting_goes_on(reader, server):
    digest = reader.digest(server.outbox)
    reader.world.put(reader.compose(digest, "1 Travel"))
    reader.world.skew, server.refuse = 2 * DAY, ["451 Try later"]
    assert "451 Try later" in reader.run().refusals[0]
    assert (reader.moved(digest), len(server.outbox)) == ({1: "Travel"}, 1)
    assert reader.run().refusals == reader.run().refusals == []
    assert len(server.outbox) == 2


def test_a_failed_send_on_request_is_made_up_for(reader, server):
    server.refuse = ["451 Try later"]
    assert "451 Try later" in reader.world.itmd("digest", "--send", status=1).stderr
    reader.run()
    reader.run()
    assert len(server.outbox) == 1


def test_a_failure_ends_when_nothing_is_left_to_send(reader, server):
    reader.world.skew, server.refuse = 2 * DAY, ["554 No"]
    reader.run()
    reader.world.configure('[digest]\nschedule = "never"')
    reader.run()
    with reader.world.account() as account:
        assert sources.health(account.store, sources.DIGEST).failing_since is None


def test_retries_grow_rarer(reader, server):
    server.refuse = ["554 No"] * 100
    for minutes in range(0, 40, 2):
        reader.world.skew = 2 * DAY + 60 * minutes
        reader.run()
    assert 5 <= 100 - len(server.refuse) < 12


def test_a_digest_that_may_have_gone_out_is_not_doubled(reader, server):
    reader.world.skew, server.refuse = 2 * DAY, ["hang up"]
    reader.run()
    reader.run()
    (raw,) = server.outbox
    reader.reply(Received(raw, {}, {}), "1 Travel")
    assert [reader.world.where(mail) for mail in reader.backlog].count("Travel") == 1


def test_a_digest_in_doubt_is_not_called_sent_and_replaces_none(reader, server):
    older = reader.world.put(reader.digest(server.outbox).raw)
    server.refuse = ["hang up"]
    assert "may have gone out" in reader.world.itmd("digest", "--send", status=1).stderr
    assert reader.run().refusals == []
    assert (reader.letters(), len(server.outbox)) == ([older], 2)


def test_with_smtp_it_tells_of_its_own_mailbox_failing(reader, server):
    world = reader.world
    world.root.rename(world.home / "away")
    for world.skew in (2 * DAY, 2.1 * DAY, 2.1 * DAY):
        with pytest.raises(ConnectorError):
            reader.run()
    (raw,) = server.outbox
    assert re.search(r"Failing since \S+: home\. ", Received(raw, {}, {}).text)


def test_accounts_share_nothing_but_word_of_a_failure(reader):
    world = reader.world
    world.configure(account=WORK)
    for part in ("cur", "new", "tmp"):
        (world.home / "work" / part).mkdir(parents=True)
    (world.home / "work/new/1").write_bytes(world.writer.mail("Chess", Subject="Merger plans"))
    digest = reader.digest()
    (world.home / "work/new/2").write_bytes(reader.compose(digest, "1 new Mixed"))
    with Account(load_config(world.config_path), "work") as work:
        assert sort_account(work).moved == reader.run().moved == []
    (world.home / "work").rename(world.home / "secret-place")
    world.itmd("run", "--once", status=1)
    text = reader.digest().text
    assert re.search(r"Failing since \S+: work\.\n", text)
    assert "Merger" not in text


def test_smtp_is_not_used_with_an_address_that_may_be_another_accounts(world):
    smtp = '[digest.smtp]\nhost = "127.0.0.1"\nsender = "Bot <bot@example.org>"'
    world.configure(smtp, WORK)
    assert route_of(load_config(world.config_path), "work").smtp is None
    world.configure(smtp, WORK + 'address = "Me@Work.example"')
    home, work = (route_of(load_config(world.config_path), name) for name in ("home", "work"))
    assert (home.to, work.to, work.reply_to, work.sender) == (ME, *["me@work.example"] * 2, "bot@example.org")
    assert home.smtp == work.smtp is not None


def test_it_asks_about_a_feed_within_that_feeds_tree(world):
    (world.home / "notes").mkdir()
    for number in range(4):
        (world.home / "notes" / f"{number}.eml").write_bytes(world.writer.mail("Chess"))
    world.configure(account='[feeds.notes]\nkind = "files"\npath = "notes"\ndeliver_to = "home"\nroot = "News"')
    world.itmd("run", "--once")
    reader = Reader(world, ())
    digest = reader.digest()
    world.put(reader.compose(digest, "1 new Games\n2 keep"))
    reader.run()
    assert (len(reader.contents("News/Games")), len(reader.contents("News"))) == (1, 3)


def test_an_address_that_is_not_ascii(reader):
    address = "zoë@bücher.example"
    with submission_server(reader.world.home) as server:
        reader.world.configure(table("digest.smtp", Smtp(**server.settings)), f'address = "{address}"')
        digest = reader.digest(server.outbox)
    assert server.recipients == [address]
    reply = reader.compose(digest, "1 Travel", To=ME).replace(ME.encode(), address.encode())
    reader.world.put(reply)
    reader.run()
    assert reader.moved(digest) == {1: "Travel"}


def test_unread_mail_of_streams_that_are_usually_read_comes_first_and_adverts_never(world):
    world.configure(account='[[accounts.home.rules]]\nsender = "*.example"\nfolder = "Firms"')
    for firm, flags in [("Dull", ""), ("Keen", "S")] * 4:
        receipt(world, firm, folder="Firms", flags=flags)
    reader = Reader(world, (), history=0)
    for firm in ("Dull", "Keen", "Dull"):
        receipt(world, firm)
        advert(world)
    reader.run()
    assert re.findall(r"- in Firms, (\w+):", reader.digest().text) == ["Keen", "Dull", "Dull"]

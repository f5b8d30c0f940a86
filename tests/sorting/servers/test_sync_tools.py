"""Beside a real sync tool, mail that itmd files must not leave the server."""

import pytest

from itmd.sorting.moves.unsent import overdue_folders
from tests.support.mail_clients import SEEN, ImapUser
from tests.support.sync_tools import synced
from tests.support.world import DAY, ME, World

RULES = "".join(
    f'[[accounts.home.rules]]\nsender = "{t.lower()}.example"\nfolder = "{t}"\n' for t in ("Travel", "Chess")
)
DELETED, MENDED, LOCAL = "abc"


class Synced(World):
    """The user and their mail are on the server, and itmd works on the synced Maildir."""

    def configure(self, top="", account=RULES):
        self.config_path.write_text(
            f'data_dir = "data"\nme = ["{ME}"]\n[accounts.home]\nkind = "maildir"\npath = "Mail"\n{account}'
        )

    def receive(self, topic):
        self.user.deliver(raw := self.writer.mail(topic))
        self.round()
        return raw

    def round(self):
        self.sync()
        self.run()
        self.sync()

    def on_server(self, raw):
        mark = raw.splitlines()[0]  # its Message-ID, since a sync tool may add a header
        return "+".join(folder for folder in self.user.folders() for each in self.user.live(folder) if mark in each)


@pytest.fixture
def start(tmp_path, shared_dovecot):
    server = shared_dovecot("full")
    account = server.new_account()
    with server.client(account) as client:

        def begin(setup="mbsync"):
            world = Synced(tmp_path)
            world.client, world.user = client, ImapUser(client, separator="/")
            world.user.create("Travel", "Chess")
            for topic in ("Travel", "Chess") * 3:
                world.user.deliver(world.writer.mail(topic), topic, [SEEN])
            _, world.sync = synced(tmp_path, server, account, setup, check=False)
            world.run()
            return world

        yield begin


@pytest.mark.parametrize("setup", ["mbsync", "mbsync maildir++", "offlineimap"])
def test_a_working_sync_raises_no_doubt(start, setup):
    world = start(setup)
    trip = world.receive("Travel")
    world.receive("Family")
    world.skew = 3 * DAY
    world.round()
    assert (world.on_server(trip), world.doubts()) == ("Travel", [])


def test_neither_does_a_sync_that_has_not_run(start):
    world = start()
    world.user.deliver(trip := world.writer.mail("Travel"))
    world.sync()
    world.run()
    world.skew = 3 * DAY
    world.round()
    assert (world.on_server(trip), world.doubts()) == ("Travel", [])


def lose_a_filing(world):
    first = world.receive("Travel")
    assert world.on_server(first) == ""
    world.skew = 3 * DAY
    with world.account() as account:  # as `doctor` sees it before any pass
        assert [folder.name for folder in overdue_folders(account)[1]] == ["Travel"]
    second, other = world.receive("Travel"), world.receive("Chess")
    assert [world.on_server(raw) for raw in (first, second, other)] == ["INBOX", "INBOX", "Chess"]
    return second


def test_a_folder_that_was_deleted_on_the_server_gives_its_filings_back(start):
    world = start()
    world.client.delete_folder("Travel")
    second = lose_a_filing(world)
    assert "does not reach the server" in world.itmd("label", world.id_of(second), "Travel", status=1).output
    world.answer_doubt(DELETED)
    world.round()
    assert (world.on_server(second), world.doubts()) == ("INBOX", ["Travel has gone, and a rule names it."])


def test_one_that_was_renamed_there_is_followed_once_the_user_has_said_so(start):
    world = start()
    world.client.rename_folder("Travel", "Trips")
    second = lose_a_filing(world)
    world.answer_doubt(DELETED)
    world.round()
    assert (world.on_server(second), world.doubts()) == ("Trips", [])


def test_one_that_is_meant_to_be_local_is_filled_again_and_not_asked_about(start):
    world = start()
    world.client.delete_folder("Travel")
    second = lose_a_filing(world)
    world.answer_doubt(LOCAL)
    world.round()
    world.skew = 6 * DAY
    world.receive("Chess")
    assert (world.on_server(second), world.doubts()) == ("", [])


def test_one_that_is_made_again_on_the_server_is_filled_again(start):
    world = start()
    world.client.delete_folder("Travel")
    lose_a_filing(world)
    world.skew = 0
    world.answer_doubt(DELETED)
    world.round()
    world.user.create("Travel")
    for state in (world.home / "Mail/Travel").glob(".mbsyncstate*"):  # as mbsync asks for after a new UIDVALIDITY
        state.unlink()
    world.round()
    world.round()
    assert (world.on_server(world.receive("Travel")), world.doubts()) == ("Travel", [])

"""Digest out, reply in, message moved, next prediction changed: over each way that mail can travel."""

import smtplib
import subprocess
import sys

import pytest

from itmd.config.schema import Smtp
from tests.support.digests import Reader, submission_server
from tests.support.remote_world import DovecotWorld, table
from tests.support.servers import reserved_port, wait_until
from tests.support.world import ME


def guess(world, topic):
    path = world.home / "next.eml"
    path.write_bytes(world.writer.mail(topic))
    return world.rows("classify", path)[0]["folder"]


def teaches(reader, digest, folder):
    assert guess(reader.world, "Family") != "Kin"
    assert reader.reply(digest, "1-3 new Kin", folder) == {1: "Kin", 2: "Kin", 3: "Kin"}
    assert guess(reader.world, "Family") == "Kin"


@pytest.mark.parametrize("folder", ["INBOX", "Sent"])
def test_over_maildir(reader, digest, folder):
    teaches(reader, digest, folder)
    assert "It learned from your 3 answers: Kin 3." in reader.digest().text


@pytest.mark.parametrize("kind", ["full", "bare"])
def test_over_imap(tmp_path, new_account, kind):
    world = DovecotWorld(tmp_path, new_account(kind))
    world.user.create("Sent")
    reader = Reader(world)
    teaches(reader, reader.digest(), "Sent")
    digest = reader.digest()
    assert [digest.raw] == reader.letters()
    world.user.create("Archive")
    reader.reply(digest, "1 keep")
    assert [sum(b"Subject: Re:" in raw for raw in reader.contents(each)) for each in ("INBOX", "Archive")] == [0, 1]


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_over_smtp(reader, security):
    with submission_server(reader.world.home, security) as server:
        reader.world.configure(table("digest.smtp", Smtp(**server.settings)))
        digest = reader.digest(server.outbox)
        assert (server.recipients, reader.letters()) == ([ME], [])
        reader.world.put(digest.raw)
        teaches(reader, digest, "Sent")


def run_daemon(world):
    with (world.home / "log").open("w") as log:
        daemon = subprocess.Popen([sys.executable, "-m", "itmd", "--config", world.config_path, "run"], stderr=log)
    wait_until(lambda: "Watching" in (world.home / "log").read_text() or daemon.poll() is not None, "the daemon")
    return daemon


def test_through_the_daemons_listener(reader):
    world = reader.world
    with reserved_port() as port:
        world.configure(
            f'[page]\nenabled = false\n[digest]\nreply_address = "itmd@localhost"\n[digest.listen]\nport = {port}'
        )
        digest, daemon = reader.digest(), run_daemon(world)
        try:
            with smtplib.SMTP("127.0.0.1", port, "localhost") as client:
                client.sendmail(ME, "itmd@localhost", reader.compose(digest, "1-3 new Kin").decode())
            wait_until(lambda: (world.home / "log").read_text().count("to Kin") == 3, "the moves")
        finally:
            daemon.terminate()
        assert daemon.wait(60) == 0
    assert reader.moved(digest) == {1: "Kin", 2: "Kin", 3: "Kin"}
    assert guess(world, "Family") == "Kin"


def test_a_taken_port_does_not_stop_the_daemon(reader):
    world = reader.world
    with submission_server(world.home, "none") as other:
        world.configure(f"[page]\nenabled = false\n[digest.listen]\nport = {other.settings['port']}")
        digest, daemon = reader.digest(), run_daemon(world)
        try:
            world.put(reader.compose(digest, "1 Travel"))
            wait_until(lambda: "to Travel" in (world.home / "log").read_text(), "the move")
        finally:
            daemon.terminate()
        assert daemon.wait(60) == 0
    assert "Address already in use. Set another port in [digest.listen]." in (world.home / "log").read_text()

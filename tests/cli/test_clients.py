"""A mail client asks about the message on its screen."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import pytest

from itmd.model.data import Basis
from tests.support.accounts import new_account, shared_dovecot  # noqa: F401
from tests.support.needs import need
from tests.support.remote_world import DovecotWorld
from tests.support.world import World

SEPARATOR = b"From someone@example.org Thu Jan  1 00:00:00 2026\n"


def test_each_way_to_name_a_message_finds_it_before_itmd_has_seen_it(world):
    world.run()
    raw = world.deliver("Chess", Message_ID="<team/repo/1@example.org>")
    (path,) = world.paths(raw)
    message = world.rows("explain", "<team/repo/1@example.org>")[0]["id"]
    assert message == world.id_of(raw)
    world.set_flags(raw, "S")  # the client has renamed the file since it gave the path
    bare = "team/repo/1@example.org"
    for name in (message, bare, f"id:{bare}", "mid:team%2Frepo%2F1%40example.org", path, world.paths(raw)[0]):
        assert world.rows("explain", name)[0]["id"] == message
    decoded = raw.partition(b"\n\n")[0] + b"\n\nThe text, as a client shows it.\n"
    for piped in (raw.replace(b"\n", b"\r\n"), SEPARATOR + b"Status: RO\n" + raw + b"\n", decoded):
        assert f'"id": {message},' in world.itmd("explain", "--stdin", "--json", input=piped).stdout
    assert f'"id": {message},' in world.itmd("explain", "-", "--json", input=raw).stdout
    assert world.where(raw) == "INBOX"


def test_explain_knows_where_the_user_has_just_put_it(world):
    raw = world.deliver("Chess", Message_ID="<1@example.org>")
    world.run()
    world.move(raw, "Club")
    assert world.rows("explain", "<1@example.org>")[0]["folders"] == ["Club"]


def test_explain_goes_by_a_rule_that_was_just_written(world):
    world.create("Club")
    raw = world.deliver("Chess", X_Tag="a")
    world.run()
    world.configure(account='rules = [{ header.X-Tag = "a", folder = "Club" }]')
    assert "would put it in Club" in world.itmd("explain", world.id_of(raw)).output


def test_an_ambiguous_message_id_names_the_choices_and_a_pipe_is_exact(world):
    first = world.deliver("Chess", "Club", Message_ID="<1@example.org>", Subject="Opening")
    world.run()
    second = world.deliver("Chess", Message_ID="<1@example.org>", Subject="Opening")
    world.create("Other games")
    world.itmd("label", "--stdin", "Other", "games", input=second)
    said = world.itmd("label", "<1@example.org>", "INBOX", status=1).output
    assert f"{world.id_of(first)} (in Club" in said and f"{world.id_of(second)} (in Other" in said
    assert (world.where(first), world.where(second)) == ("Club", "Other games")


@pytest.mark.parametrize(
    ("arguments", "piped", "status", "said"),
    [
        (["<none@example.org>"], None, 1, "is not in the account home"),
        (["/no/such@file"], None, 1, "is no id, no <Message-ID> and no file"),
        (["x" * 5000], None, 1, "is no id"),
        (["9" * 30], None, 1, "is no id"),
        (["--stdin"], b"", 1, "standard input is empty"),
        (["--stdin"], b"Message-ID: <1@example.org>\nSubject: another\n\n", 1, "is not in the account home"),
        (["--stdin"], (SEPARATOR + b"Subject: a\n\n") * 2, 1, "several messages"),
        (["--stdin", "1"], b"", 2, "Name one message"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_name_is_refused(world, arguments, piped, status, said):
    raw = world.deliver("Chess", Message_ID="<1@example.org>")
    assert said in world.itmd("explain", *arguments, input=piped, status=status).output
    world.itmd("label", "--create", *arguments, "Club", input=piped, status=status)
    assert world.where(raw) == "INBOX"


def test_the_message_says_which_account_it_is_in(world, tmp_path):
    work = World(tmp_path / "work")
    world.configure(account='[accounts.work]\nkind = "maildir"\npath = "work/mail"')
    only, both = work.deliver("Chess"), world.put(work.deliver("Chess"))
    world.itmd("label", "--stdin", "--create", "Club", input=only)
    world.itmd("--account", "home", "run", "--once")
    assert "several accounts" in world.itmd("explain", "--stdin", input=both, status=1).output
    world.itmd("label", work.paths(both)[0], "Club")
    assert (work.where(only), work.where(both), world.where(both)) == ("Club", "Club", "INBOX")


def test_label_and_undo_by_pipe_and_message_id_on_imap(new_account, tmp_path):  # noqa: F811
    world = DovecotWorld(tmp_path, new_account())
    world.run()
    raw = world.deliver("Chess", Message_ID="<1@example.org>")
    world.itmd("label", "--stdin", "--create", "Club", input=raw.replace(b"\n", b"\r\n"))
    assert world.where(raw) == "Club"
    world.itmd("undo", "<1@example.org>")
    assert world.where(raw) == "INBOX"


def test_a_guess_that_was_taken_unseen_is_no_answer(world):
    raw = world.with_history(10).deliver("Travel")
    world.itmd("label", "--stdin", "--guess", input=raw)
    assert (world.where(raw), world.labels(raw)) == ("Travel", {"Travel": Basis.ACCEPTED})
    assert "Name a folder" in world.itmd("label", "--stdin", "--guess", input=raw, status=1).output


def test_classify_reads_a_pipe_and_each_message_of_an_mbox(filer):
    topics = ["Travel", "Receipts", "Lists/python"]
    mails = [filer.writer.mail(topic) + b"\nFrom 9:00 to 10:30\nWhere: as before\n" for topic in topics]
    mails[0] += b"flight\n" * 100_000
    mbox = b"".join(SEPARATOR + mail + b"\n" for mail in mails)
    forms = {"plain": mbox, "crlf": mbox.replace(b"\n", b"\r\n"), "bare": mbox.replace(SEPARATOR, b"From - \n")}
    forms["undated"] = b"\n" + mbox.replace(SEPARATOR, b"From someone@example.org\n")
    for name, content in forms.items():
        (filer.home / name).write_bytes(content)
        rows = filer.rows("classify", filer.home / name)
        assert [(row["number"], row["folder"]) for row in rows] == list(enumerate(topics, 1))
    assert all(len(row["suggestions"]) == 3 and row["suggestions"][0] == row["folder"] and row["kind"] for row in rows)
    assert len(filer.itmd("classify", "-", input=mbox).stdout.splitlines()) == 3
    assert filer.itmd("classify", "-", input=SEPARATOR + mails[1]).stdout.startswith("-: Receipts (would be filed")
    (filer.home / "packed").write_bytes(gzip.compress(b"".join(SEPARATOR + mail for mail in mails[::-1])))
    assert "Unpack it" in filer.itmd("classify", filer.home / "packed", status=1).output
    (filer.home / "small").write_bytes((SEPARATOR + mails[1]) * 2)
    assert len(filer.rows("classify", *[filer.home / "small"] * 251)) == 502


def test_search_the_log_and_undo_one_folder(filer):
    trip, receipt = filer.deliver("Travel", From="Zoë <zoe@travel.example>"), filer.deliver("Receipts")
    filer.run()
    assert [row["id"] for row in filer.rows("log", "--search", "ZOË travel", "--count", 1)] == [filer.id_of(trip)]
    assert "No move matches" in filer.itmd("log", "--search", "zoë receipts%").output
    assert filer.itmd("explain", filer.id_of(trip)).output.count("% sure") == 1
    filer.itmd("undo", "--folder", "travel")
    assert (filer.where(trip), filer.where(receipt)) == ("INBOX", "Receipts")


def test_the_manuals_keys_work_in_neomutt(world):
    need(sys.platform == "linux" and shutil.which("neomutt"), "neomutt")
    raw = world.with_history(10).deliver("Travel", Subject="flight to Lisbon")
    manual = (Path(__file__).parents[2] / "docs/clients.md").read_text()
    keys = re.search(r"```muttrc\n(.*?)```", manual, re.DOTALL)[1]
    (world.home / "muttrc").write_text(f"{keys}set folder={world.root}\nunset wait_key\n")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {
        "HOME": str(world.home),
        "ITMD_CONFIG": str(world.config_path),
        "TERM": "xterm",
        "PATH": path,
    }

    def press(keys, folder):
        command = f"neomutt -n -F muttrc -f {world.directory(folder)} -e 'push \"{keys}<exit>\"'"
        terminal = ["timeout", "60", "script", "-qec", command, "/dev/null"]
        # Its input stays open, as a terminal's does.
        with subprocess.Popen(terminal, cwd=world.home, env=environment, stdin=PIPE, stdout=PIPE) as neomutt:
            return neomutt.stdout.read().decode(errors="replace")

    assert "It is in INBOX" in press(",w,f", "INBOX")
    assert world.where(raw) == "Travel"
    press("<limit>~s Lisbon<enter>,u", "Travel")
    assert world.where(raw) == "INBOX"
    press(",lReceipts<enter>", "INBOX")
    assert world.where(raw) == "Receipts" and "S" not in world.paths(raw)[0].name.partition(":")[2]

"""What becomes of a feed's mail when the config or the store changes under it."""

import os
import time
from collections import Counter

import pytest

from tests.support.world import DAY


def feed(name="papers", root="Papers"):
    return f'[feeds.{name}]\nkind = "files"\npath = "incoming"\ndeliver_to = "home"\nroot = "{root}"\n'


def add_article(world, raw):
    path = world.home / "incoming" / f"{len(list((world.home / 'incoming').iterdir()))}.eml"
    path.write_bytes(raw)
    os.utime(path, (time.time() - DAY,) * 2)  # or it may be still being written
    return f"X-Itmd-File: {path}\n".encode() + raw


def tally(world):
    return Counter(map(world.folder_of, world.files()))


@pytest.fixture
def articles(filer):
    (filer.home / "incoming").mkdir()
    return [add_article(filer, filer.writer.mail("Chess")) for _ in range(30)]


@pytest.fixture
def reader(filer, articles):
    filer.configure(account=feed())
    filer.itmd("run", "--once")
    assert tally(filer)["Papers"] == 30
    return filer


def test_a_renamed_feed_delivers_nothing_again(reader, articles):
    reader.configure(account=feed("journals"))
    reader.itmd("run", "--once")
    reader.itmd("label", "--create", reader.id_of(articles[0]), "Openings")
    assert (tally(reader)["Papers"], reader.where(articles[0])) == (29, "Papers/Openings")


def test_a_feed_delivers_nothing_again_after_a_restore(reader):
    for name in ("store.sqlite", "store.backup"):
        (reader.home / "data/accounts/home" / name).write_bytes(b"damaged" * 1000)
    reader.run()
    reader.itmd("run", "--once")
    assert tally(reader)["Papers"] == 30


def test_a_removed_feeds_folders_take_none_of_the_users_mail(reader, articles):
    reader.itmd("label", "--create", reader.id_of(articles[0]), "Openings")
    reader.configure()
    reader.run()
    (reader.home / "mail.eml").write_bytes(reader.writer.mail("Chess"))
    assert not reader.rows("classify", reader.home / "mail.eml")[0]["folder"].startswith("Papers")


def test_a_feed_cannot_take_over_a_folder_of_the_users(filer, articles):
    filer.configure(account=feed(root="Travel"))
    raw = filer.deliver("Travel")
    assert "another root" in filer.itmd("run", "--once", status=1).stderr
    assert (filer.where(raw), filer.where(articles[0])) == ("Travel", "")


def test_a_follow_up_follows_an_article_of_the_same_pull(reader, articles):
    reader.itmd("label", "--create", "--cover", "sender", reader.id_of(articles[0]), "Openings")
    sender = reader.rows("explain", reader.id_of(articles[0]))[0]["from"]
    add_article(reader, reader.writer.mail("Chess", From=sender, Message_ID="<first@example.org>"))
    follow_up = add_article(reader, reader.writer.mail("Family", References="<first@example.org>"))
    reader.itmd("run", "--once")
    assert reader.where(follow_up) == "Papers/Openings"

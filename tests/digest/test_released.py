"""A digest that the first release sent can be answered after the upgrade."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database

from itmd.daemon.jobs import sort_account
from itmd.store.schema import migrations
from tests.support.digests import quoted
from tests.support.world import DAY, ME


def test_its_letters_and_keywords_mean_what_it_showed(world):
    (paths := world.account().paths).make()
    with closing(sqlite3.connect(paths.store)) as connection:
        migrations.apply(Database(connection), stop_before="kinds_rules_and_history")
        connection.executescript(Path(__file__).with_name("format-1-digest.sql").read_text(encoding="utf-8"))
        connection.execute("UPDATE facts SET value = json_quote(?) WHERE name = 'mailbox'", [str(world.root)])
        connection.executescript("PRAGMA user_version = 1")
        created, subject, text = connection.execute("SELECT created, subject, plain FROM digests, letters").fetchone()
    world.skew = created + DAY / 24 - time.time()
    mail = {
        word: world.put(f"From: desk@{word}.example\nSubject: {word}\n\nAbout the {word}.\n".encode(), folder)
        for word, folder in {"flight": "Travel", "hotel": "INBOX", "chess": "INBOX", "picnic": "INBOX"}.items()
    }
    world.put(f"From: {ME}\nTo: {ME}\nSubject: Re: {subject}\n\n1 b\n2 a\n3 Keep in inbox\n\n{quoted(text)}".encode())
    with world.account() as account:
        sort_account(account, False)
    assert [world.where(mail[word]) for word in ("chess", "hotel", "picnic")] == ["Chess", "Travel", "INBOX"]
    assert list(world.labels(mail["picnic"])) == ["INBOX"]

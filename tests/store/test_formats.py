"""A store of any released format opens whole. Each new format adds a dump beside this file."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from itmd.message.counting import CountedTerms
from itmd.message.identity import identity_of
from itmd.message.parse import parse
from itmd.store import answers, messages
from itmd.store.database import VERSION
from itmd.store.schema import migrations
from itmd.terms import TERM, Field
from tests.support.invented import STORED_FILLER, Writer


def test_the_first_opens_with_its_labels_journal_and_terms(world):
    world.writer = Writer(filler=STORED_FILLER)
    (paths := world.account().paths).make()
    with closing(sqlite3.connect(paths.store)) as connection:
        connection.executescript(Path(__file__).with_name("format-1.sql").read_text())
    found, answered, filed = (world.writer.mail(topic) for topic in ("Travel", "Chess", "Travel"))
    assert [list(world.labels(raw)) for raw in (found, answered, filed)] == [["Travel"], ["Chess"], []]
    moves = [(row["id"], row["folder"]) for row in world.rows("log")]
    assert moves == [(world.id_of(filed), "Travel"), (world.id_of(answered), "Chess")]
    with world.account() as account:
        store, message = account.store, messages.id_of(account.store, identity_of(answered))
        terms = np.frombuffer(CountedTerms([parse(answered)]).packed[0], TERM)
        assert messages.packed_terms(store, [message]) == [terms[terms["field"] < Field.KIND].tobytes()]
        assert [answer.before.filing_state for answer in answers.standing_answers(store, message)] == ["backlog"]
        assert len(answers.pins(store)) == 1


def test_the_version_counts_the_migrations(world):
    with world.account() as account:
        applied = account.store.column(f"SELECT name FROM {migrations.migrations_table}")
        assert len(applied) == account.store.value("PRAGMA user_version") == VERSION

import re

import pytest

from itmd.sorting.reports.explain import explain
from itmd.sorting.telling_words import is_telling
from tests.support.invented import TOPICS


def explanation(world, raw):
    with world.account() as account:
        return explain(account, world.id_of(raw))


def said(world, raw):
    found = explanation(world, raw)
    return "\n".join([*found.story, *found.reasons])


def test_a_filing_is_explained_by_like_mail_and_its_words(world):
    for _ in range(40):
        world.deliver("Travel", "Travel", "S", From="desk@travel.example")
        world.deliver("Receipts", "Receipts", "S")
    world.run()
    raw = world.deliver("Travel", From="desk@travel.example", Subject="for you and me, 00")
    world.run()
    text = said(world, raw)
    like = re.search(r"Like \d+ messages in Travel, from the same sender, with '(\w+)', '(\w+)' and '(\w+)'\.", text)
    assert set(like.groups()) <= set(TOPICS["Travel"].split())
    assert text.count("%") == 1
    found = explanation(world, raw)
    assert all(term.isalpha() for term, _ in found.terms)
    assert found.ranking[0] == (found.favoured, found.confidence)


def test_it_says_what_the_daemon_would(filer):
    now = {"Date": None}
    code = filer.deliver("Receipts", Subject="Your verification code is 482913", From="noreply@shop.example", **now)
    marked = filer.deliver("Travel", X_Spam_Flag="YES", **now)
    strange = filer.put(b"From: a@b.example\nSubject: zzz\n\nqqq xxx\n")
    filer.run()
    assert said(filer, code).count("a code or a sign-in link") == 1
    assert "waits until a day after you have read it" in said(filer, code)
    assert said(filer, marked).count("marked it as forged or as spam") == 1
    assert "Like " not in said(filer, strange)
    assert not re.search(r"\b[0-4]?\d% sure", said(filer, strange))


def test_backlog_is_told_where_sort_would_put_it(world):
    raw = world.with_history(40).deliver("Chess")
    world.create("Games")
    world.configure(account='[[accounts.home.rules]]\nsender = "chess.example"\nfolder = "Games"')
    world.run()
    assert "By your rule" in said(world, raw)
    assert "`itmd sort`, which would put it in Games" in said(world, raw)


def test_a_new_rule_to_trash_counts_at_once_and_beats_the_guess(world):
    raw = world.with_history(10).deliver("Travel", X_Junky="yes")
    world.create("Trash")
    world.run()
    world.configure(account='[[accounts.home.rules]]\nheader = { X-Junky = "yes" }\nfolder = "Trash"')
    assert "rule sends it to Trash" in world.itmd("label", "--guess", world.id_of(raw), status=1).output
    assert "`itmd sort --folder Trash`" in said(world, raw)


@pytest.mark.parametrize("term", ["for", "me", "00", "a320", "from:x", "kind:receipt", "und", "votre", "您的", "です"])
def test_some_terms_are_no_reason(term):
    assert not is_telling(term)


@pytest.mark.parametrize("term", ["gate", "rechnung", "посылка", "航班"])
def test_others_are(term):
    assert is_telling(term)

import re
import sqlite3
from email.utils import formatdate
from html import unescape
from urllib.parse import parse_qs, urlsplit

import pytest

from itmd.digest.outgoing.error_notes import MAX_NOTES
from itmd.digest.replies import collect
from itmd.store import answers, digests
from tests.support.digests import Reader, quoted
from tests.support.world import DAY, ME


def answer_count(world):
    with world.account() as account:
        return answers.count(account.store)


def test_letters_names_and_keywords(reader, digest):
    moved = reader.reply(digest, "1b\n2: PYTHON.\n３　keep\n4 skip\n5) new Taxes/2027\n\nThanks!\nAda\n12 Long Lane")
    assert moved == {1: digest.options[1][1].name, 2: "Lists/python", 5: "Taxes/2027"}
    assert list(reader.world.labels(digest.asked[3])) == ["INBOX"]
    assert reader.world.labels(digest.asked[4]) == {}
    assert reader.notes() == []
    assert digest.asked[4] not in reader.digest().asked.values()


def test_ok_goes_for_every_question_without_an_answer_of_its_own(all_likely, reader, digest):
    reader.reply(digest, "1 new Kin")
    moved = reader.reply(digest, "2 keep\nOK!\n3 Zebras")
    assert moved == {1: "Kin", 4: digest.options[4][0].name, 5: digest.options[5][0].name}


def test_ok_makes_only_folders_that_were_shown_as_new(world):
    reader = Reader(world, (), history=0)
    reader.backlog = [world.deliver(topic, List_Id=f"<{topic}.example.org>") for topic in ("Family", "Chess") * 8]
    digest = reader.digest()
    made = set(reader.reply(digest, "ok").values())
    named = re.search(r"and creates the new folders? (.*)\.", digest.text)[1]
    assert made == set(named.split(", "))
    assert all(f"a) new folder {name}" in digest.text and name in digest.html for name in made)


def test_each_link_is_a_whole_answer(reader, digest):
    links = [urlsplit(unescape(link)) for link in re.findall(r'href="([^"]*)"', digest.html)]
    assert {(link.scheme, link.path) for link in links} == {("mailto", ME)}
    query = next(query for link in links if (query := parse_qs(link.query))["body"] == ["2 b"])
    reader.world.put(reader.compose(digest, "2 b\n\nSent from my phone", Subject=query["subject"][0], In_Reply_To=None))
    reader.run()
    assert reader.moved(digest) == {2: digest.options[2][1].name}


def test_the_reference_alone_carries_the_token(reader, digest):
    assert reader.reply(digest, "1 Travel", Subject="here you are") == {1: "Travel"}


def test_what_does_not_count(reader, digest):
    subject = digest.mail["Subject"]
    for headers in [
        {"From": "other@example.net"},
        {"From": f'"{ME}" <other@example.net>'},
        {"To": "other@example.net"},
        {"To": None},
        {"Cc": "other@example.net"},
        {"Subject": f"Fwd: {subject}"},
        {"Subject": f"[EXT] WG: {subject}"},
        {"Subject": f"Automatic reply: {subject}"},
        {"Auto_Submitted": "auto-replied"},
        {"Precedence": "bulk"},
        {"Return_Path": "<>"},
        {"Subject": f"Re: [itmd {'a' * 20}]"},
        {"folder": "Drafts"},
        {"folder": "Junk"},
    ]:
        assert reader.reply(digest, "1 Travel\n2 Zebras", **headers) == {}, headers
    assert (answer_count(reader.world), reader.notes()) == (0, [])


def test_an_older_digest_can_be_answered_until_it_expires(reader, digest):
    reader.world.configure('[digest]\nschedule = "never"')
    reader.digest()
    reader.world.skew = 29 * DAY
    assert reader.reply(digest, "1 Travel") == {1: "Travel"}
    reader.world.skew = 31 * DAY
    assert reader.reply(digest, "2 Travel") == {1: "Travel"}


def test_a_second_copy_with_another_id_counts_once(reader, digest):
    reader.reply(digest, "1 Travel\n2 Zebras", "Sent", ago=3)
    reader.world.itmd("undo")
    assert reader.reply(digest, "1 Travel\n2 Zebras\n\nThis mail was scanned for viruses.") == {}
    assert len(reader.notes()) == 1


def test_replies_count_in_the_order_they_were_written(reader, digest):
    for text, ago in (("1 Receipts", 10), ("1 Travel", 30)):
        reader.world.put(reader.compose(digest, text, ago))
    assert reader.reply(digest, "1 python\n2 python", ago=20) == {1: "Receipts", 2: "Lists/python"}
    assert reader.reply(digest, "1 new Late", ago=15)[1] == "Receipts"
    assert reader.reply(digest, "1 Travel")[1] == "Travel"
    assert list(reader.world.labels(digest.asked[1])) == ["Travel"]


def test_a_skip_mends_wrong_taps(reader, digest):
    reader.reply(digest, "1 Travel\n2 Travel\n2 skip", ago=9)
    assert reader.reply(digest, "1 Receipts", ago=6) == {1: "Receipts"}
    reader.world.put(reader.compose(digest, "3 Travel", ago=3))
    assert reader.reply(digest, "1 skip, 3 skip") == {}
    assert (reader.world.labels(digest.asked[1]), answer_count(reader.world), reader.notes()) == ({}, 0, [])


def test_a_reply_that_was_slow_to_come_yields_to_a_newer_answer(reader, digest):
    reader.world.itmd("label", reader.world.id_of(digest.asked[1]), "Receipts")
    assert reader.reply(digest, "1 Travel", ago=60) == {1: "Receipts"}


def test_what_the_user_has_dealt_with_is_left_alone(reader, digest):
    world = reader.world
    reader.reply(digest, "4 Receipts")
    world.move(digest.asked[1], "Receipts")
    world.move(digest.asked[2], "Archive")
    world.delete(digest.asked[3])
    world.move(digest.asked[4], "INBOX")
    assert reader.reply(digest, "1-5 Travel") == {1: "Receipts", 2: "Archive", 3: "", 5: "Travel"}
    assert reader.notes() == []


def test_a_letter_follows_a_renamed_folder(reader, digest):
    world = reader.world
    world.directory(digest.options[1][0].name).rename(world.directory("Renamed"))
    assert reader.reply(digest, "1 a") == {1: "Renamed"}


def test_keep_leaves_a_filed_message_where_it_is(filer):
    reader = Reader(filer, ["Travel"] * 30, history=0)
    digest = reader.digest()
    assert "Filed in Travel. Is that right?" in digest.text
    reader.reply(digest, "1 keep")
    assert (filer.where(digest.asked[1]), list(filer.labels(digest.asked[1]))) == ("Travel", ["Travel"])
    reader.reply(digest, "1 inbox")
    assert filer.where(digest.asked[1]) == "INBOX"


def test_a_note_names_the_choices_and_can_be_answered(reader, digest):
    for folder in ("Old/python", "New York"):
        reader.world.create(folder)
    moved = reader.reply(digest, "1 python\n2 Recipts\n3 z\n4 New Yrok\n5 new york\n9 a\nTravel")
    assert moved == {5: "New York"}
    (note,) = reader.notes()
    for part in (
        "Question 1: 'python' could be Lists/python or Old/python.",
        "Question 2: There is no folder 'Recipts'. Did you mean Receipts?",
        "Question 3: There is no suggestion z. The choices are a) ",
        "Question 4: There is no folder 'new Yrok'. Did you mean New York?",
        "There is no question 9",
        '"Travel" does not begin with',
    ):
        assert part in note.text
    assert note.mail["Auto-Submitted"] == "auto-replied"
    reader.reply(note, "ok\n2 Receipts")
    assert reader.moved(digest) == {2: "Receipts", 5: "New York"}
    assert len(reader.notes()) == 1


def test_a_folder_that_the_mailbox_refuses_is_reported(reader, digest):
    reader.world.put(reader.compose(digest, "1 new example.org\n2 Travel\n3 new\n4 new Trash"))
    reader.run()
    assert reader.moved(digest) == {2: "Travel"}
    assert re.findall(r"Question (\d)", reader.notes()[0].text) == ["1", "3", "4"]


def test_a_new_name_that_may_end_in_another_answer_is_not_guessed(reader, digest):
    moved = reader.reply(digest, '1 new Room 2b\n3 new "Room 2b"\n4 new Top 10 Travel')
    assert moved == {3: "Room 2b", 4: "Top 10 Travel"}
    assert "Put the name in quotes" in reader.notes()[0].text


def test_answers_that_cannot_be_told_from_the_quote_are_reported(reader, digest):
    reader.world.put(reader.compose(digest, "From: itmd\nSent: Saturday\n\n1 Travel"))
    reader.run()
    assert reader.moved(digest) == {}
    assert "Write them above it" in reader.notes()[0].text


def test_a_signature_without_a_mark_is_neither_an_answer_nor_a_fault(reader, digest):
    assert reader.reply(digest, "1 Travel\n\nAda Byron\nReceipts\n2 Long Lane\n3 python", ago=5) == {
        1: "Travel",
        3: "Lists/python",
    }
    assert reader.notes() == []
    assert reader.reply(digest, "3 keep\nThanks\n4 Recipts\n1 New Street") == {1: "Travel"}
    assert re.search("may be part of your signature.*Did you mean Receipts", reader.notes()[0].text, re.DOTALL)


def test_notes_come_to_an_end(reader, digest):
    for number in range(MAX_NOTES + 2):
        reader.reply(digest, f"1 Zebra{number}")
    assert len(reader.notes()) == MAX_NOTES


def test_a_dry_run_reads_no_reply_and_a_preview_spoils_none(reader, digest):
    reader.world.put(reader.compose(digest, "1 Travel"))
    reader.world.skew = 3 * DAY
    reader.run(dry_run=True)
    assert "1. " in reader.world.itmd("digest").stdout
    assert (reader.moved(digest), reader.letters()) == ({}, [digest.raw])
    reader.world.itmd("run", "--once")
    assert reader.moved(digest) == {1: "Travel"}


def test_digests_and_replies_are_never_sorted(reader, digest):
    reply = reader.world.put(reader.compose(digest, "flight hotel booking gate luggage"))
    reader.run()
    asked = {row["id"] for row in reader.world.rows("ask", "--count", 50)}
    assert asked
    assert asked.isdisjoint(map(reader.world.id_of, (reply, digest.raw)))


def test_a_suggested_folder_that_has_gone_is_not_made_again(reader, digest):
    reader.world.directory(digest.options[1][0].name).rename(reader.world.home / "deleted")
    assert reader.reply(digest, "1 a") == {}
    assert "has been deleted" in reader.notes()[0].text


@pytest.mark.parametrize("exception", ["but not 2", "but leave the second one", "the 2: Travel"])
def test_ok_does_not_override_an_exception_that_is_not_understood(all_likely, reader, digest, exception):
    assert reader.reply(digest, f"ok\n{exception}\n3 Travel") == {3: "Travel"}
    assert '"ok" was left out too' in reader.notes()[0].text


@pytest.mark.parametrize("line", ["2 New Taxes", "2 Zebras"])
def test_ok_spares_a_question_whose_answer_is_left_out(all_likely, reader, digest, line):
    assert set(reader.reply(digest, f"ok\nThese look right\n{line}")) == {1, 3, 4, 5}
    assert len(reader.notes()) == 1


def test_ok_below_one_question_is_not_taken_for_all(all_likely, reader, digest):
    quote = quoted(digest.text)
    for text in (quote.replace("> 3. ", "ok\n> 3. "), re.search(r"> 2\. .*\n.*\n.*\n", quote)[0] + "Ok\n3 keep"):
        reader.world.put(reader.compose(digest, text))
    reader.run()
    assert reader.moved(digest) == {}
    assert ["could mean that one or all" in note.text for note in reader.notes()] == [True, True]
    for number, text in enumerate((quote.replace("> 1. ", "ok\n> 1. "), f"{quote}\nok")):
        reader.world.put(reader.compose(digest, text, ago=-300 * number))
        reader.run()
        assert len(reader.moved(digest)) == 4
        reader.world.itmd("undo")


def test_what_autocorrect_makes_of_an_answer(reader, digest):
    for folder in ("Mum's", "Work - old"):
        reader.world.create(folder)
    text = "1 Mum’s\n2 new Mum’s\n3 Work – old\nI had to think here\n4. New Taxes\n5 new «Kin», thanks"
    assert reader.reply(digest, text) == {1: "Mum's", 2: "Mum's", 3: "Work - old", 4: "Taxes", 5: "Kin"}
    assert reader.notes() == []


def test_no_folder_is_named_after_words_that_follow_its_name(reader, digest):
    text = "1 Travel\n2 new Taxes please\n3 new Kin Sent from my phone\n4 new Thanks\n\n1 New Street"
    assert reader.reply(digest, text) == {1: "Travel", 4: "Thanks"}
    assert reader.notes()[0].text.count("\n- ") == 3


def test_a_signature_above_the_quote_casts_no_doubt_on_answers_below_it(reader, digest):
    reader.world.put(reader.compose(digest, f"Ada\nSent from my phone\n\n{quoted(digest.text)}\n1 New Taxes"))
    reader.run()
    assert reader.moved(digest) == {1: "Taxes"}


@pytest.mark.parametrize("text", ["all a", "A b e c a", "A\nB", "No 1 a", "1 new Gala 2027 19.30", "> 1 Travel"])
def test_a_try_at_an_answer_is_never_dropped_in_silence(reader, digest, text):
    assert (reader.reply(digest, text), len(reader.notes())) == ({}, 1)


@pytest.mark.parametrize(("fault", "is_passing"), [(KeyError(), False), (sqlite3.OperationalError("full"), True)])
def test_a_fault_in_one_reply_holds_up_no_other(reader, digest, monkeypatch, fault, is_passing):
    def apply_and_fail(reading, *arguments, apply=collect.Reading.apply):
        complaints = apply(reading, *arguments)
        if "Receipts" in reading.meaning.wording:
            raise fault
        return complaints

    reader.world.put(reader.compose(digest, "1 Receipts", ago=9))
    reader.world.put(reader.compose(digest, "2 Travel"))
    with monkeypatch.context() as patch:
        patch.setattr(collect.Reading, "apply", apply_and_fail)
        reader.run()
    assert reader.moved(digest) == ({} if is_passing else {2: "Travel"})
    reader.run()
    assert reader.moved(digest) == ({1: "Receipts", 2: "Travel"} if is_passing else {2: "Travel"})
    assert ["A fault in itmd" in note.text for note in reader.notes()] == [True] * (not is_passing)


def test_ok_beside_existing_folders_does_what_each_question_showed(all_likely, filer):
    reader = Reader(filer, ("Family", "Chess") * 8, history=0)
    digest = reader.digest()
    shown = re.findall(r"(?m)^   a\) (new folder )?(\S+)", digest.text)
    assert reader.reply(digest, "ok") == {number: name for number, (_, name) in enumerate(shown, 1)}
    promise = re.search(r'"ok" accepts.*', digest.text)[0]
    assert [name in promise for _, name in shown] == [bool(is_new) for is_new, _ in shown]


def test_a_reply_can_cover_a_sender_and_a_skip_takes_that_back(world):
    reader = Reader(world, ())
    reader.backlog = [world.deliver("Family", From="aunt@family.example") for _ in range(7)]
    digest = reader.digest()
    reader.reply(digest, "ok\n3 new Kin +sender, 4 Travel", ago=9)
    assert sorted(map(world.where, reader.backlog)) == ["Kin"] * 6 + ["Travel"]
    assert "aunt@family.example" in world.itmd("pins").output
    assert "your 2 answers" in world.itmd("digest").output
    assert reader.reply(digest, "3 skip") == {4: "Travel"}
    assert ("Nothing is pinned" in world.itmd("pins").output, reader.notes()) == (True, [])


@pytest.mark.parametrize(
    ("text", "headers", "why"),
    [
        ("1 Travel", {"From": "alias@example.net"}, "alias@example.net .* not know that address as yours"),
        ("1 Travel", {"Cc": "friend@example.net"}, "to nobody else"),
        ("Hm, let me see", {}, "found no answer"),
        ("1 Travel", {"Auto_Submitted": "auto-replied"}, None),
    ],
)
def test_a_reply_that_cannot_be_used_is_reported_once_and_never_answered(reader, digest, text, headers, why):
    reader.world.put(reader.compose(digest, text, **headers), "Sent")
    reader.world.put(reader.compose(digest, text, **headers))
    reader.run()
    assert (reader.moved(digest), reader.notes()) == ({}, [])
    told = re.findall(r"A reply to the digest .*", reader.digest().text)
    assert [bool(re.search(why, line)) for line in told] == [True] * bool(why)
    assert "A reply to the digest" not in reader.world.itmd("digest").output
    with reader.world.account() as account:
        assert list(map(str, digests.recently_unused(account.store, account.now()))) == told


def test_the_digest_begins_with_what_waits(reader):
    reader.world.deliver("Family", Subject="Your sign-in code is 482913", Date=formatdate())
    reader.run()
    digest = reader.digest()
    assert digest.text.startswith("itmd keeps 1 message in your inbox for you to read:\n  - A code or a sign-in link.")
    assert digest.html.index("482913") < digest.html.index("itmd filed")
    assert "1 waiting" in digest.mail["Subject"]

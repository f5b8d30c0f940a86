from datetime import date
from pathlib import Path

import pytest

from itmd.kinds import Kind
from itmd.message.kinds.cues import languages, read_data
from itmd.message.kinds.dates import with_dates_judged
from itmd.message.kinds.recognise import kind_of
from itmd.message.parse import parse

LINES = Path(__file__).with_name("actions.txt").read_text(encoding="utf-8").splitlines()
CASES = [line.replace("//", "\n").split(" | ") for line in LINES if line and not line.startswith("#")]
ACTIONS = [case[1:] for case in CASES if case[0] == "yes"]
OFFICE, ANN = "no-reply@town.example", "Ann Lee <ann@friends.example>"
BULK = "List-Unsubscribe: <https://town.example/leave>\n"
LIST_ID = "List-Id: <parents.lists.example>\n"
LIST = LIST_ID + "List-Post: <mailto:parents@lists.example>\n"
CLOSURE = "School closed tomorrow", "Because of the storm, there is no school tomorrow. Please keep your child home."


def kind(subject, text, sender=OFFICE, headers="", sent="Tue, 10 Mar 2026 08:00:00 +0000"):
    return kind_of(parse(f"From: {sender}\nDate: {sent}\n{headers}Subject: {subject}\n\n{text}".encode()))


@pytest.mark.parametrize("headers", ["", BULK])
def test_wording_tells_an_action_in_every_language(headers):
    assert [case for case in CASES if (kind(*case[1:], headers=headers) is Kind.ACTION) != (case[0] == "yes")] == []


@pytest.mark.parametrize(
    ("sent", "is_action"),
    [
        ("Sun, 1 Mar 2026 08:00:00 +0000", False),
        ("Mon, 9 Mar 2026 23:00:00 -0800", False),
        ("Tue, 10 Mar 2026 01:00:00 +0900", True),
        ("Thu, 12 Mar 2026 08:00:00 +0000", True),
        ("Fri, 31 Dec 9999 08:00:00 +0000", False),
        ("Tue, 31 Feb 2026 08:00:00 +0000", False),
        ("", False),
    ],
)
def test_a_deadline_counts_from_the_senders_date(sent, is_action):
    assert (kind("Museum trip", "The form is due on 12 March.", sent=sent) is Kind.ACTION) == is_action


@pytest.mark.parametrize(
    ("text", "sent", "judged"),
    [
        ("Jan. 1st", date(2026, 12, 31), "nearday"),
        ("2026-03-11", date(2026, 3, 10), "nearday"),
        ("11/3 or 3/11/26", date(2026, 3, 10), "nearday or nearday"),
        ("the 14th", date(2026, 3, 10), "farday"),
        ("Monday", date(2026, 3, 13), "nearday"),
        ("Monday", date(2026, 3, 12), "farday"),
        ("Mittwoch, den 18. März", date(2026, 3, 10), "farday"),
        ("$11.03 for 12 eggs", date(2026, 3, 10), "$11.03 for 12 eggs"),
    ],
)
def test_dates_are_near_or_far(text, sent, judged):
    assert " ".join(with_dates_judged(text, sent).split()) == judged


@pytest.mark.parametrize("language", languages())
def test_a_language_names_all_days_and_months(language):
    data = read_data(f"languages/{language}")
    counts = [len(data[key].strip().replace("\n", ",").split(",")) for key in ("weekdays", "months") if key in data]
    assert counts == ([7] if language in ("ja", "zh") else [7, 12])


@pytest.mark.parametrize(("headers", "expected"), [("", Kind.PERSONAL), (LIST, Kind.LIST)])
def test_a_persons_mail_keeps_its_kind(headers, expected):
    assert {kind(*case, ANN, headers) for case in ACTIONS} == {expected}


def test_a_person_who_names_their_school_is_a_person():
    assert kind(*CLOSURE, "Ann Lee (Elm School) <alee@k12.example>") is Kind.PERSONAL


def test_a_post_is_no_action_though_its_list_names_no_address():
    assert Kind.ACTION not in {kind(*case, ANN, LIST_ID) for case in ACTIONS}


@pytest.mark.parametrize("sender", ["Elm Elementary <elm@k12.example>", "北山小学校 <k1@ed.example>"])
@pytest.mark.parametrize("headers", ["", BULK, LIST])
def test_a_schools_announcement_is_one_however_it_is_sent(sender, headers):
    assert kind(*CLOSURE, sender, headers) is Kind.ACTION


def test_news_of_a_closure_is_no_action():
    assert kind(*CLOSURE, "Valley Herald <news@herald.example>", BULK) is Kind.NEWSLETTER
    story = "Top stories: schools are closed tomorrow, officials said.\nRead more."
    assert kind(CLOSURE[0], story, "The Wire <w1@letters.example>", BULK) is not Kind.ACTION


def test_an_invitation_that_exchange_turned_into_links():
    site = "https://outlook.office365.com/owa/example.org/"
    event, setting = f"{site}?itemid=AAAA&exvsurl=1&path=/calendar/item\n\n", f"{site}?path=/options/popandimap\n"
    assert kind("Planning", event + setting, ANN) is Kind.INVITATION
    assert kind("Re: Planning", event + setting, ANN) is Kind.PERSONAL
    assert kind("IMAP", setting, ANN) is Kind.PERSONAL

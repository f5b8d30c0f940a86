import pytest

from itmd.kinds import Ask
from itmd.message.kinds.asking import ask_of
from itmd.message.parse import parse


def asks(text, subject="Saturday"):
    return bool(ask(text, subject))


def ask(text, subject="Hello"):
    head = f"From: ann@friends.example\nDate: Tue, 10 Mar 2026 08:00:00 +0000\nSubject: {subject}"
    return ask_of(parse(f"{head}\n\n{text}".encode()))


@pytest.mark.parametrize(
    "text",
    [
        "Are we still on for lunch?",
        "Please send the draft. Let me know if you have any questions.",
        "> It is done.\n\nWhich version did you use?",
        "Sag mir bis morgen, ob du kommst.",
        "Dis-moi si tu viens.",
        "Avísame cuando llegues.",
        "Fammi sapere quando arrivi.",
        "Me avise quando chegar.",
        "Laat even weten of je komt.",
        "Daj znać, kiedy będziesz.",
        "Позвони мне вечером.",
        "資料を送ってください。",
        "请把文件发给我。",
        "Tuletko huomenna?",
        "هل ستأتي غدا؟",
    ],
)
def test_a_question_or_a_request_asks(text):
    assert asks(text)


@pytest.mark.parametrize(
    "text",
    [
        "Here are the photos. Let me know if you have any questions.",
        "Please find the minutes attached.",
        "How are you? We got home safely.",
        "It is at https://maps.example/?q=1 and www.maps.example/a?",
        "I don?t mind.",
        "Yes.\n\nOn Monday, Bob wrote:\n> Are you coming?",
        "Yes.\n\n-----Original Message-----\nAre you coming?",
        "Ja.\n\nVon: Bob\nGesendet: Montag\n\nKommst du?",
        "Done.\n-- \nGot milk?",
        "Done.\n_______________\nWant to leave the list?",
        "Done.\n\nThis is for the intended recipient. Please delete it otherwise.",
        "Erledigt. Bei Fragen bitte melden.",
        "申请已经通过了。",
    ],
)
def test_quotes_footers_and_stock_phrases_do_not(text):
    assert not asks(text)


def test_a_subject_asks_unless_it_is_anothers():
    assert asks("At noon.", "Lunch?")
    assert not asks("At noon.", "Re: Lunch?")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Can you fetch Mia at three today?", Ask.SOON),
        ("The form is due on Thursday. Could you sign it?", Ask.SOON),
        ("Kannst du mir bis morgen Bescheid geben?", Ask.SOON),
        ("Could you sign it by 30 March?", Ask.SOMETHING),
        ("It rained today. We all stayed in the house, and the cat slept. Did you like the book?", Ask.SOMETHING),
    ],
)
def test_a_near_time_beside_the_question_makes_it_pressing(text, expected):
    assert ask(text) is expected

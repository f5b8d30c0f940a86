import random
from email.message import EmailMessage
from pathlib import Path

import pytest

from itmd.kinds import WAITING_KINDS, Kind
from itmd.message.kinds.recognise import kind_of
from itmd.message.parse import parse

LINES = Path(__file__).with_name("wordings.txt").read_text(encoding="utf-8").splitlines()
WORDINGS = [line.replace("//", "\n").split(" | ") for line in LINES if line and not line.startswith("#")]
ADVERT_LINES = Path(__file__).with_name("adverts.txt").read_text(encoding="utf-8").splitlines()
ADVERTS = [line.replace("//", "\n").split(" | ") for line in ADVERT_LINES if line and not line.startswith("#")]
URGENT = [wording for wording in WORDINGS if wording[0] in WAITING_KINDS]
FIRM, ANN = "no-reply@firm.example", "Ann Lee <ann@friends.example>"
BULK = {"List_Unsubscribe": "<https://firm.example/leave>", "List_Id": "<mail.firm.example>"}
LIST = {"List_Id": "<dev.lists.example>", "List_Post": "<mailto:dev@lists.example>"}


def mail(subject, text="", sender=FIRM, subtype="plain", **headers):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, "me@example.org", subject
    for name, value in headers.items():
        message[name.replace("_", "-")] = value
    message.set_content(text, subtype=subtype)
    return message


def kind(*arguments, **options):
    return kind_of(parse(bytes(mail(*arguments, **options))))


def test_wording_tells_the_kind_in_every_language():
    assert [(said, *each) for each in WORDINGS if (said := kind(*each[1:])) != each[0]] == []


@pytest.mark.parametrize("subject", ["Your account summary for May", "Your card this month", "Our address in town"])
def test_the_mere_mention_of_an_account_is_no_alert(subject):
    assert kind(subject, "You can look at it whenever you like.") not in WAITING_KINDS


def test_urgent_mail_waits_though_it_has_list_headers():
    assert [each for each in URGENT if kind(*each[1:], **BULK) not in WAITING_KINDS] == []


def test_a_reply_between_people_is_personal_whatever_it_quotes():
    assert {kind(f"Re: {subject}", f"See below.\n> {text}", ANN) for _, subject, text in WORDINGS} == {Kind.PERSONAL}


def test_a_post_to_a_list_is_list_whatever_it_is_about():
    assert {kind(subject, text, ANN, **LIST) for _, subject, text in WORDINGS} == {Kind.LIST}


@pytest.mark.parametrize(
    ("sender", "subject", "text", "headers"),
    [
        (ANN, "my flight is cancelled", "Stuck in Oslo, the flight was cancelled. Back Tuesday.", {}),
        (ANN, "wifi", "The new password is on the fridge, door code 4471.", {}),
        (ANN, "Your parcel", "Your parcel is with me, come by any time.", {}),
        (ANN, "Fwd: Your receipt", "Can you pay me back?\n\nUnsubscribe", {}),
        ("xy99@gmail.com", "Tickets for Saturday", "I booked the tickets, thanks for the tip.", {}),
        ("oma@familie.example", "Sonntag", "Kommst du zum Essen?", {}),
        ("山田 <t2@mail.example.jp>", "週末のこと", "土曜日に会いましょう。", {}),
        ("Ann Lee <hello@annlee.example>", "Lunch", "Thursday?", {"User_Agent": "Mozilla Thunderbird"}),
        ("info@choir.example", "Thursday", "We start at seven, bring the blue book.", {}),
        ("info@inn.example", "Hello from Anna", "Your booking is fine, and the dog is welcome.", {}),
        ("support@firm.example", "Re: my question", "Yes, it comes in blue too.", {}),
    ],
)
def test_peoples_mail_is_personal(sender, subject, text, headers):
    assert kind(subject, text, sender, **headers) is Kind.PERSONAL


@pytest.mark.parametrize(
    ("sender", "text", "headers"),
    [
        ("info@firm.example", "Hello. Please do not reply.", {}),
        ("kundenservice@firma.example", "Guten Tag.", {}),
        ("Northbank <nb@northbank.example>", "Hello.", {}),
        ("Ann from Acme <ann@acme.example>", "Hello.", {"X_SES_Outgoing": "1"}),
        (ANN, "I am away.", {"Auto_Submitted": "auto-replied"}),
        ("x1@acme.example", "Hello. " * 300 + "\nThis message was automatically generated.", {}),
    ],
)
def test_a_firms_or_programs_mail_is_not(sender, text, headers):
    assert kind("Hello", text, sender, **headers) is not Kind.PERSONAL


@pytest.mark.parametrize("sender", ["Skyways <f1@sw-mail.example>", "Tom Hale <tom.hale@travel.example>"])
def test_a_cancellation_waits_whoever_sends_it(sender):
    assert kind("Your flight is cancelled", "Your flight to Oslo has been cancelled.", sender) is Kind.PROBLEM


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        ("Suspicious logins are on the rise", "This week: attackers steal verification codes. Read more."),
        ("Why your password was leaked", "A breach exposed millions of passwords."),
        ("Flights cancelled as storm hits", "Hundreds of flights were cancelled on Monday. " * 80),
        ("Phishing: So schützen Sie Ihr Konto", "Betrüger behaupten, Ihr Konto sei gesperrt."),
    ],
)
def test_a_newsletter_about_trouble_is_a_newsletter(subject, text):
    assert kind(subject, text, "The Wire <w1@letters.example>", **BULK) is Kind.NEWSLETTER


def test_a_code_that_comes_through_a_teams_list_waits():
    assert kind("Your verification code", "Your verification code is 551920.", **LIST) is Kind.CODE
    assert kind("[app] Password reset fails (Issue 12)", "The link is broken.", **LIST) is Kind.LIST


@pytest.mark.parametrize(
    ("method", "expected"),
    [("REQUEST", Kind.INVITATION), ("CANCEL", Kind.PROBLEM), ("REPLY", Kind.NOTIFICATION), ("PUBLISH", Kind.PERSONAL)],
)
@pytest.mark.parametrize("media_type", ["text/calendar", "application/ics", "application/octet-stream"])
def test_a_calendars_method_decides(method, expected, media_type):
    message = mail("Planning", "See you there.", ANN)
    calendar = f"BEGIN:VCALENDAR\r\nMETHOD:{method}\r\nEND:VCALENDAR\r\n".encode()
    message.add_attachment(calendar, *media_type.split("/"), filename="invite.ics")
    assert kind_of(parse(bytes(message))) is expected


@pytest.mark.parametrize("sender", ["rssfeeds@reader.example", "news@paper.example"])
@pytest.mark.parametrize("subject", ["Business card design", "Plans for new schools blocked", "A $700 comic"])
def test_a_headline_is_no_notice(sender, subject):
    assert kind(subject, "The story so far.", sender) is Kind.NEWSLETTER


def test_an_alert_from_an_unknown_desk_waits_if_it_is_laid_out():
    text = "<p>We have blocked your card.</p>"
    assert kind("Important", text, "kartenteam7@firm.example", subtype="html") is Kind.SECURITY


def test_a_bounce_is_a_problem():
    assert kind("Notice", sender="mailer-daemon@mx.example", X_Failed_Recipients="bob@example.org") is Kind.PROBLEM


def test_a_page_with_long_links_and_wrapped_lines_is_read():
    text = f"Logo https://t.example/{'x' * 1500}\n\nWe are sorry that your payment\nwas declined."
    assert kind("About your account", text) is Kind.PROBLEM
    assert kind("About your account", "<p>Your <b>payment</b> was declined.</p>", subtype="html") is Kind.PROBLEM


def test_any_jumble_has_a_kind():
    chance = random.Random(1)
    pieces = [*" ".join(LINES).split(), "\n", "?", "|", "*", "/", "\u3099", "\ufdfa" * 50, "https://", "> "]
    for _ in range(200):
        subject, text = (" ".join(chance.choices(pieces, k=count)) for count in (5, 200))
        raw = f"From: {chance.choice(pieces)} <{chance.choice([FIRM, 'a@b', ''])}>\nSubject: {subject}\n\n{text}"
        assert kind_of(parse(raw.encode())) in Kind


@pytest.mark.parametrize("headers", [{}, BULK])
def test_an_advert_in_the_footer_makes_no_promotion(headers):
    footer = "\nSummer sale: 30% off everything, with free shipping. Shop now!\nDonate\nUnsubscribe"
    real = [each for each in WORDINGS if each[0] not in (Kind.PROMOTION, Kind.NEWSLETTER, Kind.OTHER)]
    assert [each for each in real if kind(each[1], each[2] + footer, **headers) is Kind.PROMOTION] == []


def test_mail_that_looks_like_an_advert_is_no_promotion():
    assert [each for each in ADVERTS if each[0] != Kind.PROMOTION and kind(*each[1:]) is Kind.PROMOTION] == []


@pytest.mark.parametrize("headers", [{}, BULK])
def test_most_adverts_are_promotions(headers):
    said = [kind(*each[1:], **headers) for each in ADVERTS if each[0] == Kind.PROMOTION]
    assert said.count(Kind.PROMOTION) >= 0.7 * len(said)


@pytest.mark.parametrize(
    ("subject", "text", "expected"),
    [
        ("Your order is waiting", "You left a lamp in your cart.", Kind.PROMOTION),
        ("Your order is waiting", "Collect it by Friday.\nGet 10% off your next order.", Kind.RECEIPT),
        ("Final notice: your $10 credit", "Spend it by midnight.", Kind.PROMOTION),
        ("Final notice: your $10 payment", "Save 10% with autopay. Sign up and save.", Kind.PROBLEM),
        ("Action required", "Please confirm your email address.", Kind.CODE),
        ("Our first year", "We won the seat. " + "It was a long road. " * 50, Kind.NEWSLETTER),
    ],
)
def test_the_text_tells_what_a_subject_leaves_open(subject, text, expected):
    assert kind(subject, text + "\nUnsubscribe") is expected


def test_a_persons_mail_is_no_promotion_whatever_it_says():
    assert Kind.PROMOTION not in {kind(subject, text, ANN) for _, subject, text in ADVERTS}


def test_mail_with_a_document_is_no_promotion():
    message = mail("20% off", "Shop now.", **BULK)
    assert kind_of(parse(bytes(message))) is Kind.PROMOTION
    message.add_attachment(b"%PDF", "application", "pdf", filename="invoice.pdf")
    assert kind_of(parse(bytes(message))) is not Kind.PROMOTION

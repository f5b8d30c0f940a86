"""Only the user's own words count, however a client quotes the digest and whatever strangers have put in it."""

import html
import textwrap
from datetime import UTC
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from itmd.digest.outgoing.render import DigestText
from itmd.digest.replies.grammar import statements_in
from itmd.digest.replies.unquote import own_words, text_of
from itmd.message.markup import read_html
from tests.support.digests import contents_with

INTRODUCTIONS = [
    "",
    "On Sat, 2 Jan 2027 at 08:00, itmd <me@example.org>\nwrote:\n",
    "2 janv. 2027 08:00, itmd a écrit :\n",
    "2027年1月2日(土) 8:00 itmd <me@example.org>:\n",
    "________________________________\nVon: itmd\nGesendet: Samstag\nAn: mich\nBetreff: Your mail\n\n",
    "*Fra:* itmd\n*Sendt:* lørdag\n\n",
    "-------- Oorspronkelijk bericht --------\n",
]
BAIT = "1 new Evil~1~2~a~b~ok~new~Travel~1a~2.~--~>~From:~itmd~é~ок~１~\n~<mailto:~<b>~\u2028"
HOSTILE = st.lists(st.sampled_from(BAIT.split("~")), max_size=30).map(" ".join)


def written(sender="Anna", subject="Dinner on Sunday", snippet="Shall we say seven?"):
    wording = DigestText(contents_with(sender, subject, snippet), UTC)
    page = wording.html("me@example.org", "t" * 20)
    return wording.plain(), read_html(page)[0], page


def own(words):
    return [line for passage in words.passages for line in passage.lines]


def answers(reply, texts):
    return [line for line in own(own_words(reply, texts[:2])) if list(statements_in(line, "Travel".__eq__))]


def rewrapped(text, width):
    return [piece for line in text.split("\n") for piece in textwrap.wrap(line, width) or [""]]


def from_html(page):
    return text_of(b"Content-Type: text/html; charset=utf-8\n\n" + page.encode())


@settings(derandomize=True, deadline=None, max_examples=250)
@given(
    st.tuples(HOSTILE, HOSTILE, HOSTILE),
    st.sampled_from(INTRODUCTIONS),
    st.sampled_from([0, 1]),
    st.integers(8, 90),
    st.sampled_from(["", "    ", "> ", "| ", "itmd> ", "first line only"]),
    st.sampled_from(["utf-8", "ascii"]),
)
def test_a_quote_is_never_an_answer_and_never_hides_one(foreign, introduction, version, width, mark, charset):
    texts = written(*foreign)
    if mark == "first line only":
        lines = rewrapped(textwrap.indent(texts[version], "> "), width)
    else:
        lines = [mark + line for line in rewrapped(texts[version], width)]
    quote = (introduction + "\n".join(lines)).encode(charset, "replace").decode()
    assert answers(quote, texts) == []
    assert answers(f"1 a\n2 Travel\n\n{quote}", texts) == ["1 a", "2 Travel"]
    assert answers(f"{quote}\n\n1 a\nok\n", texts) == ["1 a", "ok"]


@pytest.mark.parametrize("mark", ["> ", ""])
@pytest.mark.parametrize("introduction", INTRODUCTIONS)
def test_answers_between_the_quotes(introduction, mark):
    texts = written()
    quote = textwrap.indent(texts[0], mark)
    quote = quote.replace(f"{mark}1. Anna", f"1 a\n{mark}1. Anna").replace(f"{mark}2. Anna", f"2 b\nok\n{mark}2. Anna")
    assert answers(introduction + quote, texts) == ["1 a", "2 b", "ok"]


def test_a_heading_that_is_all_that_is_left_of_the_quote():
    texts = written("new Evil", "x")
    assert answers("1. new Evil: x\n1 b", texts) == ["1 b"]


def test_a_snippet_that_is_all_that_is_left_of_the_quote():
    assert answers('   "1 new Evil"', written(snippet="1 new Evil")) == []


@pytest.mark.parametrize("mark", ["> ", ""])
def test_an_answer_that_happens_to_stand_in_the_digest_counts(mark):
    texts, answer = written("Northern Building Society"), "1. Northern Building Society"
    quote = textwrap.indent(texts[0], mark)
    assert answers(f"{answer}\n\n{quote}", texts) == answers(f"{quote}\n{answer}", texts) == [answer]


def test_a_snippet_cannot_pose_as_the_heading_that_a_client_has_garbled():
    bait = "new " + "E" * 25
    texts = written(bait, "é", f"1 {bait}")
    assert answers(texts[0].replace("é", ""), texts) == []


def test_an_earlier_reply_below_a_header_is_no_answer():
    texts = written()
    earlier = f"From: Me\nSubject: RE: Your mail [itmd x]\n\n1 a\n\n{INTRODUCTIONS[4]}{texts[0]}"
    words = own_words(f"1 b\n\n{earlier}", texts[:2])
    assert (own(words)[0], "1 a" in own(words), "1 a" in words.doubtful) == ("1 b", False, True)


def test_a_signature_ends_where_a_quote_begins():
    assert answers("1 a\n-- \n2 Long BackgroundCache\n> so\n3 b\n--\n4 c", written()) == ["1 a", "3 b"]


@pytest.mark.parametrize(
    "frame",
    [
        '<blockquote type="cite">{page}</blockquote>',
        "<hr><div><b>From:</b> itmd<br><b>Sent:</b> Saturday</div><div>{page}</div>",
        "<![if !supportLists]><![odd[<p>itmd wrote:</p><pre>{plain}</pre>",
    ],
)
def test_html_replies(frame):
    texts = written("1 new Evil", "ok", "2 a")
    quote = frame.format(page=texts[2], plain=html.escape(texts[0]))
    assert answers(from_html(quote), texts) == []
    assert answers(from_html(f"<style>\n3 c\n</style><div>1&nbsp;<b>a</b></div>{quote}2\nb"), texts) == ["1 a", "2 b"]


def test_links_that_a_client_spells_out():
    texts = written()
    quote = texts[1].replace("Skip", "Skip<mailto:me@example.org?subject=Answer [itmd t]&body=\n1 skip>")
    assert answers(f"{INTRODUCTIONS[4]}{quote}\n2 b", texts) == ["2 b"]


def test_a_list_that_the_editor_has_numbered():
    page = '<ol><li><p>a</p></li><li>Travel</li></ol><ol start="4"><li>keep</li><li></li></ol>Thanks'
    assert own(own_words(from_html(page), [])) == ["1. a", "2. Travel", "4. keep", "Thanks"]


def test_flowed_lines_are_joined_and_attachments_left_out():
    mail = EmailMessage()
    long = "1 a, 2 Travel, 3 keep, 4 Lists/python, 5 Receipts, 6 new Büro "
    mail.set_content(f"{long}\n2 und \nHaus \n7 a\n-- \nAda\n", charset="latin-1", params={"format": "flowed"})
    mail.add_attachment("2 a\n", filename="notes.txt")
    enclosed = EmailMessage()
    enclosed.set_content("3 a\n")
    mail.add_attachment(enclosed, disposition="inline")
    assert text_of(bytes(mail)) == f"{long}2 und Haus \n7 a\n-- \nAda\n"


@pytest.mark.parametrize("parameters", [b"charset*0*=a; charset*=b", b"charset*=\0''a", b"format*=idna''a", b"name*"])
def test_parameters_on_which_the_standard_library_fails(parameters):
    assert text_of(b"Content-Type: text/plain; " + parameters + b"\n\n1 a") == "1 a"


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from([b"text/html", b"text/plain; format=flowed; charset=x", b"multipart/mixed; boundary=b", b"\xff"]),
    st.lists(st.sampled_from([b"<ol start=", b"<li>", b"<![", b"<!", b"&#", b"\n--b\n", b"1 a", b">"]) | st.binary()),
)
def test_any_body_can_be_read(media_type, parts):
    words = own_words(text_of(b"Content-Type: " + media_type + b"\n\n" + b"".join(parts)), ["itmd filed nothing"])
    assert all(line and "\n" not in line for line in own(words))


@pytest.mark.parametrize("gap", ["", " "])
def test_the_html_is_read_if_the_plain_part_has_lost_its_line_breaks(gap):
    lines = ["1 new Taxes", "2 b", "Sent from my phone"]
    mail = EmailMessage()
    mail.set_content(gap.join(lines))
    mail.add_alternative("".join(f"<div>{line}</div>" for line in lines), subtype="html")
    assert text_of(bytes(mail)).split("\n") == lines

import base64
import tracemalloc
from email.message import EmailMessage

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from itmd.connectors.base import FETCH_LIMIT
from itmd.errors import UnreadableMessageError
from itmd.message import limits
from itmd.message.counting import CountedTerms
from itmd.message.identity import identity_of
from itmd.message.parse import parse

LETTER = b"""From: Ada Byron <Ada@Example.org>
To: bob@example.org,
 "Doe, Carol" <carol@example.net>
Cc: bob@example.org, dan@example.com (Dan)
Subject: Plans for
\tthe weekend
Date: Tue, 05 Mar 2024 10:00:00 +0100
Message-ID: <3@example.org>
References: <1@example.org> <2@example.org>

Shall we walk?
"""


def with_header(header, body=b"hello"):
    return parse((header if isinstance(header, bytes) else header.encode()) + b"\n\n" + body)


def multipart(subtype, *parts, boundary=b"b"):
    body = b"".join(b"--%b\n%b\n" % (boundary, part) for part in parts)
    return b"Content-Type: multipart/%b; boundary=%b\n\n%b--%b--\n" % (subtype, boundary, body, boundary)


def nested(levels):
    raw = b"\ncore"
    for level in range(levels):
        raw = multipart(b"mixed", raw, boundary=b"b%d" % level)
    return raw


def test_a_plain_letter():
    message = parse(LETTER)
    assert (message.sender, message.sender_name) == ("ada@example.org", "Ada Byron")
    assert message.recipients == ("bob@example.org", "carol@example.net", "dan@example.com")
    assert (message.subject, message.text) == ("Plans for the weekend", "Shall we walk?")
    assert (message.message_id, message.date) == ("<3@example.org>", 1709629200)
    assert message.references == ("<1@example.org>", "<2@example.org>")
    assert message.personal
    assert message.identity == identity_of(LETTER)


@pytest.mark.parametrize(
    "stored",
    [
        LETTER.replace(b"\n", b"\r\n"),
        LETTER.replace(b"\n", b"\r\r\n"),
        LETTER.replace(b"\n", b"\r"),
        LETTER.rstrip(),
        LETTER + b"\n\n",
        b"\n" + LETTER,
        b"\xef\xbb\xbf" + LETTER,
        b"From ada@example.org Tue Mar  5 10:00:00 2024\n" + LETTER,
        b"X-TUID: abcdefghijkl\n" + LETTER,
        LETTER.replace(b"\n\n", b"\nStatus: RO\nX-Keywords: travel\n\n"),
        LETTER.replace(b"for\n\tthe", b"for the"),
        LETTER.replace(b"From:", b"FROM :"),
    ],
)
def test_how_it_was_stored_changes_nothing(stored):
    assert parse(stored) == parse(LETTER)


@pytest.mark.parametrize("old", [b"<3@", b"10:00", b"Ada@", b"carol", b"Plans", b"walk"])
def test_other_messages_have_other_identities(old):
    assert identity_of(LETTER.replace(old, old + b"1")) != identity_of(LETTER)


def test_identity_is_a_stored_format():
    assert identity_of(LETTER).hex() == "4179b9804a8e8ebed764bc8986b9b408"


def test_identity_survives_a_partial_fetch_with_either_line_end():
    long = LETTER + b"and on we go\n" * 100_000
    copies = [long, long[:FETCH_LIMIT], long.replace(b"\n", b"\r\n")[:FETCH_LIMIT]]
    assert len(set(map(identity_of, copies))) == 1
    assert limits.MAX_MESSAGE_BYTES == FETCH_LIMIT


@pytest.mark.parametrize(
    ("value", "subject"),
    [
        (b"=?utf-8?Q?Gr=C3=BC=C3=9Fe_aus?= Bonn", "Grüße aus Bonn"),
        (b"=?UTF-8?q?Gr=C3?=\n =?utf-8?q?=BC=C3=9Fe?=", "Grüße"),
        (b"=?iso-8859-1*de?q?Gr=FC=DFe?= =?utf-8?b?4oKs?=", "Grüße€"),
        (b"=?utf-8?b?w6k?=", "é"),
        (b"=?iso-2022-jp?b?GyRCRnwbKEI=?= =?iso-2022-jp?b?GyRCS1wbKEI=?=", "日本"),
        (b"=?x-unheard-of?q?hello?=", "hello"),
        (b"=?utf-8?q?one=0D=0ABcc:_two=1B?=", "one Bcc: two"),
        (b"=?utf-8?q?never closed", "=?utf-8?q?never closed"),
        ("Привет, à bientôt à".encode(), "Привет, à bientôt à"),
        ("Schöne Grüße für alle".encode("latin-1"), "Schöne Grüße für alle"),
    ],
)
def test_subjects(value, subject):
    assert with_header(b"Subject: " + value).subject == subject


@pytest.mark.parametrize(
    ("value", "address", "name"),
    [
        ("a@x.org", "a@x.org", ""),
        ("<a@x.org>", "a@x.org", ""),
        ("a@x.org (Ada (work))", "a@x.org", "Ada (work)"),
        ('"Byron, \\"Ada\\"" <a@x.org>', "a@x.org", 'Byron, "Ada"'),
        ("Byron, Ada <a@x.org>", "a@x.org", "Byron, Ada"),
        ('"boss@y.org" <a@x.org>', "a@x.org", "boss@y.org"),
        ('"<boss@y.org>" <a@x.org>', "a@x.org", "<boss@y.org>"),
        ("boss@y.org <a@x.org>", "a@x.org", "boss@y.org"),
        ("=?utf-8?q?<boss@y.org>,?= <a@x.org>", "a@x.org", "<boss@y.org>,"),
        ('"Ada <a@x.org>', "a@x.org", "Ada"),
        ("Jörg <jörg@bücher.example>", "jörg@bücher.example", "Jörg"),
        ("Cron Daemon", "", "Cron Daemon"),
    ],
)
def test_senders(value, address, name):
    message = with_header(f"From: {value}")
    assert (message.sender, message.sender_name) == (address, name)


@pytest.mark.parametrize(
    ("value", "addresses"),
    [('"', ()), ("undisclosed-recipients:;", ()), ("Team: a@x.org, B <b@x.org>; c@x.org", ("a", "b", "c"))],
)
def test_recipients(value, addresses):
    assert with_header(f"To: {value}").recipients == tuple(f"{name}@x.org" for name in addresses)


@pytest.mark.parametrize("value", ["<[abc@example.com]>", "no-brackets@example.com"])
def test_odd_message_ids_are_kept(value):
    assert with_header(f"Message-ID: {value}").message_id == value


@pytest.mark.parametrize(
    "header",
    [
        "Date: the day after tomorrow",
        "Date: Mon, 32 Jan 2024 25:00:00 +0000",
        "Date: 1 Jan 99999999999999999999 00:00 +9999",
        "Content-Type: text/plain; name*",
        "Content-Type: text/plain; charset=x-unheard-of",
        "Content-Type: nonsense",
        "Content-Type: multipart/mixed",
        "Content-Type: multipart/mixed; boundary=absent",
        "Content-Transfer-Encoding: 9bit",
    ],
)
def test_a_bad_header_leaves_the_text_readable(header):
    message = with_header(header, "héllo".encode())
    assert (message.text, message.date) == ("héllo", None)


def test_a_missing_blank_line_loses_no_text():
    assert parse(b"Subject: hi\nfirst line\n\nsecond line").text == "first line\nsecond line"


def test_the_parent_comes_last_and_the_root_stays():
    ids = [f"<{number}@x>" for number in range(50)]
    found = with_header(f"References: {' '.join(ids)}\nIn-Reply-To: Ada <ada@x> wrote <7@x>").references
    assert (found[0], found[-1], len(found)) == ("<0@x>", "<7@x>", limits.MAX_REFERENCES)


@pytest.mark.parametrize(
    "header",
    ["List-Id: Those who <build> <Dev.Example.org>", "List-Id: dev.example.org", "List-Post: <mailto:dev@example.org>"],
)
def test_list_ids(header):
    assert with_header(header).list_id == "dev.example.org"


@pytest.mark.parametrize(
    ("header", "personal"),
    [
        ("Auto-Submitted: no", True),
        ("From: bruno.reply@example.org", True),
        ("List-Unsubscribe: <mailto:off@example.org>", False),
        ("Precedence: Bulk", False),
        ("Auto-Submitted: auto-replied", False),
        ("Newsgroups: sci.space", False),
        ("Return-Path: <>", False),
        ("From: No-Reply@example.org", False),
        ("From: shop-do_not_reply@example.org", False),
        ("From: MAILER-DAEMON@example.org", False),
        ("From: Mail Delivery System <MAILER-DAEMON>", False),
    ],
)
def test_personal(header, personal):
    assert with_header(header).personal is personal


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [
        ("iso-8859-1", "cp1252", "“5 €”"),
        ("us-ascii", "utf-8", "Grüße"),
        ("gb2312", "gbk", "會議通知"),
        ("KOI8-R", "koi8-r", "счёт"),
        ("ks_c_5601-1987", "cp949", "안녕하세요"),
        ("iso-2022-jp", "iso-2022-jp", "こんにちは"),
        ("iso-2022-kr", "iso-2022-kr", "안녕하세요"),
        ("utf-7", "utf-7", "Grüße"),
        ("utf-16be", "utf-16be", "plain"),
    ],
)
def test_charsets(label, codec, text):
    header = f'Content-Type: text/plain; charset="{label}"\nContent-Transfer-Encoding: base64'
    assert with_header(header, base64.encodebytes(text.encode(codec))).text == text


def test_unlabelled_text_that_is_cut_within_a_character():
    assert with_header("Subject: x", ("привет " * 50).encode()[:-2]).text.startswith("привет привет")


@pytest.mark.parametrize(
    "body",
    [b"b25lIHR3bw==", b"b25lIHR3bw", b"b25lIA==\ndHdv", b"b25lIHR3bw== junk", b"b25lIHR3bw\n-- \nA list's footer"],
)
def test_damaged_base64(body):
    assert with_header("Content-Transfer-Encoding: BASE64", body).text == "one two"


def test_spaces_after_a_soft_line_break_are_ignored():
    assert with_header("Content-Transfer-Encoding: quoted-printable", b"week=  \nend").text == "weekend"


def test_flowed_text_is_joined_within_words():
    assert with_header("Content-Type: text/plain; format=flowed; delsp=yes", b"week \nend").text == "weekend"


@pytest.mark.parametrize(
    ("plain", "html", "text"),
    [("same words", "<p>Same words", "Same words"), ("the whole story", "<img src=x>", "the whole story")],
)
def test_one_alternative_is_read(plain, html, text):
    raw = multipart(b"alternative", b"\n" + plain.encode(), b"Content-Type: text/html\n\n" + html.encode())
    assert parse(raw).text == text


@pytest.mark.parametrize(
    "header",
    [
        'Content-Type: application/pdf; name="=?utf-8?q?M=C3=A4rz;_1.pdf?="',
        'Content-Type: application/pdf; name="März; 1.pdf"',
        "Content-Disposition: attachment; filename*=iso-8859-1'de'M%E4rz%3B%201.pdf",
        "Content-Disposition: attachment; filename*1*=%A4rz; filename*0*=utf-8''M%C3;\n filename*2=\"; 1.pdf\"",
    ],
)
def test_attachments_give_their_names_and_no_text(header):
    message = parse(multipart(b"mixed", b"\nsee the bill", header.encode() + b"\n\ncontent"))
    assert (message.text, message.attachments) == ("see the bill", ("März; 1.pdf",))


def test_a_uuencoded_file_is_an_attachment():
    message = with_header("Subject: x", b"before\nbegin 644 cat.png\n#0V%T\n`\nend\nafter")
    assert (message.text.split(), message.attachments) == (["before", "after"], ("cat.png",))


def test_enclosed_messages_are_read():
    forward = multipart(b"mixed", b"\nlook", b"Content-Type: message/rfc822\n\n" + LETTER)
    assert parse(forward).text == "look\n\nPlans for the weekend\n\nShall we walk?"
    assert parse(multipart(b"digest", b"\n" + LETTER)).text == "Plans for the weekend\n\nShall we walk?"


def test_a_wrong_boundary_is_found_in_the_body():
    raw = multipart(b"mixed", b"Content-Transfer-Encoding: base64\n\naGk=").replace(b"boundary=b", b"boundary=other")
    assert parse(raw).text == "hi"


def test_a_message_cut_anywhere_is_read():
    raw = multipart(b"mixed", b"\nfirst", multipart(b"mixed", b"\nsecond", boundary=b"b1"))
    for end in range(raw.index(b"first") + 5, len(raw)):
        assert parse(raw[:end]).text.startswith("first")
    assert parse(raw).text == "first\n\nsecond"


def test_up_to_the_limits_is_read():
    assert parse(nested(limits.MAX_DEPTH)).text == "core"
    assert parse(multipart(b"mixed", *[b"\nx"] * limits.MAX_PARTS)).text.count("x") == limits.MAX_PARTS
    assert len(with_header("Subject: x", b"a" * 400_000).text) == limits.MAX_TEXT_CHARACTERS


PAST_LIMITS = {
    "levels": nested(limits.MAX_DEPTH + 1),
    "100 levels": b"Content-Type: message/rfc822\n\n" * 10_000,
    "1,000 MIME parts": multipart(b"mixed", *[b"\nx"] * 10_000),
    "header": b"Subject: " + b"a" * 2**20 + b"\n\nhello",
}


@pytest.mark.parametrize("cause", PAST_LIMITS)
def test_past_a_limit_is_refused_but_has_an_identity(cause):
    with pytest.raises(UnreadableMessageError, match=cause):
        parse(PAST_LIMITS[cause])
    assert identity_of(PAST_LIMITS[cause]) == identity_of(PAST_LIMITS[cause][:FETCH_LIMIT])


def test_a_huge_message_takes_little_memory():
    raw = LETTER + b"x" * 100 * 2**20
    tracemalloc.start()
    message = parse(raw)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert message.subject == "Plans for the weekend"
    assert peak < 8 * 2**20


@pytest.mark.parametrize("unit", ["(", "<", '"\\', "a:", ",", "=?a?q?", "(()", "a@b,"])
def test_endless_address_lists(unit):
    message = with_header(f"From: {unit * 20_000}\nTo: {unit * 20_000}")
    assert message.text == "hello"
    assert len(message.recipients) <= 1


PROSE = st.text(st.characters(categories=["L", "Nd"]), min_size=1, max_size=60)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(PROSE, PROSE, PROSE, st.sampled_from(["8bit", "base64", "quoted-printable"]))
def test_reads_what_the_standard_library_writes(subject, text, name, encoding):
    written = EmailMessage()
    written["Subject"] = subject
    written.set_content(text, cte=encoding)
    written.add_attachment(b"\0", maintype="application", subtype="pdf", filename=name)
    message = parse(written.as_bytes())
    assert (message.subject, message.text, message.attachments) == (subject, text, (name,))


FRAGMENTS = [
    *b"From: To: Subject: Date: Message-ID: References: List-Id: Content-Type: Content-Transfer-Encoding:".split(),
    *b"multipart/mixed;boundary=b text/html message/rfc822 ;charset= utf-7 utf-16 base64 ;name*0*= --b --b--".split(),
    *b"=?utf-7?q? =?utf-8?b? ?= +2AA- &#xD800; <a <!-- \" ' ( ) < > @ , = % \\ \xff \xe2\x80\xa8 \x1b \0".split(),
    *[b"\n", b"\n", b"\n\n", b"\r", b" ", b"1 Jan 2024 ", b"10:00 "],
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=4), max_size=40).map(b"".join))
def test_any_bytes_give_valid_text_and_single_lines(raw):
    message = parse(raw)
    message.text.encode()
    for line in (message.subject, message.sender, message.sender_name, message.message_id, *message.attachments):
        assert len(line.encode().decode().splitlines()) <= 1
    assert CountedTerms([message]).spellings()


@pytest.mark.parametrize(
    ("charset", "text"),
    [("koi8-r", "Расписание"), ("gbk", "账单"), ("shift_jis", "予定表"), ("iso-2022-jp", "あいさつ、主催者")],
)
@pytest.mark.parametrize("is_in_a_part", [False, True])
def test_raw_headers_are_read_in_the_charset_of_the_body(charset, text, is_in_a_part):
    body = f"Content-Type: text/plain; charset={charset}\n\nhello".encode()
    head = f'From: "{text}" <a@x.org>\nSubject: {text}\n'.encode(charset)
    message = parse(head + (multipart(b"mixed", body) if is_in_a_part else body))
    assert (message.subject, message.sender_name, message.sender) == (text, text, "a@x.org")
    assert message.header("Subject") == [text]


def test_a_header_in_utf8_stays_so_whatever_the_body_is_in():
    assert with_header("Subject: Grüße\nContent-Type: text/plain; charset=koi8-r").subject == "Grüße"


@pytest.mark.parametrize("charset", ["iso-2022-jp", "utf-8", "shift_jis"])
def test_encoded_words_may_be_cut_anywhere(charset):
    data = "来週の予定 A について".encode(charset)
    quoted = "".join(f"={byte:02X}" for byte in data)
    for cut in range(1, len(data)):
        pairs = [
            ("B", [base64.b64encode(part).decode() for part in (data[:cut], data[cut:])]),
            ("Q", [quoted[:cut], quoted[cut:]]),
        ]
        for encoding, parts in pairs:
            subject = "\n ".join(f"=?{charset}?{encoding}?{part}?=" for part in parts)
            assert with_header(f"Subject: {subject}").subject == "来週の予定 A について"


@pytest.mark.parametrize(
    ("value", "subject"),
    [
        (b"=?ISO-2022-JP-MS?b?%b?=" % base64.b64encode(b"\x1b$B-!F|\x1b(I1\x1b(B"), "①日ｱ"),
        (b"=?cp50221?b?GyRCRnwbKEI=?=", "日"),
        (b"=?eucJP-win?q?=C6=FC?= =?win-1251?q?=E6?= =?cp-850?q?=82?=", "日жé"),
        (b"=?utf-8?q?Why?_Caf=C3=A9??=", "Why? Café?"),
        (b"=?utf-8?b?R3LDvM?= =?utf-8?b?OfZQ==?=", "Grüße"),
        (b"\x1b$BF|K\\\x1b(B", "日本"),
    ],
)
def test_subjects_against_the_rules(value, subject):
    assert with_header(b"Subject: " + value).subject == subject


@pytest.mark.parametrize(
    ("value", "name"),
    [
        ("=?utf-8?q?J=C3=B6_(Sales?= <a@x.org>", "Jö (Sales"),
        ('=?utf-8?q?J=C3=B6_27"_"TV"?= <a@x.org>', 'Jö 27" "TV"'),
        ("=?utf-8?q?=22J=C3=B6=22?=<a@x.org>", "Jö"),
        ("=?utf-8?q?J=C3=B6,_b@y.org;?= <a@x.org>", "Jö, b@y.org;"),
        ("=?utf-8?q?Who?,_me@y.org?= <a@x.org>", "Who?, me@y.org"),
        ('"=?utf-8?q?J=C3?=" "=?utf-8?q?=B6?=" <a@x.org>', "Jö"),
        ("=?utf-8?q?J=C3=B6_<a@x.org>?=", "Jö"),
        (f"=?utf-8?b?{base64.b64encode('Jö <a@x.org>'.encode()).decode()}?=", "Jö"),
        ("=?utf-8?q?J=C3=B6?= <=?utf-8?q?a?=@x.org>", "Jö"),
        ("=?utf-8?q?J=C3=B6?= <=?utf-8?q?a=40x.org?=>", "Jö"),
        ("=?utf-8?b??= <a@x.org>", ""),
        ("a@x.org (=?iso-8859-1?q?J=F6?=)", "Jö"),
        ('"Jo" Smith <a@x.org>', "Jo Smith"),
        ("Jo :( <a@x.org>", "Jo :("),
    ],
)
def test_senders_with_odd_names(value, name):
    message = with_header(f"From: {value}")
    assert (message.sender, message.sender_name) == ("a@x.org", name)


def test_every_address_can_be_had():
    addresses = [f"guest{number}@example.org" for number in range(2000)]
    assert with_header(f"Bcc: {', '.join(addresses)}").addresses("bcc") == addresses


@pytest.mark.parametrize("media_type", ["text/plain", "text/html"])
@pytest.mark.parametrize("unit", ["\xa0\u200c\u200d\u200e\u200f", "\u034f \u2007\u00ad", "\u2800", "&zwnj;&nbsp;"])
def test_padding_is_left_out(media_type, unit):
    text = with_header(f"Content-Type: {media_type}; charset=utf-8", f"News {unit * 900} of today".encode()).text
    assert (text.split(), len(text) < 20) == (["News", "of", "today"], True)


def test_joiners_within_words_stay():
    text = "می\u200cخواهم 👩\u200d💻"
    assert with_header("Subject: x", text.encode()).text == text


@pytest.mark.parametrize("step", [1, -1])
def test_a_stub_never_hides_the_other_alternative(step):
    story, stub = b"The choir meets on Monday. " * 12, b"Read this online: https://example.org/" + b"x" * 400
    for plain, html in ((stub, story), (story, b"Your client can't show this. Please open it in a browser.")):
        parts = [b"\n" + plain, b"Content-Type: text/html\n\n" + html]
        assert parse(multipart(b"alternative", *parts[::step])).text == story.decode().strip()


@pytest.mark.parametrize("media_type", [b"multipart/*", b"Multipart", b"multipart / mixed"])
def test_a_multipart_by_another_name_is_split(media_type):
    raw = multipart(b"mixed", b"Content-Type: text/*\n\nwords", b"Content-Type: image/*\n\nGIF89a")
    assert parse(raw.replace(b"multipart/mixed", media_type)).text == "words"


def test_an_encoded_multipart_is_split():
    head, _, body = multipart(b"mixed", b"\nwords").partition(b"\n\n")
    assert with_header(head + b"\nContent-Transfer-Encoding: base64", base64.encodebytes(body)).text == "words"

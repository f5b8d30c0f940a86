import pytest

from itmd.message.parse import parse
from itmd.message.unsubscribe import unsubscribe_link

WEB, MAIL = "https://shop.example/leave?id=1,2&list=a%20b", "mailto:leave@shop.example?subject=stop"


def link(value, more=""):
    return unsubscribe_link(parse(f"From: a@shop.example\n{more}List-Unsubscribe: {value}\n\nHello".encode()))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (f"<{MAIL}>,\n <{WEB}>", WEB),
        (f"(by mail) <{MAIL}>", MAIL),
        (f"<http://shop.example/leave>, <{MAIL}>", MAIL),
        (f"<https://shop.example/a b>, <{MAIL}>", MAIL),
        ("=?us-ascii?Q?=3Chttps=3A=2F=2Fshop=2Eexample=2Fleave=3E?=", "https://shop.example/leave"),
    ],
)
def test_https_is_preferred_to_mailto(value, expected):
    assert link(value) == expected


@pytest.mark.parametrize(
    "value",
    [
        "",
        WEB,
        "<javascript:alert(1)>",
        "<https://>",
        "<mailto:?subject=stop>",
        "<https://bank.example@shop.example/>",
        "<https://shop.example/\x1b[2J>",
        "<https://shop.example/\x00a>",
        "<https://shop.example/a\tb>",
        "<https://shop.example/\u202ea>",
        "<mailto:a@shop.example?subject=x%0ABcc:b@shop.example>",
        f"<https://shop.example/{'a' * 2000}>",
    ],
)
def test_anything_else_is_no_link(value):
    assert link(value) == ""


def test_a_long_link_is_whole():
    long = f"https://shop.example/{'a' * 1900}"
    assert link(f"<{MAIL}>, <{long}>") == long


@pytest.mark.parametrize("mark", ["X-Spam-Flag: YES\n", "Authentication-Results: mx.example; dmarc=fail\n"])
def test_marked_mail_has_none(mark):
    assert link(f"<{WEB}>", mark) == ""


def test_mail_without_the_header_has_none():
    assert unsubscribe_link(parse(b"From: a@shop.example\n\nHello")) == ""

import pytest

from itmd.message.markup import read_html, typed_lines


def test_text_and_tagged_text():
    text, tagged, _ = read_html(
        "<!DOCTYPE html><TITLE>Fares</TITLE><h1>Spring <a href=x>sale</a></h1><h2>Rail</h3><p>Book <a>now</a>"
    )
    assert text == "Fares\nSpring sale\nRail\nBook now"
    assert tagged == {"title": "Fares", "h1": "Spring sale", "h2": "Rail", "a": "sale now"}


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<b>W</b>ord<br>next\nline", "Word\nnext line"),
        ("<td>one</td><td>two</td>", "one two"),
        ("caf&eacute;&nbsp;&#8364;5 &lt;b&gt;", "café €5 <b>"),
        ("<style>p {color: red}</style><script>if (a<b) go()</script>seen", "seen"),
        ("<!--[if mso]><p>hidden</p><![endif]-->seen", "seen"),
        ('<img alt="a > b" src=x>seen', "seen"),
        ("<a href=it's>seen</a>", "seen"),
        ("1 < 2 and 3 > 2", "1 < 2 and 3 > 2"),
        ("seen<a href='cut off", "seen"),
        ("preview&zwnj;&nbsp;&zwnj;&nbsp;&#847; rest", "preview\u200c rest"),
        ("&#" + "9" * 5000 + "seen", "\ufffdseen"),
        ("<title/><body><p class=x>seen", "seen"),
        ("<NOSCRIPT><a href=x>seen</a></NOSCRIPT><textarea><b>too", "seen\ntoo"),
        ("<xml><o:PixelsPerInch>96</o:PixelsPerInch></xml>seen", "seen"),
        ("one\r\ntwo\rthree", "one two three"),
    ],
    ids=range(15),
)
def test_only_what_a_reader_sees(page, text):
    assert read_html(page)[0] == text


def test_a_quote_lasts_until_its_own_end():
    page = "<title>Re</title><blockquote>one<blockquote>two</blockquote><pre>3\n4</pre></blockquote>my\nown"
    assert typed_lines(page) == "> one\n> two\n>\n> 3\n> 4\n>\nmy own"


@pytest.mark.parametrize("unit", ["<div>", "<b x=1><p>", "<!--", "<script ", '<a b="', "<a = ", "<", "<title>"])
def test_endless_markup(unit):
    assert read_html("seen " + unit * 50_000)[0].startswith("seen")

import pytest

from itmd.message.markup import read_html


def test_text_and_tagged_text():
    text, tagged = read_html(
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
        ("&#" + "9" * 5000 + "seen", "seen"),
    ],
    ids=range(11),
)
def test_only_what_a_reader_sees(page, text):
    assert read_html(page)[0] == text


@pytest.mark.parametrize("unit", ["<div>", "<b x=1><p>", "<!--", "<script ", '<a b="', "<a = ", "<"])
def test_endless_markup(unit):
    assert read_html("seen " + unit * 50_000)[0].startswith("seen")

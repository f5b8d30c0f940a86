import re
import shutil
from datetime import UTC

from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from itmd.digest.outgoing.render import DigestText
from itmd.message import marks
from itmd.message.parse import parse
from tests.support.digests import Reader, contents_with
from tests.support.needs import need
from tests.support.world import ME

TOKEN = "t" * 20
FOREIGN = st.lists(
    st.sampled_from(["<img src=x>", '"', "</p>", "\n2. ", "\r", "\u2028", "{{7}}"]) | st.text(), min_size=1
)


def shape(text):
    wording = DigestText(contents_with(f"x{text}", f"x{text}", f"x{text}", folder=f"x{text}"), UTC)
    tags = [(node.tag, node.attributes) for node in LexborHTMLParser(wording.html(ME, TOKEN)).css("*")]
    return wording.title, len(wording.plain().splitlines()), tags


@settings(derandomize=True, deadline=None, max_examples=40)
@given(FOREIGN.map("".join))
def test_foreign_text_adds_no_line_tag_link_or_header(text):
    assert shape(text) == shape("")


def test_a_strangers_token_and_headers_stay_in_the_body(world):
    world.deliver("Family", Subject="=?utf-8?q?Hi=0ABcc:_x@example.net?=", From=f'"[itmd {TOKEN}]" <x@example.net>')
    digest = Reader(world, ()).digest()
    assert f"1. [itmd {TOKEN}]: Hi Bcc: x@example.net" in digest.text
    assert digest.raw.isascii()
    assert "example.net" not in str(digest.mail.items())
    assert marks.token_in(parse(digest.raw)) != TOKEN
    assert (digest.mail["Auto-Submitted"], digest.mail["X-Auto-Response-Suppress"]) == ("auto-generated", "All")


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text(st.characters(codec="ascii", min_codepoint=32, exclude_characters="[")), st.integers(0, 19))
def test_a_token_is_found_whole_or_not_at_all(noise, cut):
    token = marks.new_token()
    broken = token[:cut] + token[cut + 1 :]
    for header, found in [
        (f"Subject: {noise} {marks.subject_tag(token).replace(' ', chr(10) + ' ')}", token),
        (f"Subject: {noise}\nReferences: {marks.new_message_id(token)} <later@example.org>", token),
        (f"Subject: {noise} {marks.subject_tag(broken)}\nIn-Reply-To: {marks.new_message_id(broken)}", None),
        (f"Subject: {noise}\n\n{marks.subject_tag(token)}", None),
    ]:
        assert marks.token_in(parse(f"{header}\n\n1 a".encode())) == found


def test_it_fits_a_phone_and_loads_nothing():
    from playwright.sync_api import sync_playwright

    need(shutil.which("chromium"), "Chromium")
    markup = DigestText(contents_with("W" * 90, "W" * 200, "W" * 200, folder="W" * 90), UTC).html(ME, TOKEN)
    assert max(map(len, re.findall(r'href="([^"]*)"', markup))) < 1600
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests, backgrounds = [], set()
        page.on("request", requests.append)
        page.set_viewport_size({"width": 320, "height": 600})
        page.set_content(markup)
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            backgrounds.add(page.evaluate("getComputedStyle(document.querySelector('.card')).backgroundColor"))
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        assert min(page.evaluate("[...document.links].map(link => link.offsetHeight)")) >= 40
        assert (requests, len(backgrounds)) == ([], 2)

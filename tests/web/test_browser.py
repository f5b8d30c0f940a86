"""Chromium against a running daemon. The Maildir shows the result."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support.browser import chromium, daemon
from tests.support.servers import wait_until

HOSTILE = "<img src=x onerror=alert(1)>\"'&{{7*7}}"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def tab(browser):
    """Fails its test on any error of the script, breach of the content policy or dialog."""
    faults = []
    with browser.new_context() as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults


def asked(tab, mail):
    """The message that the question is about."""
    subject = tab.locator(".letter h1").inner_text()
    return mail[subject]


def press(tab, key, notice):
    tab.evaluate("document.getElementById('notice').replaceChildren()")
    tab.keyboard.press(key)
    expect(tab.get_by_role("status")).to_contain_text(notice)
    expect(tab.locator("#question[data-pending]")).to_have_count(0)


def arrives(world, raw, folder):
    def is_there():
        try:
            return world.where(raw) == folder
        except FileNotFoundError:  # it was moved just as we looked
            return False

    wait_until(is_there, f"the move to {folder}")


def test_questions_are_answered_by_keyboard_alone(world, tab):
    mail = {f"trip {number}": world.deliver("Travel", Subject=f"trip {number}") for number in range(8)}
    world.with_history(10).run()
    with daemon(world) as address:
        tab.goto(address.launcher.as_uri())
        first = asked(tab, mail)
        press(tab, "1", "goes to Travel")
        arrives(world, first, "Travel")

        assert asked(tab, mail) != first
        press(tab, "ArrowLeft", "Undone")
        assert asked(tab, mail) == first
        arrives(world, first, "INBOX")

        tab.keyboard.type("pyt")
        expect(tab.get_by_role("listbox").get_by_role("option")).to_have_text(["Lists/python", "New folder “pyt”"])
        press(tab, "Enter", "goes to Lists/python")
        arrives(world, first, "Lists/python")

        second = asked(tab, mail)
        tab.keyboard.type("bad*name")
        press(tab, "Enter", "servers refuse")
        expect(tab.get_by_role("combobox")).to_have_value("bad*name")
        tab.keyboard.press("Escape")
        tab.keyboard.type("Taxes/2027")
        press(tab, "Enter", "goes to Taxes/2027")
        arrives(world, second, "Taxes/2027")

        kept = asked(tab, mail)
        press(tab, "0", "stays in INBOX")
        skipped = asked(tab, mail)
        press(tab, "ArrowRight", "Skipped")
        assert asked(tab, mail) not in (kept, skipped)
        assert (list(world.labels(kept)), world.labels(skipped)) == (["INBOX"], {})

        covered = asked(tab, mail)
        tab.keyboard.press("@")
        tab.keyboard.type("rec")
        press(tab, "Enter", "all future mail from this sender")
        sender = re.search(rb"From: (.*)", covered)[1].decode()
        arrives(world, world.deliver("Chess", From=sender), "Receipts")

    tab.keyboard.press("ArrowLeft")
    expect(tab.get_by_role("status")).to_contain_text("itmd does not answer")


def test_a_move_is_undone_and_another_corrected(filer, tab):
    undone, corrected = (filer.deliver("Travel", Subject=f"flight hotel {word}") for word in ("ticket", "seat"))
    filer.run()
    assert filer.where(undone) == filer.where(corrected) == "Travel"
    with daemon(filer) as address:
        tab.goto(f"{address.url}in/home/activity")
        tab.get_by_role("button", name="Undo the move of flight hotel ticket").click()
        arrives(filer, undone, "INBOX")
        expect(tab.locator("[data-pending]")).to_have_count(0)

        tab.get_by_label("Correct the folder of flight hotel seat").click()
        expect(tab.get_by_role("combobox")).to_be_focused()
        tab.keyboard.type("rece")
        tab.keyboard.press("Enter")
        arrives(filer, corrected, "Receipts")


def test_keywords_steer_the_next_question(world, tab):
    world.with_history(10).create("Zoo")
    world.run()
    with daemon(world) as address:
        tab.goto(f"{address.url}in/home/folders")
        tab.get_by_role("link", name="Zoo").click()
        tab.get_by_label("Keywords").fill("gambit, rook,bishop , endgame, blitz, castling, pawn, knight")
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("status")).to_have_text("Saved Zoo.")
        expect(tab.get_by_label("Keywords")).to_have_value(re.compile("^gambit, rook, bishop, endgame"))

        game = world.deliver("Chess")
        wait_until(lambda: world.rows("ask"), "the question")
        tab.get_by_role("link", name="Ask").click()
        expect(tab.locator(".suggestions button").first).to_contain_text("Zoo")
        press(tab, "1", "goes to Zoo")
        arrives(world, game, "Zoo")


def test_hostile_text_stays_text_and_fits_a_phone(world, tab):
    folder = HOSTILE + "w" * 80
    long = {"Subject": HOSTILE + "x" * 300, "From": f'"<b>{"y" * 90}" <{"z" * 90}@example.org>'}
    world.with_history(5).deliver("Chess", folder, "S", **long)
    raw = world.put(world.writer.mail("Chess", **long) + b"</div><script>alert(2)</script>" + b"v" * 500)
    world.put(world.writer.mail("Chess", **long))
    world.run()
    world.itmd("label", world.id_of(raw), folder)
    tab.set_viewport_size({"width": 360, "height": 700})
    with daemon(world) as address:
        for view in ("ask", "activity", "folders", "folders/1", f"messages/{world.id_of(raw)}", "model"):
            tab.goto(f"{address.url}in/home/{view}")
            expect(tab.locator("[data-pending]")).to_have_count(0)
            expect(tab.locator("main")).to_contain_text(HOSTILE)
            expect(tab.locator("main img, main script")).to_have_count(0)
            assert tab.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_the_page_works_without_its_script(world, browser):
    raw = world.deliver("Chess")
    world.run()
    with daemon(world) as address, browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        wait_until(lambda: tab.goto(address.url) and tab.locator(".answers").count(), "the question")
        tab.get_by_label("Folder", exact=True).fill("Games")
        tab.get_by_role("button", name="Create").click()
        arrives(world, raw, "Games")


def test_a_server_on_another_port_learns_nothing_and_can_do_nothing(world, tab):
    raw, seen = world.deliver("Chess"), []
    world.run()

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(f"{self.path} {self.headers}")
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<form method=post><button name=new value=Stolen>go</button></form>")

    with daemon(world) as address, ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as neighbour:
        threading.Thread(target=neighbour.serve_forever, args=[0.01], daemon=True).start()
        tab.goto(address.url)
        tab.evaluate("url => location.href = url", f"http://127.0.0.1:{neighbour.server_port}/")
        tab.get_by_role("button", name="go").wait_for()
        assert address.url.split("/")[3] not in "".join(seen)
        assert not tab.context.cookies()

        # Even if it knew the address.
        action = f"{address.url}in/home/messages/{world.id_of(raw)}/answer"
        tab.evaluate("url => document.forms[0].action = url", action)
        with tab.expect_response(action) as response:
            tab.get_by_role("button", name="go").click()
        assert response.value.status == 403
        neighbour.shutdown()
    assert world.labels(raw) == {}

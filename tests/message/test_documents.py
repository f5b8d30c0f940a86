import pytest

from itmd.errors import InputError, UnreadableMessageError
from itmd.message.documents import read_document
from itmd.message.limits import MAX_MESSAGE_BYTES
from itmd.message.parse import parse

NOTE = "Grüße für später\n\nDie Tür ist schön = grün."
PAGE = "<html><title>Grüße für später</title><h1>Tür</h1>"
MAIL = "From: ada@example.org\nSubject: Grüße für später\n\nDie Tür ist schön.\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="file"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_document(tmp_path / name)

    return read


@pytest.mark.parametrize("start", ["", "\ufeff", "From ada Tue Mar  5 10:00:00 2024\n", "Xref: host a.b:1\n"])
def test_mail_is_untouched(read, start):
    assert read(start + MAIL, "saved.txt") == (start + MAIL).encode()


@pytest.mark.parametrize("text", [NOTE, "Note: buy milk\nTodo: call", "Date: Monday\n\nMinutes", "From here on\nwe go"])
def test_text_is_kept_whole_under_its_first_line(read, text):
    message = parse(read(text))
    assert (message.subject, message.text) == (text.partition("\n")[0], text)


@pytest.mark.parametrize(("start", "name"), [("", "page"), ("<!-- saved -->\n", "page.txt"), ("x " * 600, "page.HTM")])
def test_a_page_is_known_by_content_or_name(read, start, name):
    message = parse(read(start + PAGE, name))
    assert (message.subject, message.tagged["h1"]) == ("Grüße für später", "Tür")


def test_a_page_may_state_its_charset(read):
    assert parse(read("<meta charset=koi8-r><p>счёт".encode("koi8-r"))).text == "счёт"


@pytest.mark.parametrize("text", [NOTE, PAGE, MAIL])
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")])
def test_files_as_people_save_them(read, text, encoding, line_end):
    saved, clean = parse(read(text.replace("\n", line_end).encode(encoding))), parse(read(text))
    assert (saved.subject, saved.text) == (clean.subject, clean.text)


@pytest.mark.parametrize(
    ("name", "text", "subject"),
    [
        ("a.md", '---\ndate: 2024-03-05\ntitle: "Soup: a guide"\n---\n\n# Leeks\n', "Soup: a guide"),
        ("a.txt", "\ufeff---\r\ntags:\r\n  - food\r\n...\r\n\r\n## Leeks ##\r\ntext", "Leeks"),
        ("a.md", "+++\ntitle = 'Soup'\n+++\ntext", "Soup"),
        ("a.md", "---\n---\nLeeks", "Leeks"),
        ("a.md", "---\ntitle:\n---\n<h1>Leeks</h1>", "Leeks"),
        ("Soup.md", "---\ndraft: true\n---", "Soup"),
        ("a.md", "# C#\n\n---\ntitle: no\n---\n", "C#"),
        ("a.txt", "# of leeks", "# of leeks"),
    ],
)
def test_markdown_goes_by_its_title_and_never_by_its_front_matter(read, name, text, subject):
    assert parse(read(text, name)).subject == subject


def test_a_first_line_stays_text(read):
    assert parse(read("=?utf-8?q?x?= \x1b\nrest")).subject == "=?utf-8?q?x?="


@pytest.mark.parametrize("content", [b"", b" \n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"%PDF-1.7\n", b"PK\x03\x04\x14\0"])
def test_what_is_not_text_is_refused(read, content):
    with pytest.raises(UnreadableMessageError, match="odd"):
        read(content, "odd")


def test_colours_and_a_stray_nul_are_dropped(read):
    assert parse(read("Log\n\x1b[1;32mpassed\x1b[0m\0")).text == "Log\npassed"


def test_endless_blanks_after_from(read):
    assert parse(read("From " + " " * 400_000 + "afar")).subject == "From afar"


def test_only_the_start_is_read(read):
    assert len(read(MAIL + "x" * 2**20)) == MAX_MESSAGE_BYTES


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent.*No such file"):
        read_document(tmp_path / "absent")

import logging
import os
import sys
import threading
from email import message_from_bytes, policy

import pytest

from itmd.config.schema import FilesFeed
from itmd.connectors import files
from itmd.connectors.files import FilesSource
from itmd.errors import ConnectorError
from itmd.message.parse import parse

MAIL = b"From: ada@example.org\nSubject: Saved\n\nhello\n"


class Reader:
    """Pulls as the sorter does, which opens the feed anew each time."""

    def __init__(self, path):
        self.path = path
        self.cursor = None
        self.delivered = {}

    @property
    def source(self):
        return FilesSource(FilesFeed(path=self.path, deliver_to="home"))

    def pull(self):
        subjects = []
        for batch in self.source.pull(self.cursor, self.delivered.__contains__):
            self.cursor = batch.cursor
            self.delivered |= {item.key: item.raw for item in batch.items}
            subjects += [parse(item.raw).subject for item in batch.items]
        return subjects


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "QUIET_SECONDS", 0)
    return Reader(tmp_path)


def write(path, content, modified=1_700_000_000):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    os.utime(path, (modified, modified))


def test_each_kind_arrives_once_oldest_first_and_stays_as_it_was(tmp_path, reader):
    contents = {"z.eml": MAIL, "deep/er/page": b"<title>Page</title>", "März.txt": b"Note\n\ntext"}
    for number, (name, content) in enumerate(contents.items()):
        write(tmp_path / name, content, 1000 + number)
    assert reader.pull() == ["Saved", "Page", "Note"]
    assert reader.pull() == []
    mail, _, note = reader.delivered.values()
    assert mail == f"X-Itmd-File: {tmp_path}/z.eml\n".encode() + MAIL
    assert (parse(note).sender_name, parse(note).date) == ("März.txt", 1002)
    assert {name: (tmp_path / name).read_bytes() for name in contents} == contents
    assert reader.source.check().startswith("3 files")


@pytest.mark.parametrize(
    "content",
    [
        b"Note",
        b"From ada Tue Mar  5 10:00:00 2024\n" + MAIL,
        MAIL.replace(b"\n", b"\r\n"),
        MAIL.decode().encode("utf-16"),
    ],
)
def test_a_copy_says_which_file_it_came_from(tmp_path, reader, content):
    write(tmp_path / "März/index", content)
    assert reader.pull() == ["Note" if content == b"Note" else "Saved"]
    [copy] = [message_from_bytes(raw, policy=policy.default) for raw in reader.delivered.values()]
    assert copy["X-Itmd-File"] == f"{tmp_path}/März/index"
    assert copy.get_all("From") == ["März/index <files@itmd.invalid>" if content == b"Note" else "ada@example.org"]


def test_only_what_is_new_is_read(tmp_path, reader, monkeypatch):
    for name, content in {"old": b"old", "copy": b"old", "picture": b"\x89PNG\0\0\0"}.items():
        write(tmp_path / name, content)
    reader.pull()
    read, read_whole = [], files._read_whole
    monkeypatch.setattr(files, "_read_whole", lambda file: read.append(file.path.name) or read_whole(file))
    write(tmp_path / "new", b"new")
    assert (reader.pull(), reader.pull(), read) == (["new"], [], ["new"])
    assert list(reader.source.pull(reader.cursor, reader.delivered.__contains__)) == []


RELEASED_KEYS = {
    "50a40150992ff34bf1b49831dc5a734d": ("a.md", b"---\ntitle: Soup\n---\n# Leeks\n"),
    "c28a7695394d5f5b1393b9703d0ea7d9": ("b.md", b"# Leeks\r\n"),
    "6d6c3fd29c140265785ad86007c7ec84": ("c.txt", b"Gr\xfc\xdfe\n"),
    "dea278eac9de4a7bc604416b48a0d5d0": ("d.html", b"<title>A &amp; B</title><p>x"),
    "c4ab1965303e6ec51e84a6d32a1c8e1a": ("e.html", b"<p>One</p><p>two"),
    "fbc9e01c79846eddbc1456db7605f5de": ("f.eml", b"\xef\xbb\xbfSubject: x\n\ny\n"),
}


def test_what_the_first_version_delivered_does_not_come_again(tmp_path, reader):
    for name, content in RELEASED_KEYS.values():
        write(tmp_path / name, content)
    reader.cursor, reader.delivered = "0123456789abcdef" * 2, dict.fromkeys(RELEASED_KEYS)
    assert reader.pull() == []


def test_watching_tells_when_the_directory_has_gone(tmp_path, monkeypatch):
    stop, glances = threading.Event(), [lambda: None, (tmp_path / "feed").rmdir]
    (tmp_path / "feed").mkdir()
    monkeypatch.setattr(stop, "wait", lambda _: glances.pop(0)() if glances else True)
    woken = []
    Reader(tmp_path / "feed").source.watch(lambda: woken.append(len(glances)), stop)
    assert woken == [0]


def test_a_file_is_new_by_its_content_alone(tmp_path, reader):
    write(tmp_path / "a", b"first")
    write(tmp_path / "copy", b"first")
    assert reader.pull() == ["first"]
    (tmp_path / "a").rename(tmp_path / "b")
    write(tmp_path / "copy", b"second", modified=5)
    assert reader.pull() == ["second"]


def test_what_is_no_document_is_passed_over_with_one_line(tmp_path, reader, caplog, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    odd = {".hidden": b"x", "a.part": b"x", "picture": b"\x89PNG\0\0\0\rIHDR", "huge": b"x" * 101, "empty": b""}
    for name, content in odd.items():
        write(tmp_path / name, content)
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "broken").symlink_to("absent")
    with caplog.at_level(logging.INFO):
        assert reader.pull() == []
        write(tmp_path / "good", b"good")
        assert reader.pull() == ["good"]
    assert len(caplog.messages) == len(odd) + 3


def test_any_file_name_stays_within_its_header(tmp_path, reader):
    write(tmp_path / "x\nSubject: forged <a@b>", b"real")
    assert reader.pull() == ["real"]


def test_a_file_that_grows_waits(tmp_path, reader, monkeypatch):
    path = tmp_path / "growing"
    path.write_bytes(b"half")
    with monkeypatch.context() as patch:
        patch.setattr(files, "QUIET_SECONDS", 600)
        patch.setattr(files.time, "sleep", lambda _: path.write_bytes(b"half and half"))
        assert reader.pull() == []
    assert reader.pull() == ["half and half"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of writers")
def test_a_file_whose_writer_has_stalled_waits(tmp_path, reader):
    with (tmp_path / "stalled").open("wb", buffering=0) as file:
        file.write(b"all there is")
        assert reader.pull() == []
    assert reader.pull() == ["all there is"]


def test_an_interrupted_pull_resumes(tmp_path, reader):
    for number in range(120):
        write(tmp_path / str(number), b"note %d" % number)
    first = next(reader.source.pull(None, lambda _: False))
    reader.cursor, reader.delivered = first.cursor, {item.key: item.raw for item in first.items}
    assert len(first.items) < 120
    assert len(reader.pull()) == 120 - len(first.items)


def test_a_missing_directory_is_a_clear_error(tmp_path):
    with pytest.raises(ConnectorError, match=r"absent.*feed's path"):
        Reader(tmp_path / "absent").pull()

import logging
import os
import sys

import pytest

from itmd.config.schema import FilesFeed
from itmd.connectors import files
from itmd.connectors.files import FilesSource
from itmd.errors import ConnectorError
from itmd.message.parse import parse

MAIL = b"From: ada@example.org\nSubject: Saved\n\nhello\n"


class Reader:
    """Pulls as the sorter does."""

    def __init__(self, path):
        self.source = FilesSource(FilesFeed(path=path, deliver_to="home"))
        self.cursor = None
        self.delivered = {}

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
    assert mail == MAIL
    assert (parse(note).sender_name, parse(note).date) == ("März.txt", 1002)
    assert {name: (tmp_path / name).read_bytes() for name in contents} == contents
    assert reader.source.check().startswith("3 files")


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

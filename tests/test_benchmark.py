"""The benchmark of whole passes, on a little invented mail."""

import pytest
from click.testing import CliRunner

from benchmarks import filing
from tests.support.invented import TOPICS, Writer


def write(mailbox, writer, topics, folder=None):
    for number, topic in enumerate(topics):
        directory = mailbox / (folder or topic.replace("/", "-"))
        directory.mkdir(parents=True, exist_ok=True)
        (directory / f"{number}.eml").write_bytes(writer.mail(topic))


def table(*arguments):
    output = CliRunner().invoke(filing.main, list(map(str, arguments)), catch_exceptions=False).stdout
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines()[2:]]


@pytest.mark.parametrize("user", ["daily", "away"])
def test_it_counts_the_moves_that_the_owner_takes_back(tmp_path, user):
    writer = Writer()
    write(tmp_path, writer, list(TOPICS) * 26)
    write(tmp_path, writer, ["Chess"] * 10, "INBOX")
    ((_, _, accuracy, filed, right, _, forecast),) = table(user, tmp_path)
    assert (accuracy, filed, right) == ("1.000", "1.000", "0.750")
    assert float(forecast) == pytest.approx(1, abs=0.1)


def test_the_beginner_starts_with_no_folders(tmp_path):
    writer = Writer()
    write(tmp_path / "train", writer, list(TOPICS) * 40)
    write(tmp_path / "test", writer, list(TOPICS) * 4)
    ((_, _, accuracy, _, right, *_),) = table("beginner", tmp_path)
    assert (accuracy, right) == ("1.000", "1.000")

import json
import re
import tempfile

from click.testing import CliRunner

from itmd.cli.main import itmd
from itmd.demo.sample import Sample
from itmd.message.parse import parse


def test_it_goes_through_the_whole_loop_for_real(tmp_path):
    said = CliRunner().invoke(itmd, ["demo", "--keep", str(tmp_path)], catch_exceptions=False)
    assert said.exit_code == 0, said.output
    for words in ("invented", "expects to file", "would stay", "Ada replies", "Promotions 220"):
        assert words in said.output
    assert re.search(r"Corner Shop: Your sign-in code is \d+  would stay \(it looks like a code", said.output)
    assert re.search(
        r"Corner Shop: Receipt for your [\w -]+  would go to Receipts", said.output.partition("One shop")[2]
    )

    log = CliRunner().invoke(itmd, ["--config", str(tmp_path / "config.toml"), "log", "--json", "--count", "999"])
    moves = [json.loads(line) for line in log.stdout.splitlines()]
    assert {move["kind"] for move in moves} == {"run", "answer", "sort", "undo"}
    assert {move["kind"] for move in moves if move["undone"]} == {"run"}
    assert len({move["run"] for move in moves if move["kind"] == "answer"}) >= 2  # a label, and the reply


def test_it_leaves_nothing_and_reads_no_config(tmp_path, monkeypatch):
    (config := tmp_path / "config.toml").write_text("not a config")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    places = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"], str(tmp_path))
    said = CliRunner().invoke(itmd, ["--account", "mine", "demo"], env=places | {"ITMD_CONFIG": str(config)})
    assert said.exit_code == 0, said.output
    assert list(tmp_path.iterdir()) == [config]


def test_it_keeps_out_of_a_directory_that_is_in_use(tmp_path):
    (tmp_path / "config.toml").write_text("mine")
    said = CliRunner().invoke(itmd, ["demo", "--keep", str(tmp_path)])
    assert said.exit_code == 1 and "not empty" in said.output
    assert (tmp_path / "config.toml").read_text() == "mine"


def test_the_sample_is_distinct_mail_from_reserved_domains():
    mail = [parse(letter.raw) for letter in Sample().history(1e9, 2e9)]
    assert len({message.identity for message in mail}) == len(mail) > 500
    assert all(message.sender.endswith(("example.com", "example.net", "example.org")) for message in mail)
    assert not any(set("${}<\ufffd") & set(message.subject + message.text) for message in mail)

import os

import pytest

from itmd.config.schema import HtmlWeights
from itmd.errors import InputError
from itmd.lab.corpus import read_corpus
from itmd.terms import key_of


def tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def counts_of(corpus, row, words, subject_weight):
    counts = dict(zip(corpus.words, corpus.bag_of_words(subject_weight, HtmlWeights()).toarray()[row], strict=True))
    return [counts.get(key_of(word)) for word in words.split()]


def test_words_count_by_the_weight_of_their_place(tmp_path):
    page = "<html><title>tide</title><h1>mast</h1><h2>keel</h2><a href=x>jib</a> <p>rope mast</p></html>"
    mail = "From: ada@example.org\nSubject: oven\n\noven flour flour"
    corpus = read_corpus([tree(tmp_path, {"a/1.html": page, "b/1": mail})], None, pytest.fail)
    assert counts_of(corpus, 0, "tide mast keel jib rope", 0) == [4, 3 + 1, 2, 2, 1]
    assert counts_of(corpus, 1, "oven flour from:ada@example.org", 10) == [10 + 1, 2, None]


def test_the_test_set_adds_no_words(tmp_path):
    tree(tmp_path, {"train/a/1": "oven", "train/b/1": "mast", "test/b/1": "mast comet"})
    corpus = read_corpus([tmp_path / "train"], tmp_path / "test", pytest.fail)
    assert (corpus.pool_size, corpus.labels.tolist()) == (2, [0, 1, 1])
    assert counts_of(corpus, 2, "oven mast comet", 0) == [0, 1, None]


def test_labels_are_directories_and_maildirs(tmp_path):
    names = ["a/1", "a/b/1", "a/.DS_Store", ".git/config", "m/cur/1", "m/new/2", "m/tmp/3", "m/dovecot-uidlist"]
    tree(tmp_path, dict.fromkeys([*names, ".Plus/cur/1", ".Plus/new/2"], "some words"))
    (tmp_path / "a/loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "a/pipe")
    corpus = read_corpus([tmp_path], None, pytest.fail)
    assert [corpus.folders[label] for label in corpus.labels] == ["Plus", "Plus", "a", "a/b", "m", "m"]


def test_what_is_left_out_is_reported(tmp_path):
    warnings = []
    tree(tmp_path, {"README": "notes", "a/1": "oven", "a/empty": "", "b/1": "mast"})
    (tmp_path / "b/2.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x10\0\0\0\x10\x08\x06\0\0\0")
    assert len(read_corpus([tmp_path], None, warnings.append)) == 2
    assert "README" in warnings[0]
    assert "2 of 4 files" in warnings[1]


@pytest.mark.parametrize(
    ("files", "test", "complaint"),
    [
        (["train/1", "train/2"], None, "no labelled file"),
        (["train/a/1", "train/a/2"], None, "nothing to learn"),
        (["train/a/1", "train/b/1", "test/c/1"], "test", "none of the labels"),
        (["train/a/1", "train/b/1"], "train", "share files"),
        (["train/a/1", "train/b/1"], "missing", "Can't read"),
    ],
)
def test_a_wrong_layout_is_named(tmp_path, files, test, complaint):
    tree(tmp_path, dict.fromkeys(files, "some words"))
    with pytest.raises(InputError, match=complaint):
        read_corpus([tmp_path / "train"], test and tmp_path / test, pytest.fail)

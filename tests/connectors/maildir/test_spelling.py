"""New folders are spelled as the Maildir's other programs spell theirs, or refused."""

import os
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from itmd.errors import RefusedError
from itmd.folders import roles_of
from tests.connectors.maildir.test_mailbox import make, put
from tests.support.sync_tools import SETUPS, synced

MAIL = b"Message-ID: <%d@example.org>\nSubject: hello\n\ntext\n"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)


@pytest.fixture
def root(tmp_path):
    return tmp_path / "Mail"


def left_by(tool, root, *directories):
    """A Maildir with one synced message in each folder."""
    box = make(root, *directories)
    for directory in directories:
        put(root / directory / "cur" / ("1.x,U=1:2," if tool == "mbsync" else "1.x,U=1,FMD5=ab:2,"))
        if tool == "mbsync":
            put(root / directory / ".uidvalidity")
    return box


def problems_of(box):
    return list(box.problems(roles_of(box.folders(), {})))


@pytest.mark.parametrize(
    ("setup", "kind"), [*((setup, "full") for setup in SETUPS), ("offlineimap", "prefixed"), ("mbsync", "prefixed")]
)
def test_new_folders_reach_the_server_with_their_mail(tmp_path, shared_dovecot, setup, kind):
    server = shared_dovecot(kind)
    account = server.new_account()

    def on_server(name):
        return name if kind == "full" else "INBOX." + name.removeprefix("INBOX/").replace("/", ".")

    wanted = ["Taxes/2027", "Gärten/Bücher", "R&D", "INBOX/Later"]
    with server.client(account) as client:
        for number, folder in enumerate(["Lists/Travel", "Gärten"], len(wanted)):
            client.create_folder(on_server(folder))
            client.append(on_server(folder), MAIL % number)
        for number in range(len(wanted)):
            client.append("INBOX", MAIL % number, [r"\Seen"])
        box, sync = synced(tmp_path, server, account, setup)
        assert {name.removeprefix("INBOX/") for name in box.folders()} >= {"Lists/Travel", "Gärten"}

        for key, name in zip(box.changes("INBOX", None).flags, wanted, strict=True):
            box.create(folder := box.name_for_new_folder(name))
            box.move("INBOX", [key], folder)
        assert problems_of(box) == []
        sync()
        assert client.select_folder("INBOX")[b"EXISTS"] == 0
        for name in wanted:
            client.select_folder(on_server(name))
            assert len(client.search(["SEEN"])) == 1


@pytest.mark.parametrize(
    ("tool", "directories", "name", "cause"),
    [
        ("offlineimap", ["INBOX", "Work"], "Amazon.com", "Try 'Amazon-com'"),
        ("offlineimap", ["INBOX", "Work"], "Bücher", "can't tell how offlineimap spells 'Bücher'"),
        ("mbsync", ["INBOX", "Work"], "R&D", "can't tell how mbsync spells"),
        ("mbsync", ["INBOX", "Gärten", "G&APw-ter"], "Bücher", "can't tell how mbsync spells"),
        ("mbsync", ["INBOX", "Work"], "Taxes/2027", "can't tell where mbsync"),
        ("mbsync", ["INBOX", "Work"], "Amazon.com", "whether the server separates folders with dots"),
        ("mbsync", [""], "Taxes", "can't tell where mbsync"),
    ],
)
def test_a_name_whose_spelling_is_in_doubt_is_refused(root, tool, directories, name, cause):
    box = left_by(tool, root, *directories)
    before = sorted(root.rglob("*"))
    for call in (box.name_for_new_folder, box.create):
        with pytest.raises(RefusedError, match=cause):
            call(name)
    assert sorted(root.rglob("*")) == before


def test_a_synced_name_with_a_dot_shows_that_the_server_takes_one(root):
    assert left_by("mbsync", root, "INBOX", "Shops/Otto.de").name_for_new_folder("Amazon.com") == "Amazon.com"


def test_courier_has_changed_its_encoding_so_a_folder_must_show_it(root):
    box = make(root, "")
    put(root / "courierimapuiddb")
    with pytest.raises(RefusedError, match="Courier"):
        box.create("Bücher")
    make(root, ".Entwürfe").create("Bücher")
    assert (root / ".Bücher/cur").is_dir()


def test_dovecot_encodes_nested_directories_too(root):
    box = make(root, "", "Work")
    put(root / "dovecot-uidlist")
    box.create("Bücher")
    assert (root / "B&APw-cher/cur").is_dir()


@pytest.mark.parametrize(("style", "made"), [("Verbatim", "Taxes/2027"), ("legacy", "Taxes/.2027")])
def test_mbsyncs_config_tells_what_the_disk_does_not(root, tmp_path, style, made):
    box = left_by("mbsync", root, "INBOX", "Work")
    other = "MaildirStore other\nPath ~/Other/\nSubFolders Maildir++\n"
    (tmp_path / ".mbsyncrc").write_text(
        f'Pass it\'s\n\n{other}\nMaildirStore local\nPath "~/Mail/"\nSubFolders {style}'
    )
    box.create("Taxes/2027")
    assert (root / made / "cur").is_dir()


def test_offlineimap_is_still_known_once_all_its_mail_has_been_moved(root):
    box = left_by("offlineimap", root, "INBOX")
    box.create("Taxes/2027")
    box.move("INBOX", ["1.x"], "Taxes/2027")
    box.create("Taxes/2028")
    assert sorted(path.name for path in root.iterdir()) == ["INBOX", "Taxes", "Taxes.2027", "Taxes.2028"]


@pytest.mark.parametrize(
    ("tool", "folder", "right"), [("offlineimap", "Taxes/2027", "Taxes.2027"), ("mbsync", "Bücher", "B&APw-cher")]
)
def test_no_mail_is_moved_where_the_sync_tool_would_lose_it(root, tool, folder, right):
    box = left_by(tool, root, "INBOX", "G&AOQ-rten")
    make(root, folder)
    put(root / folder / "new/2.x")
    with pytest.raises(RefusedError, match=f"Rename that directory to {right},") as refusal:
        box.move("INBOX", ["1.x"], folder)
    assert problems_of(box) == [str(refusal.value)]
    (root / folder).rename(root / right)
    assert problems_of(box) == []
    assert box.move("INBOX", ["1.x"], folder)


@pytest.mark.parametrize("tool", ["mbsync", "offlineimap"])
def test_mail_that_was_moved_is_unsent_until_the_tool_has_named_it(root, tool):
    box = left_by(tool, root, "INBOX", "Work")
    (key,) = box.move("INBOX", box.changes("INBOX", None).flags, "Work").values()
    assert box.unsent("Work", list(box.changes("Work", None).flags)) == {key}


def test_read_only_and_encrypted_folders_are_reported(root, monkeypatch):
    box = make(root, "", ".Work", ".Trash", ".Secret")
    put(root / ".Secret/cur/1.x:2,", b"CRYPTED\x03\x07\x02")
    monkeypatch.setattr(os, "access", lambda path, _: path.parent.name not in (".Work", ".Trash"))
    read_only, encrypted = problems_of(box)
    assert "Read-only, so mail can't be filed: Work." in read_only and "encrypted the mail in Secret" in encrypted


LAYOUTS = [
    [""],
    ["INBOX", "a/b"],
    ["Inbox", "Inbox.G&AOQ-rten"],
    ["INBOX", "a", "a/.ä"],
    ["inbox", "a", ".a.directory/b"],
]


@settings(derandomize=True, max_examples=120, deadline=None)
@given(
    st.sampled_from(LAYOUTS),
    st.lists(st.sampled_from(["a", "b", "INBOX", "ä", "語", "R&D", "x.y", "new", "a b"]), min_size=1, max_size=3),
)
def test_a_new_folder_is_read_back_under_its_name(tmp_path_factory, directories, levels):
    root, name = tmp_path_factory.getbasetemp() / "read back", "/".join(levels)
    shutil.rmtree(root, ignore_errors=True)
    box = make(root, *directories)
    before = set(box.folders())
    try:
        box.create(name)
    except RefusedError:
        assert {"x.y", "new"} & set(levels) and set(box.folders()) == before
    else:
        assert set(box.folders()) >= before | {name}

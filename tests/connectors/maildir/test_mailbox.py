"""What is particular to a Maildir. The contract that it shares with IMAP has its own tests."""

import errno
import lzma
import os
import shutil
import stat
import subprocess
import threading
from pathlib import Path

import pytest

from itmd.connectors.base import FETCH_LIMIT, Flag
from itmd.connectors.maildir import disk, listing
from itmd.connectors.maildir import dovecot as dovecot_files
from itmd.connectors.maildir import watch as watching
from itmd.connectors.maildir.mailbox import Maildir
from itmd.errors import ConnectorError, RefusedError
from tests.support.dovecot import dovecot
from tests.support.needs import need

MAIL = b"Subject: hello\n\ntext\n"
PATIENCE = 20


def make(root, *directories):
    for directory in directories:
        for name in ("cur", "new", "tmp"):
            (root / directory / name).mkdir(parents=True)
    return Maildir(root)


def put(path, content=MAIL):
    path.write_bytes(content)
    return path


def mail_in(folder):
    return sorted(path for name in ("cur", "new", "tmp") for path in (folder / name).iterdir())


def failing(number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.fixture
def root(tmp_path):
    return tmp_path / "Mail"


@pytest.fixture
def box(root):
    return make(root, "", ".Work")


@pytest.fixture
def scans(monkeypatch):
    """The directories of messages that were read."""
    seen, scandir = [], os.scandir

    def counting(path):
        if isinstance(path, Path) and path.name in ("cur", "new"):
            seen.append(path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", counting)
    return seen


@pytest.fixture
def other_file_system(monkeypatch):
    rename = Path.rename

    def within_folder(source, destination):
        if source.parent.parent != destination.parent.parent:
            failing(errno.EXDEV)()
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", within_folder)


@pytest.mark.parametrize(
    ("directories", "names", "made"),
    [
        ([""], [], ".A.B&APw-"),
        (["", ".X.Y.Z", ".Entw&APw-rfe", ".R&-D", ".Q&A"], ["X/Y/Z", "Entwürfe", "R&D", "Q&A"], ".A.B&APw-"),
        (["", ".INBOX.Sub"], ["INBOX/Sub"], ".A.B&APw-"),
        (["", "X/Y/Z", "v1.2", "R&-D"], ["X/Y/Z", "v1.2", "R&D"], "A/B&APw-"),
        (["Inbox", "Inbox/Sub", "Cafe\u0301"], ["INBOX/Sub", "Café"], "A/Bü"),
        (["INBOX", "X", "X/.Legacy"], ["X", "X/Legacy"], "A/.Bü"),
        (["", ".Bücher"], ["Bücher"], ".A.Bü"),
        (["", "..Sub", "Odd"], ["INBOX/Sub", "Odd"], ".A.B&APw-"),
        (["INBOX", "INBOX.X", "[Gmail].Entw&APw-rfe"], ["INBOX/X", "[Gmail]/Entwürfe"], "A.B&APw-"),
        (["INBOX", "Lists", "Lists.Python"], ["Lists", "Lists/Python"], "A.Bü"),
        (["INBOX", "Amazon", "Amazon.com"], ["Amazon", "Amazon.com"], "A/Bü"),
        (["INBOX", "Bücher", "B&APw-cher"], ["Bücher", "B&APw-cher"], "A/Bü"),
        (["", "inbox", "A", ".A.directory/X", ".A.directory/.X.directory/Y"], ["A", "A/X", "A/X/Y"], ".A.directory/Bü"),
        (["inbox", "outbox", "sent-mail"], ["outbox", "sent-mail"], ".A.directory/Bü"),
        (["INBOX"], [], "A/Bü"),
        (["", "INBOX"], [], "A/Bü"),
    ],
)
def test_layouts(root, directories, names, made):
    box = make(root, *directories)
    assert set(box.folders()) == {"INBOX", *names}
    box.create("A/Bü")
    box.append("A/Bü", MAIL)
    assert [path.read_bytes() for path in mail_in(root / made)] == [MAIL]
    assert set(box.folders()) - {"A"} == {"INBOX", "A/Bü", *names} - {"A"}


def test_what_is_no_folder_or_message_is_ignored(root, box):
    make(root, ".notmuch/xapian", "..DOVECOT-TRASHED")
    for name in ("dovecot-uidlist", ".uidvalidity", "cur/.DS_Store", "tmp/1.x"):
        put(root / name)
    (root / "cur/directory").mkdir()
    os.mkfifo(root / "new/pipe")
    assert set(box.folders()) == {"INBOX", "Work"}
    assert box.changes("INBOX", None).flags == {}


def test_links_are_followed_once(root, tmp_path):
    box = make(root, "INBOX", "Work", "../Elsewhere", "../OtherAccount")
    links = {"Alias": "Work", "Far": "../Elsewhere", "Work/Loop": root, "Up": "..", "Self": "Self", "Broken": "absent"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    assert set(box.folders()) == {"INBOX", "Work", "Far"}


def test_undecodable_names_are_usable(root, box):
    make(root, os.fsdecode(b".Caf\xe9"))
    put(root / "cur" / os.fsdecode(b"1.h\xf6st:2,S"))
    [key] = box.changes("INBOX", None).flags
    assert key == r"1.h\xf6st"
    assert list(box.move("INBOX", [key], r"Caf\xe9")) == [key]


@pytest.mark.parametrize(
    ("inbox", "name", "advice"),
    [
        ("", "example.org", "Try 'example-org'"),
        ("INBOX", "Work/new", "Try 'New'"),
        ("INBOX", "../Outside", "hidden"),
        ("INBOX", "/absolute", "empty"),
        ("", "語" * 100, "shorter"),
    ],
)
def test_names_that_cannot_be_spelled(root, inbox, name, advice):
    box = make(root, inbox)
    with pytest.raises(RefusedError, match=advice):
        box.create(name)
    assert list(box.folders()) == ["INBOX"]


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (lambda root: None, "does not exist"),
        (Path.mkdir, "is empty"),
        (Path.touch, "is a file"),
        (lambda root: (root / "Documents").mkdir(parents=True), "not a Maildir"),
        (lambda root: make(root, "account/INBOX"), "account is"),
        (lambda root: put(root, b"From ada Tue Mar  5 10:00:00 2024\n" + MAIL), "is an mbox"),
        (lambda root: root.mkdir() or put(root / "Inbox", b"From - Tue Mar  5 10:00:00 2024\n"), "holds mbox files"),
    ],
)
def test_a_lost_maildir_is_an_error_and_no_deletion(root, box, prepare, cause):
    cursor = box.changes("INBOX", None).cursor
    shutil.rmtree(root)
    prepare(root)
    for call in (lambda: box.changes("INBOX", cursor), box.folders, lambda: box.create("New")):
        with pytest.raises(ConnectorError, match=cause) as raised:
            call()
        assert not isinstance(raised.value, RefusedError)


def test_an_unreadable_folder_does_not_pass_for_deleted(root, box, monkeypatch):
    is_dir = Path.is_dir
    monkeypatch.setattr(Path, "is_dir", lambda path: failing(errno.EIO)() if ".Work" in path.parts else is_dir(path))
    assert "Work" in box.folders()
    with pytest.raises(RefusedError, match="Input/output"):
        box.changes("Work", None)


def test_no_second_inbox_is_made(root):
    make(root, "", "Work").create("inbox")
    assert {path.name for path in root.iterdir()} == {"Work", "cur", "new", "tmp"}


def test_a_read_only_maildir_says_so(root, box, monkeypatch):
    source = put(root / "new/1.x")
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anywhere
    with pytest.raises(RefusedError, match="read-only"):
        box.move("INBOX", ["1.x"], "Work")
    assert mail_in(root) == [source]


def test_a_key_survives_what_clients_and_sync_tools_do_to_a_name(root, box):
    file = put(root / "new/1.x")
    cursor = box.changes("INBOX", None).cursor
    for name, flags in [
        ("1.x,U=7:2,", Flag.NONE),
        ("1.x,S=21,U=7:2,FSa", Flag.FLAGGED | Flag.SEEN),
        ("1.x;2,T", Flag.DELETED),
        ("1.x!2,S", Flag.SEEN),
        ("1.x,U=7,FMD5=ab!2,F", Flag.FLAGGED),
    ]:
        file = file.rename(root / "cur" / name)
        assert [fetched.raw for fetched in box.fetch("INBOX", ["1.x"])] == [MAIL]
        changes = box.changes("INBOX", cursor)
        assert (changes.flags, changes.gone) == ({"1.x": flags}, set())
        cursor = changes.cursor


def test_only_what_was_delivered_or_synced_is_fresh(root, box):
    for name in ("new/1.x", "cur/2.x,U=7:2,S", "cur/3.x:2,"):
        put(root / name)
    assert [fetched.is_fresh for fetched in box.fetch("INBOX", ["1.x", "2.x", "3.x"])] == [True, True, False]


def test_a_file_was_touched_when_it_was_renamed_whenever_it_arrived(root, box):
    os.utime(put(root / "new/1.x"), (1000, 1000))
    renamed = (root / "new/1.x").rename(root / "cur/1.x:2,")
    assert box.last_touched("INBOX", ["1.x", "gone"]) == {"1.x": renamed.stat().st_ctime}


def test_a_cursor_of_the_first_version_gets_a_complete_listing(root, box):
    put(root / "cur/1.x!2,F")
    changes = Maildir(root).changes("INBOX", box.changes("INBOX", None).cursor.replace("|", " "))
    assert (changes.flags, changes.complete) == ({"1.x": Flag.FLAGGED}, True)


def test_a_cursor_from_elsewhere_gets_a_complete_listing(root, box):
    put(root / "new/1.x")
    old = box.changes("INBOX", None).cursor
    put(root / "new/2.x")
    assert list(box.changes("INBOX", old).flags) == ["2.x"]
    for reader in (box, Maildir(root)):  # the first as after a pass that failed before it kept its cursor
        changes = reader.changes("INBOX", old)
        assert (list(changes.flags), changes.complete) == (["1.x", "2.x"], True)


def test_a_quiet_folder_is_not_read(root, box, scans, monkeypatch):
    put(root / "cur/1.x:2,")
    fresh = box.changes("INBOX", None).cursor
    monkeypatch.setattr(listing, "TICK_SECONDS", -1)
    trusted = Maildir(root).changes("INBOX", fresh)
    assert (trusted.flags, trusted.complete) == ({}, False)
    scans.clear()
    assert Maildir(root).changes("INBOX", trusted.cursor) is None
    assert scans == []


def test_a_change_within_one_clock_tick_is_noticed(root, box, monkeypatch):
    monkeypatch.setattr(listing, "_stamp", lambda _: ("same", False))
    cursor = box.changes("INBOX", None).cursor
    put(root / "new/1.x")
    assert list(box.changes("INBOX", cursor).flags) == ["1.x"]


def test_a_folder_is_not_read_again_for_each_key(root, box, scans):
    keys = [f"{number}.x" for number in range(30)]
    for key in keys:
        put(root / "new" / key)
    box.changes("INBOX", None)
    for key in keys:
        (root / "new" / key).rename(root / "cur" / f"{key}:2,S")
    scans.clear()
    assert len(list(box.fetch("INBOX", [*keys, "gone", "gone too"]))) == 30
    for key in keys:
        assert box.flags("INBOX", [key]) == {key: Flag.SEEN}
        assert key in box.move("INBOX", [key], "Work")
    assert len(scans) <= 4


def test_no_message_seems_gone_while_a_client_renames_files(root, box):
    files = [put(root / f"cur/{number}.{'x' * 100}:2,") for number in range(600)]
    keys = set(box.changes("INBOX", None).flags)
    stop = threading.Event()

    def client():
        while not stop.is_set():
            for index, file in enumerate(files):
                files[index] = file.rename(root / ("new" if file.parent.name == "cur" else "cur") / file.name)

    thread = threading.Thread(target=client)
    thread.start()
    try:
        cursor = None
        for _ in range(30):
            if changes := box.changes("INBOX", cursor):
                assert not changes.gone
                assert not changes.complete or set(changes.flags) == keys
                cursor = changes.cursor
    finally:
        stop.set()
        thread.join()


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("new/1.x", ""),
        ("new/1.x,U=3:2,", ":2,"),
        ("cur/1.x,S=21,W=24,U=9,FMD5=ab:2,FRS", ",S=21,W=24:2,FRS"),
        ("cur/1.x,U=9,FMD5=ab!2,RS", "!2,RS"),
    ],
)
def test_a_move_keeps_all_but_the_number_on_the_server(root, box, request, across, name, ending):
    if across:
        request.getfixturevalue("other_file_system")
    source = put(root / name)
    os.utime(source, (1000, 1000))
    key = box.move("INBOX", ["1.x"], "Work")["1.x"]
    [moved] = mail_in(root / ".Work")
    assert (moved.parent.name, moved.name) == (source.parent.name, key + ending)
    assert (moved.read_bytes(), moved.stat().st_mtime, mail_in(root)) == (MAIL, 1000, [])
    assert box.move("Work", [key], "INBOX")[key] not in ("1.x", key)


def test_a_move_never_overwrites(root, box, monkeypatch):
    monkeypatch.setattr("itmd.connectors.maildir.mailbox.moved_name", lambda *_: "taken")
    source, other = put(root / "new/1.x"), put(root / ".Work/new/taken", b"other")
    with pytest.raises(ConnectorError):
        box.move("INBOX", ["1.x"], "Work")
    assert (source.read_bytes(), other.read_bytes()) == (MAIL, b"other")


def test_a_linked_message_is_still_readable_after_a_move(root, box):
    put(root / "original")
    (root / "new/1.x").symlink_to("../original")
    box.move("INBOX", ["1.x"], "Work")
    assert [path.read_bytes() for path in mail_in(root / ".Work")] == [MAIL]


def test_a_full_disk_leaves_the_source_and_no_scraps(root, box, other_file_system, monkeypatch):
    source = put(root / "new/1.x")
    monkeypatch.setattr(os, "fsync", failing(errno.ENOSPC))
    for call in (lambda: box.move("INBOX", ["1.x"], "Work"), lambda: box.append("Work", MAIL)):
        with pytest.raises(ConnectorError, match="No space"):
            call()
    assert (mail_in(root), mail_in(root / ".Work")) == ([source], [])


def test_a_message_that_is_read_while_it_is_copied_moves_once(root, box, other_file_system, monkeypatch):
    source, copy_message = put(root / "new/1.x"), disk.copy_message

    def copy_and_read(file, destination):
        copy_message(file, destination)
        if source.exists():
            source.rename(root / "cur/1.x:2,S")

    monkeypatch.setattr(disk, "copy_message", copy_and_read)
    key = box.move("INBOX", ["1.x"], "Work")["1.x"]
    assert (mail_in(root), mail_in(root / ".Work")) == ([], [root / f".Work/cur/{key}:2,S"])


def test_a_message_is_not_its_own_copy(root, box):
    source = put(root / "new/1.x")
    (root / ".Work/new/2.x").symlink_to(source)
    assert not box.finish_move("INBOX", "1.x", "INBOX", "1.x")
    assert not box.finish_move("INBOX", "1.x", "Work", "2.x")
    assert source.exists()


@pytest.mark.parametrize(
    ("copy", "kept"), [(".Work/new/2.x", ".Work/cur/2.x!2,FS"), ("cur/2.x,U=3:2,R", "cur/2.x,U=3:2,FRS")]
)
def test_a_finished_move_keeps_the_flags_of_both_copies(root, box, copy, kept):
    put(root / "cur/1.x!2,FST"), put(root / copy)
    assert box.finish_move("INBOX", "1.x", "Work" if "Work" in copy else "INBOX", "2.x")
    assert mail_in(root) + mail_in(root / ".Work") == [root / kept]


def test_keywords_keep_their_meaning(root, box):
    put(root / "dovecot-keywords", b"0 $Forwarded\n1 todo\n")
    keywords = put(root / ".Work/dovecot-keywords", b"0 Junk\n1 $forwarded\n")
    put(root / "cur/1.x:2,Sab")
    key = box.move("INBOX", ["1.x"], "Work")["1.x"]
    assert mail_in(root / ".Work") == [root / f".Work/cur/{key}:2,Sbc"]
    assert keywords.read_bytes() == b"0 Junk\n1 $forwarded\n2 todo\n"
    assert not (root / ".Work/dovecot-uidlist.lock").exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [("dovecot-keywords", b"".join(b"%d k%d\n" % (n, n) for n in range(26))), ("dovecot-uidlist.lock", b"1:host")],
    ids=["full", "locked"],
)
def test_nothing_moves_if_a_keyword_would_be_lost(root, box, monkeypatch, name, content):
    monkeypatch.setattr(dovecot_files, "LOCK_WAIT_SECONDS", 0)
    put(root / "dovecot-keywords", b"0 todo\n")
    obstacle = put(root / ".Work" / name, content)
    sources = [put(root / "cur/1.x:2,"), put(root / "cur/2.x:2,a")]
    with pytest.raises(RefusedError):
        box.move("INBOX", ["1.x", "2.x"], "Work")
    assert (mail_in(root), obstacle.read_bytes()) == (sources, content)


@pytest.mark.parametrize(("before", "added"), [(b"V\t2\n\nWork\n", b"A\tB\n"), (b"Work\n", b"A.B\n")])
def test_a_new_folder_is_subscribed(root, box, before, added):
    subscriptions = put(root / "subscriptions", before)
    box.create("A/B")
    assert subscriptions.read_bytes() == before + added


def test_what_is_created_takes_the_maildirs_permissions(root):
    box = make(root, "INBOX")
    root.chmod(0o2770)
    umask = os.umask(0o077)
    try:
        box.create("A/B")
        box.append("A/B", MAIL)
    finally:
        os.umask(umask)
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in (root / "A", *(root / "A").rglob("*"))}
    assert modes == {(True, 0o2770), (False, 0o660)}


@pytest.mark.parametrize("method", ["gz", "bz2", "zstd", "lz4"])
def test_what_dovecot_has_compressed_is_read_and_moved_as_it_is(method):
    long = MAIL + b"more and more text\n" * 40_000
    with dovecot(f"mail_plugins = zlib\nplugin {{\n zlib_save = {method}\n}}") as server:
        account = server.new_account()
        with server.client(account) as client:
            client.append("INBOX", long)
            box = Maildir(server.maildir(account))
            assert all(path.stat().st_size < len(long) / 10 for path in mail_in(server.maildir(account)))
            [fetched] = box.fetch("INBOX", list(box.changes("INBOX", None).flags))
            assert fetched.raw == long[:FETCH_LIMIT]
            box.create("Work")
            box.move("INBOX", [fetched.key], "Work")
            client.select_folder("Work")
            assert client.fetch([1], ["BODY.PEEK[]"])[1][b"BODY[]"] == long.replace(b"\n", b"\r\n")


@pytest.mark.parametrize(("content", "read"), [(lzma.compress(MAIL), MAIL), (b"BZh: a header\n", b"BZh: a header\n")])
def test_xz_is_unpacked_and_what_only_looks_compressed_is_not(root, box, content, read):
    put(root / "new/1.x", content)
    assert [fetched.raw for fetched in box.fetch("INBOX", ["1.x"])] == [read]


def test_a_running_dovecot_sees_what_was_done():
    with dovecot() as server:
        account = server.new_account()
        with server.client(account) as client:
            client.create_folder("Büro")
            client.subscribe_folder("Büro")
            client.append("Büro", MAIL, ["other"])
            for _ in range(2):
                client.append("INBOX", MAIL, [r"\Seen", "todo"])
            client.select_folder("Büro")

            box = Maildir(server.maildir(account))
            first, second = box.changes("INBOX", None).flags
            box.create("R&D/Größe")
            box.move("INBOX", [first], "Büro")
            box.move("INBOX", [second], "R&D/Größe")
            box.append("R&D/Größe", MAIL)

            def flags_in(folder):
                client.select_folder(folder)
                return [set(flags) - {rb"\Recent"} for flags in client.get_flags(client.search()).values()]

            assert flags_in("INBOX") == []
            assert flags_in("Büro") == [{b"other"}, {rb"\Seen", b"todo"}]
            assert sorted(flags_in("R&D/Größe"), key=len) == [set(), {rb"\Seen", b"todo"}]
            assert client.fetch([1], ["BODY.PEEK[]"])[1][b"BODY[]"] == MAIL.replace(b"\n", b"\r\n")
            assert {name for _, _, name in client.list_sub_folders()} == {"Büro", "R&D/Größe"}


def test_mbsync_carries_a_move_to_the_other_side(root, tmp_path):
    need(shutil.which("mbsync"), "mbsync")
    far, config = tmp_path / "Far", tmp_path / "mbsyncrc"
    make(far, "INBOX", "Work")
    root.mkdir()
    put(far / "INBOX/cur/1.x:2,S")
    put(far / "Work/cur/2.x:2,", b"Subject: other\n\ntext\n")
    stores = [f"MaildirStore {p.name}\nPath {p}/\nInbox {p}/INBOX\nSubFolders Verbatim\n" for p in (far, root)]
    channel = "Channel all\nFar :Far:\nNear :Mail:\nPatterns *\nCreate Both\nExpunge Both\nSyncState *\n"
    config.write_text("\n".join(["FSync no\n", *stores, channel]))

    def sync():
        subprocess.run(["mbsync", "-q", "-c", config, "all"], check=True)

    sync()
    box = Maildir(root)
    [key] = box.move("INBOX", list(box.changes("INBOX", None).flags), "Work").values()
    sync()
    assert box.flags("Work", [key]) == {key: Flag.SEEN}
    assert (len(mail_in(far / "INBOX")), len(mail_in(far / "Work"))) == (0, 2)


@pytest.fixture
def watch(box):
    woken, stop = threading.Event(), threading.Event()
    thread = threading.Thread(target=box.watch, args=(woken.set, stop))

    def start():
        thread.start()
        assert woken.wait(PATIENCE)
        return woken

    yield start
    stop.set()
    thread.join()


def wakes(woken, action):
    while woken.wait(0.1):
        woken.clear()
    action()
    return woken.wait(PATIENCE)


def test_watching_follows_new_and_linked_folders_but_not_reading(root, box, watch):
    make(root, "../Elsewhere")
    (root / ".Far").symlink_to("../Elsewhere")
    put(root / "new/1.x")
    woken = watch()
    woken.clear()
    assert len(list(box.fetch("INBOX", list(box.changes("INBOX", None).flags)))) == 1
    put(root / "dovecot.index.log")
    assert not woken.wait(0.2)
    assert wakes(woken, lambda: box.create("Fresh"))
    assert wakes(woken, lambda: put(root / ".Fresh/new/2.x"))
    assert wakes(woken, lambda: put(root / ".Far/new/3.x"))


def test_watching_outlasts_a_vanished_root(root, box, watch, monkeypatch):
    monkeypatch.setattr(watching, "GLANCE_SECONDS", 0.05)
    monkeypatch.setattr(watching, "CHECK_SECONDS", 10 * PATIENCE)
    woken = watch()
    assert wakes(woken, lambda: root.rename(root.with_name("unmounted")))
    assert wakes(woken, lambda: make(root, ""))
    assert wakes(woken, lambda: put(root / "new/1.x"))


def test_watching_polls_past_the_limits_of_inotify(watch, monkeypatch, caplog):
    monkeypatch.setattr(watching, "CHECK_SECONDS", 0.01)
    monkeypatch.setattr(watching.Observer, "start", failing(errno.ENOSPC))
    woken = watch()
    woken.clear()
    assert woken.wait(PATIENCE)
    assert len(caplog.messages) == 1

"""Which folders are topics, by what they hold and where they lie, and however a Maildir spells them."""

import pytest

from itmd.connectors.maildir import layout
from itmd.folders import Role
from itmd.sorting.sync.roles import roles_and_trees
from itmd.store import overlap
from tests.support.world import World


def roles(world):
    with world.account() as account:
        return {name: folder.role for name, folder in account.folders.by_name.items()}


def copy(world, folder, *sources):
    for path in world.files():
        if world.folder_of(path) in sources:
            world.put(path.read_bytes(), folder, "S")


@pytest.mark.parametrize("name", ["Kaikki viestit", "Archive"])
def test_a_folder_that_copies_nearly_all_mail_takes_none_and_holds_none_back(world, name):
    world.with_history()
    copy(world, name, "Travel", "Receipts", "Lists/python")
    world.deliver("Chess")
    world.run()
    assert roles(world)[name] is Role.IGNORE
    raw = world.put(world.deliver("Travel"), name)
    world.run()
    assert set(world.where(raw).split("+")) == {name, "Travel"}
    assert roles(world)[name] is Role.IGNORE


def test_a_copy_of_a_pile_is_no_topic_unless_the_config_says_so(world, caplog):
    raw, *_ = [world.deliver("Chess") for _ in range(12)]
    copy(world, "Backup", "INBOX")
    world.run()
    assert (roles(world)["Backup"], world.labels(raw)) == (Role.IGNORE, {})
    assert "Backup holds copies of nearly all other mail" in caplog.text
    world.configure(account='folders.Backup.role = "topic"')
    world.run()
    assert roles(world)["Backup"] is Role.TOPIC


def test_a_copy_of_only_the_latest_mail_is_found_later(world, monkeypatch):
    monkeypatch.setattr(overlap, "SAMPLE_SIZE", 12)
    for _ in range(30):
        world.deliver("Travel", "Travel", Date="Tue, 5 Mar 2019 10:00:00 +0000")
    world.run()
    for topic, folder in [("Travel", "Travel"), ("Chess", "INBOX")] * 6:
        world.put(world.deliver(topic, folder), "Backup")
    world.run()
    assert roles(world)["Backup"] is Role.IGNORE


@pytest.mark.parametrize("target", ["INBOX", "New name"])
def test_a_big_folder_whose_mail_is_in_one_more_stays_a_topic(world, target):
    for topic in ["Travel"] * 30 + ["Family"] * 2:
        world.deliver(topic, topic)
    copy(world, target, "Travel")
    world.run()
    assert Role.IGNORE not in roles(world).values()


def test_a_label_on_a_flood_of_recent_mail_stays_a_topic(world, monkeypatch):
    monkeypatch.setattr(overlap, "SAMPLE_SIZE", 12)
    for _ in range(30):
        world.deliver("Travel", "Travel", Date="Tue, 5 Mar 2019 10:00:00 +0000")
    for _ in range(12):
        world.put(world.deliver("Chess"), "Chess")
    world.run()
    assert roles(world)["Chess"] is Role.TOPIC


def test_a_pass_without_new_copies_compares_no_folders(world, monkeypatch):
    world.put(world.deliver("Travel", "Travel"), "Family")
    world.run()
    monkeypatch.delattr(overlap, "samples")
    raw = world.deliver("Travel", "Travel")
    world.run()
    assert list(world.labels(raw)) == ["Travel"]


def test_a_folder_that_is_moved_below_trash_is_trash_whatever_its_settings_were(world):
    world.configure(account='folders.Notes.role = "topic"\nfolders."Junk/Keep".role = "topic"')
    world.deliver("Travel", "Notes")
    world.create("Junk/Keep")
    world.run()
    world.directory("Notes").rename(world.directory("Trash/Notes"))
    world.run()
    world.run()
    assert (roles(world)["Trash/Notes"], roles(world)["Junk/Keep"]) == (Role.TRASH, Role.TOPIC)


def test_roles_need_no_store(world):
    with world.account() as account:
        assert roles_and_trees(account, {"INBOX": None, "Skrald": Role.TRASH}, {})["Skrald"] == (Role.TRASH, "")
        assert not account.paths.store.exists()


class DottedWorld(World):
    """offlineimap's layout. A folder goes by the name of its directory."""

    def directory(self, folder):
        return self.root / folder

    def files(self):
        return [path for part in ("cur", "new") for path in self.root.glob(f"*/{part}/*")]

    def folder_of(self, path):
        return path.parent.parent.name


BOOKS = "INBOX.B&APw-cher"
OLD_SETTINGS = f"""
folders."INBOX.Private".role = "ignore"
folders."INBOX.Empty".fill = false
rules = [{{ sender = "shop@example.org", folder = "{BOOKS}" }}]
"""


@pytest.mark.parametrize("has_store", [True, False])
def test_what_names_a_folder_as_the_disk_does_is_asked_about(tmp_path, monkeypatch, has_store):
    world = DottedWorld(tmp_path)
    world.configure(account=OLD_SETTINGS)
    world.create("INBOX.Empty")
    filed, private = world.deliver("Chess", BOOKS), world.deliver("Family", "INBOX.Private")
    with monkeypatch.context() as first_version:
        first_version.setattr(layout, "_name_of", lambda directories, _: "/".join(directories))
        if has_store:
            world.run()
            earlier = world.deliver("Chess", From="shop@example.org", List_Id="<shop.example.org>")
            world.run()
            assert (world.where(earlier), BOOKS in roles(world)) == (BOOKS, True)

    world.run()
    new = world.deliver("Chess", From="shop@example.org", List_Id="<shop.example.org>")
    world.run()
    assert (world.where(new), world.id_of(private)) == ("INBOX", None)
    while world.doubts():
        world.answer_doubt("a")
    assert (world.where(new), list(world.labels(filed)), world.id_of(private)) == (BOOKS, ["INBOX/Bücher"], None)
    with world.account() as account:
        assert not account.fills(account.folders.by_name["INBOX/Empty"])
    if has_store:
        world.itmd("undo", world.id_of(earlier))
        assert world.where(earlier) == "INBOX"

"""Settings and rules follow a renamed folder, also an empty or an ignored one."""

import shutil

import pytest

from itmd.connectors.maildir.mailbox import Maildir
from itmd.folders import Role
from itmd.sorting import former_names
from itmd.sorting.sync.mirror import mirror
from itmd.sorting.sync.user_actions import learn_from_user


def sync(world):
    """A pass without a model. Returns the folders."""
    with world.account() as account:
        mirror(account)
        learn_from_user(account)
        return account.folders


def rename(world, **names):
    for old, new in names.items():
        for directory in list(world.root.glob(f".{old}")) + list(world.root.glob(f".{old}.*")):
            directory.rename(world.root / directory.name.replace(old, new.replace("/", "."), 1))


def settings_of(world, name):
    with world.account() as account:
        return account.settings_of(account.folders.by_name[name].name)


@pytest.mark.parametrize("messages", [0, 3])
@pytest.mark.parametrize(
    ("names", "now"),
    [({"Home": "Private"}, "Private/Bank"), ({"Home.Bank": "Home/Money"}, "Home/Money"), ({"Home.Bank": "X"}, "X")],
)
def test_settings_follow(world, messages, names, now):
    world.configure(account='[accounts.home.folders]\n"Home/Bank" = { fill = false, keywords = ["iban"] }')
    for folder, topic in (("Home/Bank", "Receipts"), ("Home/Travel", "Travel")):
        world.create(folder)
        for _ in range(messages):
            world.deliver(topic, folder)
    before = sync(world).by_name["Home/Bank"].id
    rename(world, **names)
    known = sync(world)
    assert known.by_name[now].id == before
    assert (settings_of(world, now).fill, settings_of(world, now).keywords) == (False, ("iban",))
    assert former_names.renamed(known, "home/bank") == former_names.renamed(known, "Bank") == known.by_name[now]


def test_a_role_follows_before_anything_is_learned(world):
    world.configure(account='[accounts.home.folders]\nDone = { role = "archive" }')
    world.deliver("Chess", "Done"), world.deliver("Chess", "Done")
    sync(world)
    rename(world, Done="Finished")
    raw = world.deliver("Travel", "Finished")
    assert (sync(world).by_name["Finished"].role, world.labels(raw)) == (Role.ARCHIVE, {})


@pytest.mark.parametrize("ignored", ["Home", "Home/Diary"])
@pytest.mark.parametrize(
    ("names", "now"),
    [
        ({"Home": "Private"}, "Private/Diary"),
        ({"Home.Diary": "Home/Journal"}, "Home/Journal"),
        ({"Home": "Private", "Private.Diary": "Private/Journal", "Travel": "Trips"}, "Private/Journal"),
        ({"Home": "Trash/Home"}, "Trash/Home/Diary"),
    ],
)
def test_an_ignored_folder_is_never_read(world, monkeypatch, ignored, names, now):
    def fetch(mailbox, folder, keys, real=Maildir.fetch):
        assert folder != now
        return real(mailbox, folder, keys)

    monkeypatch.setattr(Maildir, "fetch", fetch)
    world.configure(account=f'[accounts.home.folders]\n"{ignored}" = {{ role = "ignore" }}')
    world.deliver("Family", "Home/Diary")
    travel = world.deliver("Travel", "Travel")
    sync(world)
    rename(world, **names)
    sync(world)
    assert sync(world).by_name[now].role is Role.IGNORE
    assert list(world.labels(travel)) == [names.get("Travel", "Travel")]


def test_a_folder_taken_out_of_an_ignored_one_is_read(world):
    world.configure(account='[accounts.home.folders]\nHome = { role = "ignore" }')
    world.create("Home/Diary")
    raw = world.deliver("Chess", "Home/Chess")
    sync(world)
    rename(world, **{"Home.Chess": "Chess"})
    sync(world), sync(world)
    assert list(world.labels(raw)) == ["Chess"]


def test_two_empty_folders_that_may_have_swapped_are_not_guessed_at(world):
    world.create("A"), world.create("B")
    sync(world)
    rename(world, A="C", B="D")
    assert former_names.renamed(sync(world), "A") is None


def test_a_new_folder_with_the_old_name_takes_the_keywords(world):
    world.configure(account='[accounts.home.folders]\nBank = { fill = false, keywords = ["iban"] }')
    world.deliver("Receipts", "Bank")
    sync(world)
    rename(world, Bank="Closed")
    sync(world)
    world.create("Bank")
    sync(world)
    assert [(found.fill, found.keywords) for found in (settings_of(world, name) for name in ("Bank", "Closed"))] == [
        (False, ("iban",)),
        (False, ()),
    ]


@pytest.mark.parametrize("messages", [0, 2])
@pytest.mark.parametrize("below", ["Trash", "Junk"])
def test_below_trash_is_deleted_and_back_is_itself_again(world, messages, below):
    world.create("Bank"), world.create(below)
    for _ in range(messages):
        world.deliver("Receipts", "Bank")
    before = sync(world).by_name["Bank"].id
    rename(world, Bank=f"{below}/Bank")
    known = sync(world)
    assert (former_names.renamed(known, "Bank"), former_names.deleted(known, "Bank").name) == (None, f"{below}/Bank")
    rename(world, **{f"{below}.Bank": "Bank"})
    known = sync(world)
    assert (known.by_name["Bank"].id, known.by_name["Bank"].is_topic) == (before, True)
    assert former_names.deleted(known, "Bank") is None


def test_deleting_and_renaming_many_folders_takes_linear_work(tmp_path_factory, world):
    def steps_of_two_passes(world, count):
        for number in range(count):
            world.deliver("Travel", f"Clients/c{number}")
        sync(world)
        for number in range(0, count, 2):
            shutil.rmtree(world.directory(f"Clients/c{number}"))
        rename(world, Clients="Customers")
        steps = []
        with world.account() as account:
            account.store._connection.set_progress_handler(lambda: steps.append(1), 100)
            for _ in range(2):
                mirror(account)
                learn_from_user(account)
        return len(steps)

    few = steps_of_two_passes(world, 30)
    assert steps_of_two_passes(type(world)(tmp_path_factory.mktemp("many")), 150) < 7 * few

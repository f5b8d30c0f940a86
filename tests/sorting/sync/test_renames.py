"""Settings and rules follow a folder whose mail shows that it was renamed. Of any other, itmd asks."""

import shutil

import pytest

from itmd.connectors.maildir.mailbox import Maildir
from itmd.folders import Role
from itmd.sorting.sync.mirror import mirror
from itmd.sorting.sync.user_actions import learn_from_user
from tests.support.outcomes import labels
from tests.support.world import DAY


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
    if not messages:
        sync(world)
        world.itmd("doubts", 1, now)
    known = sync(world)
    assert (known.taking_mail_of(before).name, world.doubts()) == (now, [])
    assert (settings_of(world, now).fill, settings_of(world, now).keywords) == (False, ("iban",))
    assert (known.once_called("home/bank"), known.once_called("Bank")) == (known.by_name[now], None)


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
    if world.doubts():
        world.itmd("doubts", 1, now)
    assert sync(world).by_name[now].role is Role.IGNORE
    assert labels(world, travel).keys() == {names.get("Travel", "Travel")}


@pytest.mark.parametrize(("answer", "role"), [("b", Role.IGNORE), ("c", Role.TOPIC)])
def test_what_came_as_it_went_is_read_only_if_the_user_says_that_it_was_deleted(world, answer, role):
    world.configure(account='[accounts.home.folders]\nDiary = { role = "ignore" }')
    world.create("Diary")
    sync(world)
    rename(world, Diary="Chess")
    sync(world)
    world.skew = 30 * DAY
    world.create("Later")
    world.answer_doubt(answer)
    assert [sync(world).by_name[name].role for name in ("Chess", "Later")] == [role, Role.TOPIC]


def test_a_setting_that_is_spelled_as_the_disk_has_it_does_no_harm(world):
    world.with_history(20).configure(account='[accounts.home.folders]\n"Home/Diary" = { role = "ignore" }')
    world.create("Home/Diary")
    world.run()
    world.configure(account='[accounts.home.folders]\n"Home.Diary".role = "ignore"\n"Lists.python".fill = false')
    post = world.deliver("Lists/python")
    world.run()
    assert (sync(world).by_name["Home/Diary"].role, world.where(post)) == (Role.IGNORE, "INBOX")
    assert "Did you mean Lists/python?" in world.itmd("doctor", status=1).output
    world.answer_doubt("a"), world.answer_doubt("a")
    assert (settings_of(world, "Lists/python").fill, world.doubts()) == (False, [])


def test_a_folder_taken_out_of_an_ignored_one_is_read(world):
    world.configure(account='[accounts.home.folders]\nHome = { role = "ignore" }')
    world.create("Home/Diary")
    raw = world.deliver("Chess", "Home/Chess")
    sync(world)
    rename(world, **{"Home.Chess": "Chess"})
    sync(world), sync(world)
    assert list(world.labels(raw)) == ["Chess"]


@pytest.mark.parametrize("named_by", ["a rule", "a pin"])
@pytest.mark.parametrize("mail_goes_to", ["Trash", "Trash/Bank", "Archive", "Work/Bank", None])
def test_the_mail_of_a_folder_that_has_gone_stays_until_the_user_says_where_it_goes(world, named_by, mail_goes_to):
    old, *_ = [world.deliver("Travel", "Work/Bank") for _ in range(3)]
    kept = world.deliver("Receipts", "Bank", From="a@bank.example")
    world.run()
    if named_by == "a rule":
        world.configure(account='[[accounts.home.rules]]\nsender = "bank.example"\nfolder = "Bank"')
    else:
        world.itmd("label", "--cover", "sender", world.id_of(kept), "Bank")
    if mail_goes_to:
        world.move(kept, mail_goes_to)
    world.run()
    shutil.rmtree(world.directory("Bank"))
    new = world.deliver("Travel", From="a@bank.example")
    world.run()
    assert (world.where(new), world.doubts()) == ("INBOX", [f"Bank has gone, and {named_by} names it."])
    world.answer_doubt("a")
    assert (world.where(new), world.where(old), world.doubts()) == ("Work/Bank", "Work/Bank", [])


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
    assert sync(world).once_called("Bank") is None
    rename(world, **{f"{below}.Bank": "Bank"})
    known = sync(world)
    assert (known.by_name["Bank"].id, known.by_name["Bank"].is_topic) == (before, True)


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

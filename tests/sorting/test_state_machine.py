"""User, client and daemon act in any order, against a simple model of the promises."""

import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.support.crashes import killed_at
from tests.support.world import World

TOPICS = ["Travel", "Receipts"]
# Pins make itmd's choice certain, so that the model can be exact. There is too little mail for the gate to open.
PINS = "".join(f'[[accounts.home.rules]]\nsender = "{t.lower()}.example"\nfolder = "{t}"\n' for t in TOPICS)
any_message = st.integers(0, 100)


@dataclass
class Mail:
    raw: bytes
    topic: str
    folder: str = "INBOX"
    flags: str = ""
    is_new: bool = True  # itmd may still file it
    is_known: bool = False  # itmd has seen it
    is_touched: bool = False  # the user has moved it since the last pass
    label: str | None = None  # the topic that the user last chose, if itmd saw that


class Mailbox(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world = World(Path(tempfile.mkdtemp()))
        self.mail = []

    def teardown(self):
        shutil.rmtree(self.world.home)

    @initialize()
    def first_sync(self):
        self.world.configure('model = "naive-bayes"', PINS)
        for folder in [*TOPICS, "Trash", "Archive"]:
            self.world.create(folder)
        self.mail = [Mail(self.world.deliver("Travel"), "Travel", is_new=False, is_known=True)]
        self.world.run()

    def pick(self, number):
        return self.mail[number % len(self.mail)]

    @rule(topic=st.sampled_from(TOPICS), flags=st.sampled_from(["", "", "S", "F"]))
    def deliver(self, topic, flags):
        self.mail.append(Mail(self.world.deliver(topic, flags=flags), topic, flags=flags))

    @rule(number=any_message, flags=st.sampled_from(["", "S", "F", "FS"]))
    def set_flags(self, number, flags):
        mail = self.pick(number)
        mail.flags = flags
        self.world.set_flags(mail.raw, flags)

    @rule(number=any_message, folder=st.sampled_from([*TOPICS, "INBOX", "Trash", "Archive"]))
    def user_moves(self, number, folder):
        mail = self.pick(number)
        if folder != mail.folder and not mail.is_touched:
            self.world.move(mail.raw, folder, mail.flags)
            mail.folder, mail.is_new, mail.is_touched = folder, False, True
            mail.label = folder if folder in TOPICS else None if folder == "INBOX" else mail.label

    @rule(number=any_message)
    def client_downloads_it_again(self, number):
        mail = self.pick(number)
        self.world.move(mail.raw, mail.folder, mail.flags)

    @rule(point=st.none() | st.integers(0, 15))
    def daemon_passes(self, point):
        if point is not None:
            killed_at(point, self.world.run)
        self.world.run()
        self.expect_catching_up()
        for mail in self.mail:
            if mail.is_new:
                mail.folder, mail.is_new = mail.topic, False

    def expect_catching_up(self):
        for mail in self.mail:
            mail.is_new &= "F" not in mail.flags
            mail.is_known, mail.is_touched = True, False

    @rule()
    def dry_run(self):
        self.world.run(dry_run=True)
        self.expect_catching_up()

    @rule(number=any_message, folder=st.sampled_from([*TOPICS, "INBOX"]), undo=st.booleans())
    def user_answers(self, number, folder, undo):
        mail = self.pick(number)
        if not mail.is_known or mail.folder == "Trash":
            return
        self.world.itmd("label", self.world.id_of(mail.raw), folder)
        self.expect_catching_up()
        mail.is_new = False
        if undo:
            self.world.itmd("undo", self.world.id_of(mail.raw))
        else:
            mail.folder, mail.label = folder, folder

    @precondition(lambda self: any(mail.is_new and "F" not in mail.flags for mail in self.mail))
    @rule()
    def a_run_is_undone(self):
        self.world.run()
        self.world.itmd("undo")
        self.expect_catching_up()
        for mail in self.mail:
            mail.is_new = False

    @invariant()
    def each_message_is_where_it_should_be_once_and_as_it_was(self):
        found = Counter(
            (path.read_bytes(), self.world.folder_of(path), path.name.partition(":2,")[2])
            for path in self.world.files()
        )
        assert found == Counter((mail.raw, mail.folder, mail.flags) for mail in self.mail)

    @invariant()
    def the_users_last_word_is_the_label(self):
        for mail in self.mail:
            if mail.label and not mail.is_touched:
                assert list(self.world.labels(mail.raw)) == [mail.label]


TestMailbox = Mailbox.TestCase
TestMailbox.settings = settings(
    derandomize=True, max_examples=20, stateful_step_count=25, deadline=None, suppress_health_check=list(HealthCheck)
)

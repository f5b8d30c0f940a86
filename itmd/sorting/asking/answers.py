"""The user's answers. Each teaches at once, and requests its move from whoever holds the account's lock next."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from itmd.errors import InputError
from itmd.folders import Role
from itmd.model.data import Basis
from itmd.sorting.account import Account
from itmd.sorting.filing.candidates import candidates_in
from itmd.sorting.filing.decide import held_back
from itmd.sorting.filing.judge import policy_of
from itmd.sorting.models import scope_of
from itmd.sorting.moves.request import expected_folders, request_move, withdraw
from itmd.store import answers, evidence, folders, journal, messages, states
from itmd.store.evidence import Scope
from itmd.store.folders import OWN_TREE, Folder
from itmd.store.journal import RunKind
from itmd.store.messages import Summary
from itmd.store.states import FilingState, State

Cover = Literal["sender", "list"]
COVERS: tuple[Cover, ...] = ("sender", "list")


@dataclass(frozen=True)
class Answered:
    message: Summary
    folder: Folder  # the tree's inbox if it stays
    covered: int = 0  # other messages that the answer went for


class _Pin(NamedTuple):
    example: int  # the message whose answer made it
    key: str


class Answering:
    """Answers that are given together, and that one `undo` takes back."""

    def __init__(self, account: Account) -> None:
        self.account = account
        self._scopes: dict[str, Scope] = {}

    @cached_property
    def run(self) -> int:
        return journal.start_run(self.account.store, RunKind.ANSWER, self.account.now())

    def answer(self, message: int, folder: str, create: bool = False, cover: Cover | None = None) -> Answered:
        """`folder` is as the user typed it, INBOX for "stays". A wrong answer raises `InputError` and changes nothing.

        With `cover` it also goes for the rest of the inbox's mail from that sender or list, and for all to come.
        """
        account, store = self.account, self.account.store
        summary, run = messages.summary(store, message), self.run
        with store.write():
            state = states.load(store, [message]).get(message)
            if state is None:
                raise InputError(f"Message {message} is unreadable or belongs to a digest, so it is never sorted.")
            tree = state.tree if state.tree in account.folders.inboxes else OWN_TREE  # its feed may have been removed
            target = find_or_name_folder(account, folder, tree) if create else account.folders.find(folder, tree)
            self._teach(run, message, state, target, "you answered")
            covered = self._cover(run, summary, tree, target, cover) if cover else 0
        return Answered(summary, target, covered)

    def _teach(
        self,
        run: int,
        message: int,
        state: State,
        target: Folder,
        reason: str,
        basis: Basis = Basis.ANSWERED,
        pin: _Pin | None = None,
    ) -> None:
        account, store, now = self.account, self.account.store, self.account.now()
        withdraw(account, message)
        source = self._source(message, state, target)
        if state.tree not in self._scopes:
            self._scopes[state.tree] = scope_of(account, state.tree)
        was_left = evidence.is_left(store, self._scopes[state.tree], message)
        answers.record(store, run, message, target.id, was_left, state, pin.example if pin else None, now)
        taught = State(FilingState.HELD, state.tree, state.read_at, labels={target.id: basis})
        states.save(store, message, state, taught, now)
        request_move(account, run, message, source.id, target.id, reason, rule=pin.key if pin else None)

    def _source(self, message: int, state: State, target: Folder) -> Folder:
        """The copy to move: one in a topic before one in the inbox, since Gmail can hold both."""
        every, order = self.account.folders.by_id, [Role.TOPIC, Role.INBOX, Role.ARCHIVE]
        places = [every[folder] for folder in expected_folders(self.account, message) if every[folder].role in order]
        if not places:
            raise InputError(f"Message {message} has been deleted or put away since, so itmd leaves it alone.")
        return min(
            places, key=lambda place: (order.index(place.role), place.id != target.id, place.id != state.filed_in)
        )

    def _cover(self, run: int, example: Summary, tree: str, target: Folder, cover: Cover) -> int:
        account, store = self.account, self.account.store
        sender, list_id = (example.sender, None) if cover == "sender" else (None, example.list_id)
        if not (sender or list_id):
            raise InputError(f"Message {example.id} names no {cover}, so the answer can't cover one.")
        pin = answers.add_pin(store, run, example.id, target.id, sender=sender, list_id=list_id)
        inbox = account.folders.inboxes[tree]
        mail = candidates_in(account, inbox, [FilingState.NEW, FilingState.PENDING, FilingState.BACKLOG])
        alike = [each for each in mail if each.message.sender == sender or each.message.list_id == list_id]
        held = held_back(alike, policy_of(account, inbox, alike))
        covered = states.load(store, [each.message.id for each in alike if each.message.id not in held])
        reason = f"you answered for all mail from {sender or list_id}"
        for message, state in covered.items():
            self._teach(run, message, state, target, reason, Basis.COVERED, _Pin(example.id, answers.pin_key(pin)))
        return len(covered)


def find_or_name_folder(account: Account, typed: str, tree: str) -> Folder:
    """The folder of exactly that name. A missing one is noted, and made along with the first move into it."""
    known = account.folders
    if exact := known.exactly(typed, tree):
        return exact
    name = known.new_name(typed, tree)
    known.check_new_topic(name, account.settings_of(name).role)
    folders.add(account.store, name, Role.TOPIC, known.tree_of(name), account.now(), named=True)
    return account.folders.by_name[name]


def skip(account: Account, message: int) -> None:
    """Don't ask about it again for a month."""
    messages.summary(account.store, message)
    answers.set_skipped(account.store, message, account.now())


def unskip(account: Account, message: int) -> None:
    messages.summary(account.store, message)
    answers.set_skipped(account.store, message, None)

"""Whole groups of mail that someone with no folders can accept with one key: a kind, or a busy list.

An accepted group is a pin. It files new mail at once, and reaches the backlog through `sort`.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from itmd.errors import InputError
from itmd.folders import Role, role_of
from itmd.kinds import Kind
from itmd.message.domains import own_labels
from itmd.sorting.account import Account
from itmd.sorting.asking.answers import Answering
from itmd.sorting.filing.candidates import candidates_in
from itmd.sorting.filing.decide import Cause, Prediction, decide
from itmd.sorting.filing.judge import policy_of
from itmd.store import answers, states
from itmd.store.folders import OWN_TREE, Folder
from itmd.store.messages import Summary
from itmd.store.states import FilingState
from itmd.text import counted

SAMPLES = 3
FEWEST_OF_A_KIND = 5
FEWEST_OF_A_LIST = 10
MOST_LISTS = 12
MAIL_IN_OWN_FOLDERS = 20  # with so much, whoever filed it, the user is no newcomer
FOLDER_OF_KIND = {
    Kind.RECEIPT: "Receipts",
    Kind.SHIPPING: "Shipping",
    Kind.BOOKING: "Bookings",
    Kind.NOTIFICATION: "Notifications",
    Kind.NEWSLETTER: "Newsletters",
}
LISTS = "Lists"
_DECLINED = "declined groups"
_NAME = re.compile(r"(?![0-9a-f-]{8,}$)[^\W\d_][\w-]{1,29}")  # a word, and no machine's id
_COMMON_LIST = re.compile("announce|chat|dev(el)?|discuss|general|help|lists?|members|news|talk|users?", re.IGNORECASE)


@dataclass(frozen=True)
class Group:
    kind: Kind | None
    list_id: str | None
    name: str | None  # proposed for its folder, if there is a good one
    count: int  # of the inbox's messages that it would take
    samples: Sequence[Summary]

    @property
    def key(self) -> str:
        return f"list:{self.list_id}" if self.list_id else f"kind:{self.kind}"

    @property
    def title(self) -> str:
        return FOLDER_OF_KIND[self.kind] if self.kind else f"The list {self.list_id}"


@dataclass(frozen=True)
class AcceptedGroup:
    run: int  # `undo_run` takes the pin back
    group: Group
    folder: Folder

    def __str__(self) -> str:
        backlog = counted(self.group.count, "message")
        return f"New mail of this group goes to {self.folder.name}. Sorting moves the {backlog} in the inbox there."


def groups_on_offer(account: Account) -> list[Group]:
    """The groups to offer, the biggest first. There are none for someone who has folders of their own."""
    inbox = account.folders.inboxes.get(OWN_TREE)
    if inbox is None or _has_own_folders(account):
        return []
    mail = candidates_in(account, inbox, [FilingState.NEW, FilingState.BACKLOG])[::-1]
    members: dict[Kind | str, list[Summary]] = defaultdict(list)
    for decision in decide(mail, [Prediction()] * len(mail), policy_of(account, inbox, mail)):
        message = decision.message
        if decision.cause is not Cause.MODEL:  # it is held back, or a rule or group has it already
            continue
        if message.kind in FOLDER_OF_KIND:
            members[message.kind].append(message)
        elif message.kind is Kind.LIST and message.list_id:
            members[f"<{message.list_id}>"].append(message)
    groups = sorted((_group_of(found) for found in members.values()), key=lambda group: -group.count)
    declined = account.store.fact(_DECLINED) or []
    groups = [group for group in groups if group.key not in declined]
    lists = [group for group in groups if group.list_id and group.count >= FEWEST_OF_A_LIST][:MOST_LISTS]
    return [group for group in groups if group in lists or (group.kind and group.count >= FEWEST_OF_A_KIND)]


def accept_group(account: Account, key: str, typed: str | None = None) -> AcceptedGroup:
    """Pin a group that is on offer to the folder that was typed, or else to the one proposed for it."""
    group = next((group for group in groups_on_offer(account) if group.key == key), None)
    if group is None:
        raise InputError("That group is accepted already, or no longer on offer. `itmd pins` lists those accepted.")
    if not (name := (typed or "").strip() or group.name):
        raise InputError("itmd has no good name for this group's folder. Type one.")
    answering = Answering(account)
    answering.check_new_name(name, OWN_TREE)
    with account.store.write():
        folder, run = answering.name_folder(name, OWN_TREE), answering.run
        example = group.samples[0].id
        answers.add_pin(account.store, run, example, folder.id, list_id=group.list_id, kind=group.kind, is_group=True)
    return AcceptedGroup(run, group, folder)


def decline_group(account: Account, key: str, declined: bool = True) -> None:
    """Stop offering a group, or with `declined=False` offer it again."""
    with account.store.write():
        others = [other for other in account.store.fact(_DECLINED) or [] if other != key]
        account.store.set_fact(_DECLINED, [*others, key] if declined else others)


def name_for_list(list_id: str, subjects: Sequence[str] = ()) -> str | None:
    """What people call a list: the tag that most of its subjects have, or else the start of its id."""
    tags = Counter(tag for subject in subjects for tag in re.findall(r"\[([^\[\]]*)\]", subject)[:1])
    name, domain = list_id.partition(".")[0], own_labels(list_id)[1:]
    if _COMMON_LIST.fullmatch(name) and (owners := [part for part in domain if not _COMMON_LIST.fullmatch(part)]):
        name = f"{owners[0]}-{name}"
    usual = [tag for tag, count in tags.most_common(1) if 2 * count > len(subjects) and tag.lower() in list_id]
    names = (each for each in [*usual, name] if _NAME.fullmatch(each) and not _COMMON_LIST.fullmatch(each))
    return next((each for each in names if role_of(f"{LISTS}/{each}", {}) is Role.TOPIC), None)


def _has_own_folders(account: Account) -> bool:
    """Whether folders that the user made hold much mail. Those named in an answer don't count."""
    topics = [topic.id for topic in account.folders.topics(OWN_TREE) if not topic.named]
    taught = states.label_counts(account.store)
    return sum(taught.get(topic, 0) for topic in topics) >= MAIL_IN_OWN_FOLDERS


def _group_of(mail: Sequence[Summary]) -> Group:
    by_sender = {message.sender: message for message in reversed(mail)}  # the newest of each
    busiest = Counter(message.sender for message in mail).most_common(SAMPLES)
    varied = {message.id: message for message in [*(by_sender[sender] for sender, _ in busiest), *mail[:SAMPLES]]}
    samples, first = list(varied.values())[:SAMPLES], mail[0]
    if first.kind in FOLDER_OF_KIND:
        return Group(first.kind, None, FOLDER_OF_KIND[first.kind], len(mail), samples)
    name = name_for_list(first.list_id, [message.subject for message in mail])
    return Group(None, first.list_id, name and f"{LISTS}/{name}", len(mail), samples)

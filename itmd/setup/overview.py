"""What a newcomer is told once itmd has read their mailbox."""

from __future__ import annotations

from itmd.folders import Role
from itmd.sorting.account import Account
from itmd.sorting.status import status_of
from itmd.store import folders, locations
from itmd.text import counted

MAX_NAMES = 12
A_PILE = 50  # messages
A_GOOD_SHARE = 0.5  # of new mail filed

_MEANINGS = {
    Role.INBOX: "Sorted from",
    Role.TOPIC: "Learned and filled",
    Role.ARCHIVE: "Archive, never filled",
    Role.SENT: "Sent mail",
    Role.TRASH: "Trash",
    Role.JUNK: "Junk",
    Role.OTHER: "Never filled",
    Role.IGNORE: "Never read",
}


def roles(account: Account) -> dict[str, str]:
    """The folders of each role, the fullest first, by what that role means."""
    counts = locations.counts(account.store)
    fullest = sorted(folders.present(account.store).values(), key=lambda folder: -counts.get(folder.id, 0))
    listed = {}
    for role, meaning in _MEANINGS.items():
        names = [f.name + (f" ({counts[f.id]:,})" if f.id in counts else "") for f in fullest if f.role is role]
        if names:
            more = f" and {len(names) - MAX_NAMES:,} more" if len(names) > MAX_NAMES else ""
            listed[meaning] = ", ".join(names[:MAX_NAMES]) + more
    return listed


def has_backlog(account: Account) -> bool:
    return any(tree.in_inbox for tree in status_of(account).trees)


def prospects(account: Account) -> tuple[str, dict[str, str]]:
    """What to expect, and the commands to go on with, each with its purpose."""
    own = status_of(account).trees[0]
    is_piler = own.labels < A_PILE <= own.in_inbox
    is_ready = bool(own.outlook and not own.outlook.paused and own.outlook.share)
    steps = {}
    if own.in_inbox and (is_piler or not is_ready):
        steps["ask --count 30"] = "answer questions, naming folders as you go"
    elif own.in_inbox and own.outlook and own.outlook.share < A_GOOD_SHARE:
        steps["ask --count 10"] = "say whether mail that you left in the inbox has a folder, so that it files more"
    if own.in_inbox >= A_PILE:
        steps["sort"] = "preview how it would sort what is in the inbox now"
    if is_ready and not is_piler:
        steps["evaluate"] = "see how it would have done, folder by folder"
    if is_piler:
        pile = counted(own.in_inbox, "message")
        return f"The inbox holds {pile}, and little is filed yet. About a hundred answers teach it to sort them.", steps
    if own.topics and own.outlook:
        return str(own.outlook), steps
    return "There is no filed mail to learn from yet. itmd learns as you file or answer.", steps

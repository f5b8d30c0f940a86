"""Each doubt in words, with its answers, and what itmd holds back until it has one. Reads the store alone.

A doubt is a question about the mailbox rather than about a message. `sync` and `moves.unsent` raise them, and
`asking.settling` follows the answers. Terminal, page and digest all show what `open_doubts` gives.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from string import ascii_lowercase
from typing import NamedTuple

from itmd.folders import Role
from itmd.sorting.account import Account
from itmd.sorting.folder_tree import spelling
from itmd.store import doubts, folders, locations, returns
from itmd.store.doubts import About, Answer, Doubt, Settlement
from itmd.store.folders import Folder
from itmd.text import DAY, counted

CANDIDATES = 3  # folders that are offered as the new name of one that has gone


class Offer(NamedTuple):
    """One of a doubt's answers."""

    answer: Answer
    text: str
    folder: int | None = None  # that it names


@dataclass(frozen=True)
class WordedDoubt:
    id: int
    seen: str
    meanwhile: str
    question: str
    offers: list[Offer]

    @property
    def lettered(self) -> dict[str, Offer]:
        return dict(zip(ascii_lowercase, self.offers, strict=False))

    @property
    def settlements(self) -> list[Settlement]:
        return [(offer.answer, offer.folder) for offer in self.offers]

    def __str__(self) -> str:
        return f"{self.seen} {self.meanwhile}"


class Hold(NamedTuple):
    """Why no guess files mail into a folder just now."""

    reason: str
    spared: Collection[str] = ()  # lists and senders whose mail the doubt is not about


def open_doubts(account: Account) -> list[WordedDoubt]:
    """Those that wait for an answer, oldest first."""
    return [worded(account, doubt) for doubt in doubts.load(account.store) if is_open(account, doubt)]


def is_open(account: Account, doubt: Doubt) -> bool:
    """Whether it has no answer, and the mailbox has not settled it either."""
    if doubt.answer:
        return False
    if doubt.about is About.MOVED:
        source, target = (account.folders.by_id[folder or 0] for folder in (doubt.folder, doubt.other))
        return source.is_topic and target.is_topic and not source.successor
    return doubt.about is not About.RETURNED or bool(returns.of_doubt(account.store, doubt))


def worded(account: Account, doubt: Doubt) -> WordedDoubt:
    return {About.GONE: _gone, About.MOVED: _moved, About.UNSENT: _unsent, About.RETURNED: _returned}[doubt.about](
        account, doubt
    )


def _gone(account: Account, doubt: Doubt) -> WordedDoubt:
    unread = _unread(account) if account.ignores(doubt.name) else []
    offers = [Offer(Answer.RENAMED, f"It is {folder.name} now", folder.id) for folder in _candidates(account, doubt)]
    seen = f"{doubt.name} has gone" if doubt.folder else f"There is no folder {doubt.name}"
    if unread:
        offers.append(Offer(Answer.IGNORE, f"Go on ignoring {_some(unread)}"))
        meanwhile = f"Until you say what became of it, itmd does not read {_some(unread)}."
    elif account.is_configured(doubt.name) and not account.has_rule_for(doubt.name):
        meanwhile = "Its settings apply to no folder until you say what became of it."
    else:
        meanwhile = "Its mail stays in the inbox until you say what became of it."
    named_by = (
        "a rule" if account.has_rule_for(doubt.name) else "a setting" if account.is_configured(doubt.name) else "a pin"
    )
    offers.append(Offer(Answer.DELETED, "I deleted it"))
    return WordedDoubt(doubt.id, f"{seen}, and {named_by} names it.", meanwhile, "What became of it?", offers)


def _moved(account: Account, doubt: Doubt) -> WordedDoubt:
    source, target = (account.folders.by_id[folder or 0].name for folder in (doubt.folder, doubt.other))
    return WordedDoubt(
        doubt.id,
        f"Most of the mail of {source} is now in {target}.",
        "itmd leaves new mail like it in the inbox until you say where that goes.",
        "Where does such mail go from now on?",
        [
            Offer(Answer.OLD, f"Still to {source}. I only put old mail away"),
            Offer(Answer.ALL, f"To {target}, like all that went to {source}"),
            Offer(Answer.SPLIT, f"To {target}, but {source} keeps its other mail"),
        ],
    )


def _unsent(account: Account, doubt: Doubt) -> WordedDoubt:
    copies = locations.of(account.store, doubts.mail_of(account.store, doubt)).values()
    left = sum(any(copy.is_there and copy.folder == doubt.folder for copy in each) for each in copies)
    at_risk = f" Only this machine has {counted(left, 'message')} that it holds." if left else ""
    return WordedDoubt(
        doubt.id,
        f"Your sync tool has not sent the mail that was filed in {doubt.name} to the server.{at_risk}",
        "itmd brings back to the inbox what it had filed there, and files nothing more there until you say why.",
        "Why is that?",
        [
            Offer(Answer.DELETED, f"I deleted or renamed {doubt.name} on the server. Bring all unsent mail back"),
            Offer(Answer.MENDED, "The sync was broken, and works again"),
            Offer(Answer.LOCAL, f"{doubt.name} is only meant for this machine"),
        ],
    )


def _returned(account: Account, doubt: Doubt) -> WordedDoubt:
    count = counted(len(doubts.mail_of(account.store, doubt)), "filed message")
    return WordedDoubt(
        doubt.id,
        f"{count} came back to the inbox at once.",
        "They stay there, and itmd learns nothing from that until you say why.",
        "Why did they come back?",
        [
            Offer(Answer.REFILE, "The mailbox was restored. File them again"),
            Offer(Answer.LEAVE, "The mailbox was restored. Leave them in the inbox"),
            Offer(Answer.MISFILED, "I put them back. Such mail belongs in the inbox"),
        ],
    )


def _candidates(account: Account, doubt: Doubt) -> list[Folder]:
    """The folders that a missed one may have become: the one with its mail, its namesakes, and the new ones."""
    known, old = account.folders, account.folders.by_id.get(doubt.folder or 0)
    came = known.made_after(max(old.created, (old.gone or 0) - DAY)) if old else []
    found = [known.by_id.get(doubt.other or 0), *known.namesakes(doubt.name), *came]
    if account.ignores(doubt.name):
        unread = _unread(account)
        return list(dict.fromkeys(folder for folder in (*found, *unread) if folder and folder in unread))[:CANDIDATES]
    return list(dict.fromkeys(folder for folder in found if folder and folder.is_topic))[:CANDIDATES]


def _unread(account: Account) -> list[Folder]:
    present = account.folders.by_name
    return [present[name] for name in folders.unread(account.store) if name in present]


def _some(found: list[Folder]) -> str:
    names = ", ".join(folder.name for folder in found[:CANDIDATES])
    return f"{names} and {len(found) - CANDIDATES:,} more" if len(found) > CANDIDATES else names


def holds(account: Account) -> dict[int, Hold]:
    """The folders into which an open doubt lets no guess file."""
    store, every, held = account.store, account.folders.by_id, dict[int, Hold]()
    for doubt in doubts.load(store):
        if doubt.about is About.UNSENT and doubt.folder and not doubt.answer:
            held[doubt.folder] = Hold(f"mail in {doubt.name} does not reach the server")
        elif doubt.about is About.MOVED and is_open(account, doubt):
            source, target = every[doubt.folder or 0], every[doubt.other or 0]
            reason = f"itmd has yet to hear whether such mail goes to {source.name} or to {target.name}"
            for folder in (source.id, target.id):
                spared = doubts.origins_in(store, folder) - doubts.origins_of(store, doubt)
                held[folder] = Hold(reason, spared.intersection(held[folder].spared) if folder in held else spared)
        elif doubt.about is About.GONE and not doubt.answer:
            settings = account.settings_of(doubt.name)
            if not settings.fill or settings.role not in (None, Role.TOPIC):
                reason = f"itmd has yet to hear whether its folder is the one that the config calls {doubt.name}"
                held |= {folder.id: Hold(reason) for folder in _candidates(account, doubt)}
    return held


def deleted_names(account: Account) -> set[str]:
    """The spellings of the missed folders that the user has said were deleted."""
    return {spelling(doubt.name) for doubt in doubts.load(account.store, About.GONE) if doubt.answer is Answer.DELETED}


def succession_notes(account: Account) -> dict[int, str]:
    """A sentence for each folder that has a successor."""
    every = account.folders.by_id
    return {
        folder.id: f"{every[folder.successor].name} has taken over from {folder.name}. "
        f"File a new message in {folder.name} to take that back."
        for folder in every.values()
        if folder.successor and folder.is_topic
    }

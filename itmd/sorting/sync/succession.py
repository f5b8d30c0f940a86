"""Finds the folders that no longer take new mail, and those that take it instead.

A folder gets a successor in three ways: its latest mail is all corrected to a newer folder; it is renamed, and another
takes its name; or it was filled with the old mail of another, which goes on. All is derived afresh from the labels, so
undoing the corrections, or filing new mail in the retired folder, takes a succession back.
"""

from __future__ import annotations

import logging
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, partial
from time import gmtime
from typing import NamedTuple

from itmd.folders import Role, fold
from itmd.model.data import Basis
from itmd.sorting.account import Account
from itmd.sorting.retired import Doubt, save_doubts
from itmd.sorting.sync.renames import RENAME_WINDOW
from itmd.store import states, succession
from itmd.store.folders import Folder
from itmd.store.succession import Placed, Transfer

log = logging.getLogger(__name__)

ESTABLISHED = 10  # messages; a folder with fewer is soon outweighed anyway
USUAL = 100  # its latest messages show a folder's usual senders
CORRECTIONS = 4  # for a takeover, and as many again for each message that has gone to the old folder since the first
CORRECTIONS_TO_ASK = 3  # they are enough for a takeover by the folder that is named for the next year
LONGEST_TAKEOVER = 40  # messages
NEARLY_ALL = 0.9
RANGE = 0.7  # of the senders that so many messages, drawn at random, would reach
SCATTERED = 0.3  # if they would stand for less of the folder's mail than this, it has no usual senders
BULK = 5  # messages moved from one folder to another at once
FEW_ORIGINS = 2  # lists and senders. A folder for so few is likelier a split than a takeover
AT_ONCE = 3600  # seconds

_OLD = re.compile(
    "old|older|former|past|previous|retired|closed|done|inactive|backup|bak|archived?|archives|alte?s?|archiv|erledigt|"
    "ancien(ne)?s?|vieux|antigu?[oa]s?|viej[oa]s?|archivo|vecchi[oae]?|archivio|arquivo|oude?|archief|star[ey]|"
    "archiwum|стар(ое|ые)|архив|旧|舊|過去|过去|アーカイブ|归档"
)
_WORD = re.compile(r"\d+|[^\W\d_]+")
_YEAR = re.compile(r"(?<!\d)20\d\d(?!\d)")
_CHECKED = "succession checked"
_RENAMED = "folders renamed"


class Succession(NamedTuple):
    folder: int
    heir: int


Finding = Succession | Doubt


def follow_successions(account: Account) -> None:
    """Bring each folder's successor, and the doubts, up to date. Idle unless a label or a folder has changed."""
    store, every = account.store, account.folders.by_id
    topics = {folder.id: folder for folder in every.values() if folder.role is Role.TOPIC}
    shape = [(folder.id, folder.name, folder.gone) for folder in topics.values()]
    fingerprint = zlib.crc32(repr((shape, states.label_revision(store, every))).encode())
    if store.fact(_CHECKED) == fingerprint:
        return
    with store.write():  # so that no answer or undo changes the labels halfway
        finder = _Finder(account, topics)
        findings = finder.findings()
        successors = _last_successors([found for found in findings if isinstance(found, Succession)])
        doubts = [found for found in findings if isinstance(found, Doubt) and found.folder not in successors]
        succession.set_successors(store, successors)
        save_doubts(account, doubts)
        store.set_fact(_RENAMED, finder.renamed_at)
        store.set_fact(_CHECKED, fingerprint)
    for folder, heir in successors.items():
        if every[folder].successor != heir:
            log.info("%s: %s has taken over from %s", account.name, every[heir].name, every[folder].name)


class _Finder:
    def __init__(self, account: Account, topics: Mapping[int, Folder]) -> None:
        self._account, self._topics = account, topics
        self._mail = cache(partial(succession.labelled_in, account.store))
        self._oldest = cache(partial(succession.oldest_in, account.store))
        self._sizes = states.label_counts(account.store)
        self._relocated = self._between_topics(succession.relocations(account.store))
        self._misjudged = self._between_topics(succession.wrong_guesses(account.store))
        noticed = account.store.fact(_RENAMED) or {}
        renamed = [_rename_key(folder) for folder in topics.values() if folder.former_names]
        self.renamed_at: dict[str, float] = {key: noticed.get(key, account.now()) for key in renamed}

    def findings(self) -> list[Finding]:
        """Every succession and doubt. If there are several on one folder, the first counts."""
        found: list[Finding] = []
        bulk = [transfer for transfer in self._relocated if len(transfer.messages) >= BULK]
        for folder in self._topics.values():
            if folder.is_topic and folder.former_names:
                found += self._renamed(folder)
            if into := [transfer for transfer in bulk if transfer.target == folder.id]:
                found += self._filled_with_old_mail(folder, into)
        retired = [each for each in found if isinstance(each, Succession)]
        corrected: dict[int, dict[int, set[int]]] = defaultdict(lambda: defaultdict(set))
        for source, target, messages in (*self._relocated, *self._misjudged):
            corrected[source][target] |= messages
        for source, by_target in corrected.items():
            holders = [source, *(each.folder for each in retired if each.heir == source)]
            gone = {message for messages in by_target.values() for message in messages}
            for target, messages in by_target.items():
                if len(messages) > 1 and target not in holders:
                    found += self._takeover(Transfer(source, target, messages), holders, gone)
        return found

    def _between_topics(self, transfers: Sequence[Transfer]) -> list[Transfer]:
        """The transfers within one tree. A source may have been deleted since, and still have a successor."""
        pairs = ((each, self._topics.get(each.source), self._topics.get(each.target)) for each in transfers)
        return [each for each, old, new in pairs if old and new and new.is_topic and old.tree == new.tree]

    def _takeover(self, transfer: Transfer, holders: Sequence[int], corrected: Collection[int]) -> Iterator[Finding]:
        """Find out whether the user's corrections show that the target has taken over from the source.

        `holders` are the folders with the source's mail. `corrected` is all that was taken for its mail, and is not.
        """
        store, (old, new, messages) = self._account.store, transfer
        if succession.is_outlasted(store, transfer) or _is_named_old(self._topics[new].name, self._topics[old].name):
            return
        if sum(self._sizes.get(folder, 0) for folder in holders) < ESTABLISHED:
            return
        history, first = sorted(each for folder in holders for each in self._mail(folder)), self._oldest(new)
        # A folder that has been in use beside the old one for long is no newer one.
        needed = CORRECTIONS * (1 + sum(each > first for each in history))
        if needed > LONGEST_TAKEOVER:
            return
        usual = Counter(each.origin for each in history[-USUAL:])
        later = [
            each for each in succession.labelled_after(store, history[-1].time, usual, corrected) if each > history[-1]
        ]
        run = [each for each in later if each.folder == new][:LONGEST_TAKEOVER]
        if not any(each.message in messages for each in run):
            return
        others = [*(each for each in later if each.folder != new), *succession.unconfirmed_in(store, old)]
        # What came with the first correction, in one second and one pass, is no older, whichever has the lower id.
        beside = sum(each < run[0] and each[:2] == run[0][:2] for each in (*history, *others))
        name, original = self._topics[new].name, self._topics[old].name
        is_named_part = name.startswith(f"{original}/") and not _YEAR.search(name.removeprefix(original))
        is_next_year = _is_named_next_year(name, original)
        least = CORRECTIONS_TO_ASK if needed == CORRECTIONS and is_next_year else needed
        for count in range(least, len(run) + 1):
            moved_at = max(each.since for each in run[:count])
            strays = sum(each > run[0] and (each < run[count - 1] or each.since <= moved_at) for each in others)
            sample = [each.origin for each in run if each.since <= moved_at]
            looks_like_part = is_named_part or (len(set(sample)) <= FEW_ORIGINS and not is_next_year)
            if count >= NEARLY_ALL * (count + strays + beside) and has_usual_range(sample, usual, looks_like_part):
                yield Succession(old, new)
                return
        if needed == CORRECTIONS and len(run) >= CORRECTIONS_TO_ASK and self._topics[old].is_topic:
            origins = {each.origin for each in run}
            yield Doubt(old, new, run[0].time, False, sorted(origins) if usual.keys() - origins else ())

    def _renamed(self, folder: Folder) -> Iterator[Finding]:
        """Find out whether a rename has retired the folder: another has its old name, or its new one says "old"."""
        present, since = self._account.folders.by_name, self.renamed_at[_rename_key(folder)]
        heirs = (present.get(name) for name in reversed(folder.former_names))
        heir = next((each for each in heirs if each and each.is_topic and each.tree == folder.tree), None)
        is_old = _is_named_old(folder.name, folder.former_names[0])
        if not (heir or is_old) or not (mail := self._mail(folder.id)):
            return
        newest = max((each.time for each in mail if each.since <= since), default=0)
        if any(_is_filed_anew(each, since, newest) for each in mail):
            return
        if heir and (is_old or heir.created < since + RENAME_WINDOW):
            yield Succession(folder.id, heir.id)
        else:
            yield Doubt(folder.id, heir.id if heir else None, newest, True)

    def _filled_with_old_mail(self, folder: Folder, transfers: Sequence[Transfer]) -> Iterator[Finding]:
        """Find out whether the folder only holds the old mail of another, which then is its successor.

        It looks the same if a folder is renamed and a new one takes its name, both between two passes.
        """
        main = max(transfers, key=lambda transfer: len(transfer.messages))
        source = self._topics[main.source]
        is_old, is_variant = _is_named_old(folder.name, source.name), self._is_variant(folder.name, source.name)
        is_mostly_moved = len(main.messages) >= NEARLY_ALL * self._sizes[folder.id]
        if not (is_old or is_mostly_moved):
            return
        mail = self._mail(folder.id)
        moved = [each for each in mail if each.message in main.messages]
        since = sorted(each.since for each in moved)[BULK - 1]
        newest = max(each.time for each in moved if each.since <= since or each.first_seen < since)
        # Moving another heap of mail to a folder that is named for old mail does not bring it back into use.
        bulk = {message for transfer in transfers for message in transfer.messages}
        heaps = Counter(each.since // AT_ONCE for each in mail if each.message in bulk and each.first_seen > since)
        heaped = {
            e.message for e in mail if e.message in bulk and (e.first_seen < since or heaps[e.since // AT_ONCE] >= BULK)
        }
        put_away = heaped if is_old or is_variant else {each.message for each in moved if each.first_seen < since}
        if any(_is_filed_anew(each, since, newest) for each in mail if each.message not in put_away):
            return
        is_namesake = fold(folder.name).rpartition("/")[2] == fold(source.name).rpartition("/")[2]
        has_one_source = is_mostly_moved or (is_old and is_namesake and len(transfers) == 1)
        if not (has_one_source and source.is_topic):
            if is_old:
                yield Doubt(folder.id, source.id if source.is_topic else None, newest, True)
            return
        rest = [*self._mail(source.id), *succession.unconfirmed_in(self._account.store, source.id)]
        if not is_old and sum(each.time < newest for each in rest) > (1 - NEARLY_ALL) * len(moved):
            return  # a split by subject, not by age
        origins = {each.origin for each in moved}
        misjudged = {m for each in self._misjudged if each[:2] == (folder.id, source.id) for m in each.messages}
        goes_on = any(e.basis and e.time >= newest and (e.origin in origins or e.message in misjudged) for e in rest)
        if is_old or is_variant or goes_on:
            yield Succession(folder.id, source.id)
        else:
            yield Doubt(folder.id, source.id, newest, True)

    def _is_variant(self, name: str, original: str) -> bool:
        """Whether it is the original name with a year that has begun, or on the same level with anything, added."""
        added = re.fullmatch(rf"{re.escape(fold(original))}(?:[ _(.-][^/]*|/?(\d{{4}}))", fold(name))
        return bool(added) and all(
            int(year) <= gmtime(self._account.now()).tm_year for year in re.findall(r"\d{4}", name)
        )


def has_usual_range(origins: Sequence[str], usual: Mapping[str, int], strict: bool = False) -> bool:
    """Whether mail from these lists and senders could be a fair sample of a folder with those, rather than a part.

    If `strict`, or if there is only one, they must have sent nearly all of its mail.
    """
    total, count, seen = sum(usual.values()), len(origins), set(origins)
    reached = sum(usual.get(origin, 0) for origin in seen) / total
    if strict or len(seen) == 1:
        return reached >= NEARLY_ALL
    # For each message of the folder, the chance that a sample of the others has its sender.
    expected = sum(own * (1 - (1 - (own - 1) / (total - 1)) ** count) for own in usual.values()) / total
    if expected >= SCATTERED:
        return reached >= RANGE * expected
    return len(seen) >= RANGE * sum(1 - (1 - own / total) ** count for own in usual.values())


def _is_filed_anew(placed: Placed, since: float, newest: float) -> bool:
    """Whether the user, or a filter of theirs, has put it there since then, and it is newer than what was there."""
    return (placed.is_by_hand or placed.basis == Basis.DELIVERED) and placed.since > since and placed.time >= newest


def _is_named_old(name: str, original: str) -> bool:
    """Whether the name marks old mail of the original. For Travel, Old/Trips and Travel (old) do. Old Navy doesn't."""
    known = set(_WORD.findall(fold(original)))
    added = ([w for w in _WORD.findall(level) if w not in known and not w.isdigit()] for level in fold(name).split("/"))
    return any(words and all(map(_OLD.fullmatch, words)) for words in added)


def _is_named_next_year(name: str, original: str) -> bool:
    return original != name == _YEAR.sub(lambda year: str(int(year[0]) + 1), original)


def _rename_key(folder: Folder) -> str:
    return f"{folder.id} {folder.name}"


def _last_successors(successions: Sequence[Succession]) -> dict[int, int]:
    """Each retired folder with the end of its chain of successors. A link that would close a circle is left out."""
    heirs: dict[int, int] = {}
    for folder, heir in successions:
        last = heirs.get(heir, heir)
        if folder not in heirs and last != folder:
            heirs = {old: last if new == folder else new for old, new in heirs.items()} | {folder: last}
    return heirs

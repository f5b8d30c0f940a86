"""What the labels show of mail passing from one folder to another, and the successors that follow from that."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from itmd.model.data import Basis, Purpose
from itmd.store.database import AMONG, Store, listed

LOOK_AHEAD = 5000  # messages after a folder's last, among which its further mail is looked for

_ORIGIN = "iif(list_id != '', list_id, sender)"
_BY_HAND = (int(Basis.MOVED), int(Basis.ANSWERED), int(Basis.ACCEPTED))
_PLACED = f"""SELECT time, first_seen, messages.id, {_ORIGIN}, labels.folder, basis, began FROM labels
    CROSS JOIN messages ON messages.id = labels.message CROSS JOIN headers ON headers.message = messages.id
    WHERE ended IS NULL"""


class Placed(NamedTuple):
    """A message in a folder. They sort by their age, the oldest first."""

    time: float
    first_seen: float
    message: int
    origin: str  # its list, or else its sender
    folder: int
    basis: int  # 0 if itmd filed it, and nobody has confirmed that
    since: float  # when it was put there

    @property
    def is_by_hand(self) -> bool:
        return self.basis in _BY_HAND


class Transfer(NamedTuple):
    """Mail that the user has put in one folder after it had been in another, or was expected there."""

    source: int
    target: int
    messages: set[int]


def _transfers(store: Store, sql: str) -> list[Transfer]:
    found: dict[tuple[int, int], set[int]] = {}
    for source, target, message in store.rows(sql):
        found.setdefault((source, target), set()).add(message)
    return [Transfer(*pair, messages) for pair, messages in sorted(found.items())]


def relocations(store: Store) -> list[Transfer]:
    """Mail that had a label in the source, or that itmd had filed there."""
    return _transfers(
        store,
        f"""SELECT was.folder, labels.folder, was.message FROM labels AS was
            CROSS JOIN labels ON labels.message = was.message AND labels.ended IS NULL
            WHERE was.folder IN (SELECT id FROM folders) AND was.ended IS NOT NULL
            AND labels.basis IN {_BY_HAND} AND labels.folder != was.folder
            UNION ALL SELECT target, folder, labels.message FROM labels
            CROSS JOIN moves ON moves.message = labels.message
            WHERE ended IS NULL AND basis IN {_BY_HAND} AND state = 'done' AND undone IS NULL AND target != folder""",
    )


def wrong_guesses(store: Store) -> list[Transfer]:
    """New mail for which the source was itmd's best guess, whether or not it was filed."""
    return _transfers(
        store,
        f"""SELECT guess, folder, labels.message FROM labels CROSS JOIN arrivals ON arrivals.message = labels.message
            WHERE ended IS NULL AND basis IN {_BY_HAND} AND guess != folder""",
    )


def is_outlasted(store: Store, transfer: Transfer) -> bool:
    """Whether the source's latest label is of newer mail than all of the transfer. Quick, however big the folder."""
    return bool(
        store.value(
            f"""SELECT (SELECT max(time) FROM messages WHERE id {AMONG}) < time FROM messages WHERE id = (
                    SELECT message FROM labels WHERE folder = ? AND ended IS NULL ORDER BY id DESC)""",
            [listed(transfer.messages), transfer.source],
        )
    )


def labelled_in(store: Store, folder: int) -> list[Placed]:
    return sorted(map(Placed._make, store.rows(f"{_PLACED} AND labels.folder = ?", [folder])))


def oldest_in(store: Store, folder: int) -> Placed:
    """The folder's oldest labelled message. It must have one."""
    return Placed(*store.rows(f"{_PLACED} AND labels.folder = ? ORDER BY 1, 2, 3 LIMIT 1", [folder])[0])


def unconfirmed_in(store: Store, folder: int) -> list[Placed]:
    rows = store.rows(
        f"""SELECT time, first_seen, id, {_ORIGIN}, filed_in, 0, filed_at FROM messages
            CROSS JOIN headers ON headers.message = id WHERE filed_in = ?
            AND EXISTS (SELECT 1 FROM copies WHERE copies.message = id AND folder = filed_in)""",
        [folder],
    )
    return sorted(map(Placed._make, rows))


def labelled_after(store: Store, time: float, origins: Collection[str], also: Collection[int]) -> list[Placed]:
    """The mail from that time on that is from these lists and senders, or is among `also`."""
    rows = store.rows(
        f"""{_PLACED} AND basis != {Basis.JUNKED} AND time >= ? AND labels.message IN (
                SELECT id FROM (SELECT id FROM messages WHERE time >= ? ORDER BY time LIMIT {LOOK_AHEAD})
                CROSS JOIN headers ON message = id WHERE {_ORIGIN} {AMONG}
                UNION SELECT id FROM messages WHERE id {AMONG})""",
        [time, time, listed(origins), listed(also)],
    )
    return sorted(map(Placed._make, rows))


def set_successors(store: Store, successors: Mapping[int, int]) -> None:
    """Give these folders these successors, and all others none."""
    before = dict(store.rows("SELECT id, successor FROM folders WHERE successor IS NOT NULL"))
    changed = [folder for folder in {*before, *successors} if before.get(folder) != successors.get(folder)]
    store.execute_many("UPDATE folders SET successor = ? WHERE id = ?", [(successors.get(f), f) for f in changed])


def was_asked_about(store: Store, guesses: Collection[int], time: float) -> bool:
    """Whether the user has answered or skipped a question on which of these folders takes mail, since that time."""
    return bool(
        store.value(
            f"""SELECT 1 FROM questions CROSS JOIN messages ON id = questions.message
                CROSS JOIN arrivals ON arrivals.message = id WHERE purpose = {Purpose.SUCCESSION}
                AND arrivals.guess {AMONG} AND time >= ? AND (skipped OR labelled)""",
            [listed(guesses), time],
        )
    )


def unlabelled_like(store: Store, guesses: Collection[int], time: float) -> list[tuple[int, str, int]]:
    """New, unlabelled mail since that time that itmd took for these folders', newest first: id, origin and guess."""
    return store.rows(
        f"""SELECT id, {_ORIGIN}, guess FROM arrivals CROSS JOIN messages ON id = arrivals.message
            CROSS JOIN headers ON headers.message = id WHERE guess {AMONG} AND time >= ? AND NOT labelled
            ORDER BY time DESC, id DESC""",
        [listed(guesses), time],
    )

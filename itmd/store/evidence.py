"""One tree's labels, unlabelled mail and past predictions, as the arrays that the model takes."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from itmd.connectors.base import Flag
from itmd.model.data import NO_FOLDER, STAYS, Basis, Ids, Labels, Outcomes, Pool, Predictions
from itmd.store import folders, streams
from itmd.store.database import Store, listed
from itmd.text import DAY

LEFT_AFTER = 7 * DAY
UNCORRECTED_AFTER = 14 * DAY
SKIPPED_FOR = 30 * DAY
FILED_BY_HABIT = 20  # someone who has filed fewer messages by hand says nothing by leaving the rest
MAX_OUTCOMES = 6000

# Read and left in the inbox, or archived with no topic. Mail from before the user began to file says nothing.
_LEFT = f"""messages.tree = :tree AND category = 'mail' AND filing_state IN ('backlog', 'held') AND filed_in IS NULL
    AND +time >= :filing_began AND NOT labelled AND NOT waited AND EXISTS (
        SELECT 1 FROM copies JOIN folders ON folders.id = folder WHERE copies.message = messages.id
        AND (role = 'archive' OR role = 'inbox' AND :inbox_means_stays AND flags & {Flag.SEEN:d}
             AND time < :now - {LEFT_AFTER} AND (SELECT stream FROM headers WHERE headers.message = messages.id)
             NOT IN (SELECT value FROM json_each(:habitually_filed))))
    AND NOT EXISTS (SELECT 1 FROM headers WHERE headers.message = messages.id AND warnings != '')"""

# The mail that a rule or pin has moved. Where it ends up shows nothing about itmd's guesses.
_RULED = "SELECT message FROM moves WHERE rule IS NOT NULL AND state = 'done'"

# The labels that the model learns from. Mail that a pin moved is left out, so that no trace outlasts the pin.
_TEACHES = f"""ended IS NULL AND NOT forgotten AND basis NOT IN ({Basis.JUNKED}, {Basis.COVERED})
    AND (basis != {Basis.CONFIRMED} OR message NOT IN ({_RULED} AND rule LIKE 'pin %'))"""

# The folder from which the user has moved it with most of that folder's mail, and the same if it had a label there.
_HEAP_OF = """SELECT doubts.folder FROM doubts CROSS JOIN doubted_mail ON doubt = doubts.id AND message = judged.id
    WHERE about = 'moved' AND other = labels.folder AND other != judged.guess"""
_HAD_LABEL = "SELECT 1 FROM labels AS was WHERE was.message = judged.id AND was.ended IS NOT NULL"
_WAS_IN = f"{_HEAP_OF} AND EXISTS ({_HAD_LABEL} AND +was.folder = doubts.folder)"

# The user has moved it on unchecked with such a heap, or had filed it where itmd guessed. Neither faults the guess.
_REORGANISED = f"""role = 'topic' AND folder != judged.guess AND NOT EXISTS ({_WAS_IN}) AND (EXISTS ({_HEAP_OF})
    OR EXISTS ({_HAD_LABEL} AND +was.folder = judged.guess AND was.basis IN ({Basis.FOUND}, {Basis.MOVED})))"""

# Mail that was put away from a topic goes on teaching that topic, unless the user has said that it took its place.
_PUT_AWAY = """SELECT message, other, folder FROM doubts JOIN doubted_mail ON doubt = doubts.id
    JOIN folders ON folders.id = folder
    WHERE about = 'moved' AND coalesce(answer, 'old') = 'old' AND gone IS NULL ORDER BY doubts.id DESC"""

# While there are few predictions, the time of the oldest. The search for the latest can stop there.
_PREDICTED_SINCE = f"""SELECT iif(count(*) < {MAX_OUTCOMES}, min(time), -9e999)
    FROM (SELECT time FROM predictions CROSS JOIN messages ON id = message LIMIT {MAX_OUTCOMES})"""


class Origin(StrEnum):
    """When a prediction was made."""

    ARRIVAL = "arrival"
    REPLAY = "replay"
    QUESTION = "question"


@dataclass(frozen=True)
class Scope:
    """Which tree is looked at, when, and what counts as left in the inbox."""

    tree: str
    now: float
    inbox_means_stays: bool
    filing_began: float
    habitually_filed: str  # `listed` streams whose mail in the inbox the user merely didn't bother to file


def scope_of(store: Store, tree: str, now: float, inbox_means_stays: bool) -> Scope:
    # Tidying the backlog, or correcting a sort, does not show that the user was filing when that mail came.
    oldest = store.column(
        f"""SELECT time FROM messages WHERE labelled AND EXISTS (
                SELECT 1 FROM labels CROSS JOIN folders ON folders.id = folder
                WHERE message = messages.id AND ended IS NULL AND role = 'topic' AND folders.tree = ?
                AND (basis = {Basis.FOUND} OR basis = {Basis.MOVED} AND NOT found))
            ORDER BY time LIMIT {FILED_BY_HABIT}""",
        [tree],
    )
    if len(oldest) < FILED_BY_HABIT:
        return Scope(tree, now, inbox_means_stays, float("inf"), "[]")
    return Scope(tree, now, inbox_means_stays, oldest[0], listed(streams.habitually_filed(store, tree)))


def taught_topics(store: Store) -> Ids:
    """By a folder's id, the topic that learns from its mail: its last successor, or itself, or else NO_FOLDER.

    STAYS and NO_FOLDER can be looked up too, and give themselves.
    """
    every = {folder.id: folder for folder in folders.load(store)}
    taught = np.full(max(every, default=0) + 2, NO_FOLDER)
    taught[STAYS] = STAYS
    for folder in every.values():
        line = folders.with_successors(folder, every)
        taught[folder.id] = next((each.id for each in reversed(line) if each.is_topic), NO_FOLDER)
    return taught


def taught_counts(store: Store) -> dict[int, int]:
    """How many messages the model learns each folder from."""
    sql = f"SELECT folder, count(*) FROM labels JOIN messages ON messages.id = message WHERE {_TEACHES} GROUP BY folder"
    return dict(store.rows(sql))


def labels(store: Store, scope: Scope) -> Labels:
    """What the model learns from. Mail that a rule moved and the user read counts like mail from a server's filter."""
    # All rows in two texts of numbers: a tuple for each label would take most of a big mailbox's pass.
    (texts,) = store.rows(
        f"""SELECT group_concat((message << 24 | place) << 4 | basis), group_concat(CAST(time * 1e6 AS INTEGER))
            FROM (SELECT message, time, iif(role = 'inbox', {STAYS}, folder) AS place,
                    iif(basis = {Basis.CONFIRMED} AND message IN ({_RULED}), {Basis.DELIVERED}, basis) AS basis
                FROM labels CROSS JOIN folders ON folders.id = folder CROSS JOIN messages ON messages.id = message
                WHERE {_TEACHES} AND folders.tree = :tree AND (role != 'inbox' OR gone IS NULL)
                UNION ALL SELECT id, time, {STAYS}, {Basis.LEFT} FROM messages WHERE {_LEFT})""",
        vars(scope),
    )
    table = np.array([np.fromstring(text or "", np.int64, sep=",") for text in texts])
    packed, microseconds = table[:, np.lexsort(table)]
    message, folder, basis = packed >> 28, packed >> 4 & (1 << 24) - 1, packed & 15
    topic = folder.copy()
    if put_away := store.rows(_PUT_AWAY):
        came_from = {(each, lies_in): source for each, lies_in, source in put_away}
        for row in np.flatnonzero(np.isin(message, [each for each, _ in came_from])):
            topic[row] = came_from.get((message[row], folder[row]), folder[row])
    found = Labels(message, taught_topics(store)[topic], basis, microseconds / 1e6)
    is_second_copy = np.zeros(len(found), np.bool_)  # in a folder and in its successor
    if (found.folder != folder).any():
        is_second_copy = ~np.isin(np.arange(len(found)), np.unique(found.pairs(), return_index=True)[1])
    return found.take((found.folder != NO_FOLDER) & ~is_second_copy)


def is_left(store: Store, scope: Scope, message: int) -> bool:
    return bool(store.value(f"SELECT 1 FROM messages WHERE id = :id AND {_LEFT}", vars(scope) | {"id": message}))


def pool(store: Store, scope: Scope) -> Pool:
    """Unlabelled mail in the inbox or the archive, and what itmd has filed that nobody has confirmed."""
    rows = store.each_row(
        f"""SELECT messages.id, time, coalesce(filed_in, {NO_FOLDER}),
                filing_state != 'held' AND max(role != 'archive') AND messages.id NOT IN (
                    SELECT message FROM questions WHERE skipped BETWEEN :now - {SKIPPED_FOR} AND :now),
                NOT found
            FROM messages CROSS JOIN copies ON copies.message = messages.id JOIN folders ON folders.id = folder
            WHERE messages.tree = :tree AND category = 'mail' AND filing_state != 'unseen' AND NOT labelled
            AND (role IN ('inbox', 'archive') OR folder = filed_in AND role = 'topic') GROUP BY messages.id""",
        vars(scope),
    )
    table = np.fromiter(rows, np.dtype("i8,f8,i8,?,?"))
    table = table[np.lexsort((table["f0"], table["f1"]))]
    return Pool(message=table["f0"], time=table["f1"], filed_in=table["f2"], askable=table["f3"], arrived=table["f4"])


def outcomes(store: Store, scope: Scope, signature: str) -> Outcomes:
    """The latest guesses whose truth is known. That is the label as it is now, so a late correction flips one."""
    rows = store.rows(
        f"""WITH judged AS (
                SELECT messages.id, time, guess, evidence, filed_in,
                    coalesce(
                        (SELECT id FROM labels WHERE labels.message = messages.id AND ended IS NULL
                         AND +folder = guess),
                        (SELECT labels.id FROM labels CROSS JOIN folders ON folders.id = folder
                         WHERE labels.message = messages.id AND ended IS NULL
                         AND (folders.tree = :tree OR role = 'junk'))
                    ) AS label,
                    {_LEFT} AS is_left, messages.id IN (SELECT value FROM json_each(:spurned)) AS is_spurned,
                    filed_at < :now - {UNCORRECTED_AFTER}
                    AND EXISTS (SELECT 1 FROM copies WHERE copies.message = messages.id AND folder = filed_in) AS stood
                FROM predictions JOIN messages ON messages.id = message
                WHERE predictions.tree = :tree AND signature = :signature AND message NOT IN ({_RULED})
                AND time >= ({_PREDICTED_SINCE}))
            SELECT judged.id, judged.guess,
                CASE WHEN label IS NULL THEN iif(is_left OR is_spurned, {STAYS}, filed_in)
                     WHEN role IN ('inbox', 'trash', 'archive') OR basis = {Basis.JUNKED} THEN {STAYS}
                     ELSE coalesce(({_WAS_IN}), folder) END,
                coalesce(basis, iif(is_left, {Basis.LEFT}, iif(is_spurned, {Basis.JUNKED}, {Basis.UNCORRECTED}))),
                iif(basis = {Basis.ANSWERED}, coalesce(purpose, 0), 0),
                basis IS {Basis.ANSWERED}
                AND EXISTS (SELECT 1 FROM answers WHERE answers.message = judged.id AND was_left AND undone IS NULL),
                coalesce((SELECT guess FROM arrivals WHERE arrivals.message = judged.id), judged.guess), evidence
            FROM judged LEFT JOIN labels ON labels.id = label LEFT JOIN folders ON folders.id = folder
            LEFT JOIN questions ON questions.message = judged.id
            WHERE label IS NOT NULL AND basis != {Basis.COVERED} AND NOT ({_REORGANISED})
            OR is_left OR stood OR is_spurned
            ORDER BY time DESC, judged.id DESC LIMIT {MAX_OUTCOMES}""",
        vars(scope) | {"signature": signature, "spurned": listed(streams.spurned(store))},
    )[::-1]
    columns = np.array([row[:-1] for row in rows], np.int64).reshape(-1, 7).T
    message, guess, truth, basis, purpose, was_left, first_guess = columns
    features = np.frombuffer(b"".join(row[-1] for row in rows), "<f4").reshape(len(rows), -1 if rows else 0)
    guess, truth = _after_successions(store, guess, truth, first_guess)
    return Outcomes(message, guess, features, truth, basis, purpose, was_left.astype(bool))


def _after_successions(store: Store, guess: Ids, truth: Ids, first_guess: Ids) -> tuple[Ids, Ids]:
    """Put successors in place of retired folders. A guess that the user corrected to a successor stays wrong."""
    taught, every = taught_topics(store), {folder.id: folder for folder in folders.load(store)}
    new_guess, new_truth = (np.where(taught[folder] == NO_FOLDER, folder, taught[folder]) for folder in (guess, truth))
    for row in np.flatnonzero((new_guess == new_truth) & (first_guess != truth) & (first_guess > STAYS)):
        if every.get(truth[row]) in folders.with_successors(every[first_guess[row]], every):
            new_truth[row] = first_guess[row]  # any other folder, so that the successor inherits the mistake
    return new_guess, new_truth


def save_predictions(store: Store, tree: str, signature: str, origin: Origin, messages: Ids, made: Predictions) -> None:
    """Keep guesses for the gate. One made at arrival replaces any other. Otherwise a message keeps its first.

    A guess made for a question is replaced too, since the question may come again.
    """
    store.execute_many(
        """INSERT INTO predictions VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (message) DO UPDATE
           SET tree = excluded.tree, signature = excluded.signature, origin = excluded.origin, guess = excluded.guess,
               evidence = excluded.evidence
           WHERE excluded.origin = 'arrival' OR origin = 'question' OR signature != excluded.signature""",
        (
            (message, tree, signature, origin, guess, features.astype("<f4").tobytes())
            for message, guess, features in zip(
                messages.tolist(), made.folders[:, 0].tolist(), made.features, strict=True
            )
            if guess != NO_FOLDER or origin is Origin.QUESTION
        ),
    )


def count_unpredicted(store: Store, tree: str, after_label: int) -> int:
    """Mail that the user has filed by hand since that label, and for which no prediction was ever made."""
    count: int = store.value(
        f"""SELECT count(*) FROM labels CROSS JOIN folders ON folders.id = folder
            WHERE labels.id > ? AND tree = ? AND basis IN ({Basis.FOUND}, {Basis.MOVED})
            AND message NOT IN (SELECT message FROM predictions)""",
        [after_label, tree],
    )
    return count

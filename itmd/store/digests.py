"""The digests that were sent, the letters that carried them, and the replies that came."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Literal, NamedTuple

import msgspec
from msgspec.json import decode, encode

from itmd.connectors.base import Flag
from itmd.store.database import Store
from itmd.store.doubts import Settlement
from itmd.store.journal import RunKind
from itmd.text import DAY, local_time, shorten

UNUSED_KEPT = 5
UNUSED_SHOWN_FOR = 7 * DAY
_UNUSED = "unused replies"


class Option(msgspec.Struct, frozen=True):
    name: str
    folder: int | None  # None if it is yet to be made


class Asked(msgspec.Struct, frozen=True):
    message: int
    tree: str
    place: int  # the folder that held it
    options: list[Option]
    cover: Literal["stream", "group"] | None = None  # what an answer goes for, unless it says `only`
    is_likely: bool = True  # the first option, so that `ok` may take it


class AskedDoubt(msgspec.Struct, frozen=True):
    doubt: int
    answers: list[Settlement]  # in the order of their letters


class Offered(NamedTuple):
    """A move that a digest offered to make."""

    message: int
    folder: int
    confidence: float | None  # None if it follows a rule or pin


@dataclass(frozen=True, slots=True)
class Digest:
    token: str
    created: float
    unread_since: float
    asked: list[Asked]
    doubts: Sequence[AskedDoubt] = ()  # they have the first numbers
    pins: Sequence[int] = ()  # that took mail to Trash. They have the last numbers

    @property
    def last_number(self) -> int:
        return len(self.doubts) + len(self.asked) + len(self.pins)

    @property
    def numbered_pins(self) -> dict[int, int]:
        return dict(enumerate(self.pins, len(self.doubts) + len(self.asked) + 1))

    @property
    def numbered_questions(self) -> dict[int, Asked]:
        return dict(enumerate(self.asked, len(self.doubts) + 1))


class Delivery(StrEnum):
    APPENDING = "appending"  # the mailbox can tell whether it came to pass
    IN_DOUBT = "in doubt"  # handed to an SMTP server that has not said yes or no
    SENT = "sent"


@dataclass(frozen=True, slots=True)
class Letter:
    """A digest as a mail, or a note about a reply to it."""

    identity: bytes
    token: str
    reply: int | None  # that a note is about
    subject: str
    plain: str
    shown: str  # the text as the parser reads it, which is that of the HTML if it has any
    fate: str


@dataclass(frozen=True, slots=True)
class Reply:
    id: int
    token: str
    message_id: str
    written: float
    dated: float
    words: str
    run: int
    complaints: list[str]


class UnusedReply(msgspec.Struct, frozen=True):
    """A mail that answers a digest, and did not count."""

    noted: float
    dated: float
    sender: str
    why: str  # with the next step

    def __str__(self) -> str:
        sender = shorten(self.sender, 80) or "no address"
        return f"A reply to the digest from {sender} ({local_time(self.dated)}) was not used: {self.why}"


def add(store: Store, digest: Digest, offer: Sequence[Offered] = ()) -> None:
    store.table("digests").insert(msgspec.to_builtins(digest))
    store.execute("INSERT INTO sort_offers VALUES (?, ?)", [digest.token, encode(offer).decode()])


def offer_of(store: Store, token: str) -> list[Offered]:
    """What that digest offered to sort."""
    return decode(store.value("SELECT moves FROM sort_offers WHERE token = ?", [token]) or "[]", type=list[Offered])


def count_sorts(store: Store) -> int:
    count: int = store.value("SELECT count(*) FROM runs WHERE kind = ?", [RunKind.SORT])
    return count


def _digests(store: Store, where: str, *parameters: object) -> list[Digest]:
    rows = store.rows(f"SELECT * FROM digests WHERE {where} ORDER BY rowid", parameters)
    return [
        Digest(token, at, since, decode(asked, type=list[Asked]), decode(doubts, type=list[AskedDoubt]), decode(pins))
        for token, at, since, asked, doubts, pins in rows
    ]


def find(store: Store, token: str) -> Digest | None:
    return next(iter(_digests(store, "token = ?", token)), None)


def sent(store: Store) -> list[Digest]:
    """The digests that certainly went out, oldest first."""
    return _digests(store, "token IN (SELECT token FROM letters WHERE reply IS NULL AND fate = 'sent')")


def last_created(store: Store) -> float | None:
    created: float | None = store.value("SELECT created FROM digests ORDER BY rowid DESC LIMIT 1")
    return created


def forget_before(store: Store, moment: float) -> None:
    store.execute("DELETE FROM digests WHERE created < ?", [moment])


def add_letter(store: Store, letter: Letter) -> None:
    store.table("letters").insert(asdict(letter))


def letters_of(store: Store, token: str) -> list[Letter]:
    return [Letter(*row) for row in store.rows("SELECT * FROM letters WHERE token = ? ORDER BY rowid", [token])]


def unfinished_appends(store: Store) -> list[Letter]:
    return [Letter(*row) for row in store.rows("SELECT * FROM letters WHERE fate = ?", [Delivery.APPENDING])]


def mark_sent(store: Store, letter: Letter) -> None:
    store.execute("UPDATE letters SET fate = ? WHERE identity = ?", [Delivery.SENT, letter.identity])


def remove_letter(store: Store, letter: Letter) -> None:
    """Forget a letter that never went out, along with the digest that it was to carry."""
    with store.write():
        store.execute("DELETE FROM letters WHERE identity = ?", [letter.identity])
        if letter.reply is None:
            store.execute("DELETE FROM digests WHERE token = ?", [letter.token])


def lookalikes(store: Store, folder: int) -> list[tuple[str, int, Letter]]:
    """Key and flags of a folder's automatic mail that has the subject of a letter, with that letter."""
    rows = store.rows(
        """SELECT key, flags, letters.* FROM messages INDEXED BY messages_not_mail
           CROSS JOIN headers ON headers.message = id CROSS JOIN copies ON copies.message = id
           JOIN letters USING (subject) WHERE category != 'mail' AND NOT personal AND +folder = ?""",
        [folder],
    )
    return [(key, flags, Letter(*letter)) for key, flags, *letter in rows]


def unread_replies(store: Store) -> list[tuple[int, str, str]]:
    """Message, folder name and key of what claims to be a reply, and is in the inbox or Sent. Oldest first."""
    return store.rows(
        f"""SELECT messages.id, folders.name, key FROM messages INDEXED BY messages_not_mail
           CROSS JOIN copies ON message = messages.id CROSS JOIN folders ON folders.id = folder
           WHERE category != 'mail' AND category = 'reply' AND role IN ('inbox', 'sent') AND folders.tree = ''
           AND NOT flags & {Flag.DRAFT:d} AND messages.id NOT IN (SELECT message FROM read_replies)
           GROUP BY messages.id ORDER BY first_seen, messages.id DESC"""
    )


def mark_read(store: Store, message: int, run: int | None = None) -> None:
    """Note that a reply has been dealt with. With the `run` of its answers, it is also to leave the inbox."""
    store.execute("INSERT OR REPLACE INTO read_replies VALUES (?, ?)", [message, run])


def used_replies_in(store: Store, folder: int) -> list[tuple[int, int, bool]]:
    """Message, run and whether it is flagged, for each reply to a recent digest that is to leave that folder."""
    return store.rows(
        f"""SELECT message, run, max(flags & {Flag.FLAGGED:d}) > 0 FROM read_replies CROSS JOIN copies USING (message)
            WHERE run IN (SELECT run FROM replies) AND +folder = ? GROUP BY message""",
        [folder],
    )


def has_copy_in(store: Store, folder: int, reply: int, seconds: float) -> bool:
    """Whether the user's client has put a reply of about that date in the folder. Its id may be another."""
    return bool(
        store.value(
            """SELECT 1 FROM messages AS other INDEXED BY messages_not_mail CROSS JOIN copies ON message = other.id
               WHERE category != 'mail' AND category = 'reply' AND +folder = ?
               AND abs(time - (SELECT time FROM messages WHERE id = ?)) <= ?
               AND NOT EXISTS (SELECT 1 FROM moves WHERE moves.message = other.id)""",
            [folder, reply, seconds],
        )
    )


def post(store: Store, raw: bytes, now: float) -> None:
    store.execute("INSERT INTO posted_replies (raw, arrival) VALUES (?, ?)", [raw, now])


def posted(store: Store) -> list[tuple[int, bytes, float]]:
    return store.rows("SELECT id, raw, arrival FROM posted_replies ORDER BY id")


def remove_posted(store: Store, posting: int) -> None:
    store.execute("DELETE FROM posted_replies WHERE id = ?", [posting])


def add_reply(store: Store, token: str, message_id: str, written: float, dated: float, words: str, run: int) -> int:
    return store.insert(
        "INSERT INTO replies (token, message_id, written, dated, words, run) VALUES (?, ?, ?, ?, ?, ?)",
        [token, message_id, written, dated, words, run],
    )


def set_complaints(store: Store, reply: int, complaints: list[str]) -> None:
    store.execute("UPDATE replies SET complaints = ? WHERE id = ?", [json.dumps(complaints), reply])


def set_sort_run(store: Store, run: int, sort_run: int) -> None:
    store.execute("UPDATE replies SET sort_run = ? WHERE run = ?", [sort_run, run])


def sort_runs(store: Store) -> dict[int, int]:
    """The run of each reply's `sort`, by the run of its answers."""
    return dict(store.rows("SELECT run, sort_run FROM replies WHERE sort_run NOT NULL"))


def _replies(store: Store, where: str, *parameters: object) -> list[Reply]:
    rows = store.records(
        f"SELECT id, token, message_id, written, dated, words, run, complaints FROM replies WHERE {where} ORDER BY id",
        parameters,
    )
    return [Reply(**row | {"complaints": json.loads(row["complaints"])}) for row in rows]


def replies_to(store: Store, token: str) -> list[Reply]:
    return _replies(store, "token = ?", token)


def open_replies(store: Store) -> list[Reply]:
    """The replies that are not closed, and about which no note has been sent."""
    return _replies(store, "NOT closed AND id NOT IN (SELECT reply FROM letters WHERE reply IS NOT NULL)")


def close_reply(store: Store, reply: int) -> None:
    store.execute("UPDATE replies SET closed = 1 WHERE id = ?", [reply])


def note_unused(store: Store, reply: UnusedReply) -> None:
    store.set_fact(_UNUSED, msgspec.to_builtins([*unused_since(store, 0), reply][-UNUSED_KEPT:]))


def unused_since(store: Store, moment: float) -> list[UnusedReply]:
    """The last few replies since that moment that did not count, oldest first."""
    return [reply for reply in msgspec.convert(store.fact(_UNUSED) or [], list[UnusedReply]) if reply.noted > moment]


def forget_quotes(store: Store, before: float) -> None:
    """Drop what older digests and replies say of mail. The last digest is kept for as long as no other is sent."""
    old = "token IN (SELECT token FROM digests WHERE created < ?)"
    store.execute(f"UPDATE letters SET plain = '', shown = '' WHERE {old}", [before])
    store.execute(f"UPDATE replies SET message_id = '', words = '', complaints = '[]' WHERE {old}", [before])
    store.execute("UPDATE digests SET asked = '[]' WHERE created < ?", [before])
    store.set_fact(_UNUSED, msgspec.to_builtins(unused_since(store, before)))


def recently_unused(store: Store, now: float) -> list[UnusedReply]:
    return unused_since(store, now - UNUSED_SHOWN_FOR)


def last_answered(store: Store, message: int) -> float | None:
    """When the latest answer about a message was given. For a reply, that is when it was written."""
    moment: float | None = store.value(
        """SELECT max(coalesce(written, answered)) FROM answers LEFT JOIN replies USING (run)
           WHERE message = ? AND undone IS NULL""",
        [message],
    )
    return moment


def count_answers_by_reply(store: Store, message: int) -> int:
    """How many replies have answered for a message since it was last answered in another way."""
    by_reply = store.column(
        """SELECT run IN (SELECT run FROM replies) FROM answers WHERE message = ? AND undone IS NULL
           GROUP BY run ORDER BY run DESC""",
        [message],
    )
    return [*by_reply, False].index(False)


def has_pinned_by_reply(store: Store, message: int) -> bool:
    return bool(store.value("SELECT 1 FROM pins JOIN replies USING (run) WHERE pins.message = ?", [message]))


def last_heard(store: Store) -> float:
    """When the user last replied, or answered in any other way."""
    sql = "SELECT started FROM runs WHERE kind IN (?, ?) ORDER BY id DESC LIMIT 1"
    return float(store.value(sql, [RunKind.ANSWER, RunKind.TIDY]) or 0)


def expired_since(store: Store, moment: float) -> list[tuple[str, int]]:
    """How many messages have gone from each folder to Trash for their age."""
    return store.rows(
        """SELECT name, count(*) FROM moves JOIN runs ON runs.id = run JOIN folders ON folders.id = source
           WHERE state = 'done' AND kind = 'expiry' AND moves.undone IS NULL AND finished > ? GROUP BY name""",
        [moment],
    )


def filed_since(store: Store, moment: float) -> list[tuple[str, int]]:
    """How many messages itmd has put in each folder on its own, most first."""
    return store.rows(
        """SELECT name, count(DISTINCT message) AS filed FROM moves
           JOIN runs ON runs.id = run JOIN folders ON folders.id = target
           WHERE state = 'done' AND kind IN ('run', 'sort') AND moves.undone IS NULL AND finished > ?
           GROUP BY target ORDER BY filed DESC, name""",
        [moment],
    )


def trashed_since(store: Store, moment: float) -> dict[str, int]:
    """How many messages each rule or pin has taken to Trash, by its key. Most first."""
    rows = store.rows(
        """SELECT rule, count(DISTINCT message) AS taken FROM moves JOIN folders ON folders.id = target
           WHERE state = 'done' AND undone IS NULL AND finished > ? AND rule NOT NULL AND role = 'trash'
           GROUP BY rule ORDER BY taken DESC, rule""",
        [moment],
    )
    return dict(rows)


def unread_since(store: Store, moment: float) -> list[tuple[int, str]]:
    """Message and folder name of itmd's unread filings, Trash aside: mail before news, then newest first."""
    return store.rows(
        f"""SELECT messages.id, name FROM messages JOIN folders ON folders.id = filed_in
           CROSS JOIN copies ON message = messages.id AND +folder = filed_in
           WHERE filed_in IS NOT NULL AND filed_at > ? AND role != 'trash'
           GROUP BY messages.id HAVING NOT max(flags & {Flag.SEEN:d})
           ORDER BY folders.tree != '', time DESC, messages.id""",
        [moment],
    )


def taught_since(store: Store, moment: float) -> list[tuple[str, int]]:
    """How many answers since then have named each folder, most first. Mail that an answer covered is not counted."""
    return store.rows(
        """SELECT name, count(*) AS taught FROM answers JOIN folders ON folders.id = folder
           WHERE answers.id IN (SELECT max(id) FROM answers WHERE undone IS NULL AND answered > ? GROUP BY message)
           AND covered_by IS NULL GROUP BY folder ORDER BY taught DESC, name""",
        [moment],
    )

"""Weighs headers and wording into a message's kind.

Wording earns a kind points: most in the subject, some in the first sentences. A kind that waits needs few from a
program, and more where its words are likely to be talk: in a newsletter, on a list or from a person.
"""

from __future__ import annotations

import re
from functools import cache, lru_cache
from typing import NamedTuple

from itmd.kinds import WAITING_KINDS, Kind
from itmd.message.kinds import authors
from itmd.message.kinds.cues import Sentence, group_bits, read_data, tokens_of, vocabulary_for
from itmd.message.parsed import Message

# How much is read. What a message is about stands at its start, and what misleads in its footer.
_SUBJECT_CHARACTERS = 200
_OPENING_CHARACTERS = 900
_PERSONAL_CHARACTERS = 250
_SEARCHED_CHARACTERS = 4000  # for that opening, among links and white space
_ARTICLE_CHARACTERS = 3000  # bulk mail that is longer is for reading

_SUBJECT_POINTS = 3
_SENTENCE_POINTS = 2
_ENOUGH_POINTS = 2

_CALENDAR_KINDS = {"request": Kind.INVITATION, "add": Kind.INVITATION, "counter": Kind.INVITATION}
_CALENDAR_KINDS |= {"cancel": Kind.PROBLEM, "reply": Kind.NOTIFICATION}
_REPLY = re.compile(
    r"(?:\[[^\]]*\] ?)?(?:re|fwd?|aw|wg|antw|tr|rv|res|enc|r|odp|pd|отв|回复|回覆|转发|返信|転送) ?[:：]"
)
_LINK = re.compile(r"https?://\S+")
_QUOTE = re.compile(r"\n(?:>|-- \n| ?-{3,} ?(?:Original|Forwarded))")
_WRAPPED = re.compile(r"\n(?=[a-zß-ÿа-я])")


class _Rule(NamedTuple):
    kind: Kind
    needed: int
    barred: int


class _Wording(NamedTuple):
    subject: int  # the groups that the subject asserts
    sentences: list[Sentence]
    mentioned: int  # the groups that stand anywhere

    def has(self, group: str) -> bool:
        return bool(self.mentioned & group_bits()[group])


def kind_of(message: Message) -> Kind:
    if message.groups:
        return Kind.LIST
    if kind := _kind_by_structure(message):
        return kind
    is_reply = bool(_REPLY.match(message.subject.lower()))
    sender = authors.sender_groups(message)
    is_discussion = authors.is_discussion(message)
    if is_discussion or message.list_id:
        # A team's address may be a list, and get codes and alerts.
        if is_reply or (is_discussion and "role" not in sender):
            return Kind.LIST
    elif "role" not in sender and not authors.is_from_program(message):
        return Kind.PERSONAL if is_reply else _kind_from_name(message, sender)
    elif is_reply and not authors.is_from_program(message):
        return _urgent_kind(_read(message, _PERSONAL_CHARACTERS, with_subject=False), 4) or Kind.PERSONAL
    return _kind_from_firm(message, sender, is_discussion)


def _kind_by_structure(message: Message) -> Kind | None:
    if message.calendar_method in _CALENDAR_KINDS:
        return _CALENDAR_KINDS[message.calendar_method]
    if b"x-failed-recipients" in message.fields or b"message/delivery-status" in message.media_types:  # RFC 3464
        return Kind.PROBLEM
    if b"message/disposition-notification" in message.media_types:  # RFC 8098
        return Kind.NOTIFICATION
    return None


def _kind_from_name(message: Message, sender: frozenset[str]) -> Kind:
    """For mail whose headers could be a person's. Only wording that no person uses makes it another kind."""
    is_page = b"text/html" in message.media_types and b"text/plain" not in message.media_types
    wording = _read(message, _OPENING_CHARACTERS if is_page else _PERSONAL_CHARACTERS)
    if not wording.mentioned:
        return Kind.PERSONAL
    if wording.has("automated") and "provider" not in sender:
        return _kind_from_firm(message, sender, False)
    if urgent := _urgent_kind(wording, 4 if is_page else 5):
        return urgent
    routine, points = _routine_kind(wording, sender)
    is_formula = points > _SUBJECT_POINTS and (is_page or wording.subject & group_bits()["your"])
    return routine if is_formula and "provider" not in sender else Kind.PERSONAL


def _kind_from_firm(message: Message, sender: frozenset[str], is_discussion: bool) -> Kind:
    wording = _read(message, _OPENING_CHARACTERS)
    routine, points = _routine_kind(wording, sender)
    is_bulk = authors.is_bulk(message)
    is_editorial = wording.has("newsletter") or "newsletter" in sender or routine is Kind.NEWSLETTER
    needed = _ENOUGH_POINTS + (points >= _SUBJECT_POINTS or is_editorial)
    if is_discussion or (is_bulk and is_editorial):
        needed = 6
    elif is_bulk:
        needed = 5 if len(message.text) > _ARTICLE_CHARACTERS else 3
    if urgent := _urgent_kind(wording, needed, must_address=is_discussion or (is_bulk and needed > 3)):
        return urgent
    if is_discussion:
        return Kind.LIST
    if points >= (_SUBJECT_POINTS if is_bulk else 1):
        return routine
    if message.list_id and "role" not in sender and b"text/html" not in message.media_types and not is_editorial:
        return Kind.LIST
    if is_bulk:
        return routine if routine is Kind.NOTIFICATION and not is_editorial else Kind.NEWSLETTER
    return Kind.OTHER


def _urgent_kind(wording: _Wording, needed: int, must_address: bool = False) -> Kind | None:
    """The kind that waits, if the wording earns enough points. Speaking of "your" account or flight adds one."""
    your = group_bits()["your"]
    points: dict[Kind, int] = {}
    addressed = False
    for kind in _kinds_in(wording.subject, True):
        if kind in WAITING_KINDS:
            addressed = addressed or bool(wording.subject & your)
            points[kind] = _SUBJECT_POINTS + addressed
    in_text: dict[Kind, int] = {}
    for sentence in wording.sentences:
        for kind in _kinds_in(sentence.stated, False):
            if kind in WAITING_KINDS:
                addressed = addressed or bool(sentence.stated & your)
                in_text[kind] = max(in_text.get(kind, 0), _SENTENCE_POINTS + bool(sentence.stated & your))
    if not points and not in_text:
        return None
    # An alert may have the subject of one such kind and the text of another, so they earn their points together.
    support = {kind: bool(wording.mentioned & _support()[kind]) for kind in points | in_text}
    total = max(points.values(), default=0) + max(in_text.values(), default=0) + any(support.values())
    if total < needed or (must_address and not addressed and not any(support.values())):
        return None
    return max(support, key=lambda kind: points.get(kind, 0) + in_text.get(kind, 0) + support[kind])


def _routine_kind(wording: _Wording, sender: frozenset[str]) -> tuple[Kind, int]:
    """The best of the kinds that don't wait, with its points. Of equals, the first in `rules.toml` wins."""
    points = {kind: _SUBJECT_POINTS for kind in _kinds_in(wording.subject, True) if kind not in WAITING_KINDS}
    for groups in {sentence.stated for sentence in wording.sentences}:
        for kind in _kinds_in(groups, False):
            if kind not in WAITING_KINDS:
                limit = _SUBJECT_POINTS * (kind in _kinds_in(wording.subject, True)) + _SENTENCE_POINTS
                points[kind] = min(points.get(kind, 0) + 1, limit)
    for kind in _support():
        if kind in sender:
            points[kind] = points.get(kind, 0) + 1
    if not points:
        return Kind.OTHER, 0
    best = max((kind for kind in _support() if kind in points), key=points.__getitem__)
    return best, points[best]


def _read(message: Message, length: int, with_subject: bool = True) -> _Wording:
    subject = tokens_of(message.subject[:_SUBJECT_CHARACTERS]) if with_subject else []
    opening = tokens_of(_opening(message.text, length))
    vocabulary = vocabulary_for(subject + opening)
    stated = mentioned = 0
    for part in vocabulary.sentences(subject):
        stated, mentioned = stated | part.stated, mentioned | part.mentioned
    sentences = vocabulary.sentences(opening)
    for sentence in sentences:
        mentioned |= sentence.mentioned
    return _Wording(stated, sentences, mentioned)


def _opening(text: str, length: int) -> str:
    """The start of what the sender wrote, without links, and with wrapped lines joined."""
    start = text[:length]
    if "://" in start or "    " in start:
        start = _LINK.sub("", text[:_SEARCHED_CHARACTERS]).replace("    ", "")[:length]
    if quote := _QUOTE.search("\n" + start):
        start = start[: quote.start()]
    return _WRAPPED.sub(" ", start)


@lru_cache(maxsize=8192)
def _kinds_in(groups: int, is_subject: bool) -> tuple[Kind, ...]:
    """The kinds that a sentence with these groups speaks for."""
    rules = _rules(is_subject)
    return tuple(dict.fromkeys(kind for kind, needed, barred in rules if groups & (needed | barred) == needed))


@cache
def _rules(is_subject: bool) -> list[_Rule]:
    rules = []
    for kind, table in read_data("rules").items():
        for rule in table["anywhere"] + table["subject" if is_subject else "text"]:
            groups = rule.split()
            barred = [group[1:] for group in groups if group.startswith("-")] + table.get("never", [])
            rules.append(_Rule(Kind(kind), _bits([group for group in groups if group[0] != "-"]), _bits(barred)))
    return rules


@cache
def _support() -> dict[Kind, int]:
    return {Kind(kind): _bits(table.get("support", [])) for kind, table in read_data("rules").items()}


def _bits(groups: list[str]) -> int:
    return sum(group_bits()[group] for group in set(groups))

"""Tells an advert from the mail that it imitates, and from mail that merely carries one.

An advert sells from its first words. A receipt or a notice first says what has happened, and sells further down.
"""

from __future__ import annotations

import re
from itertools import takewhile

from itmd.kinds import Kind
from itmd.message.kinds import authors
from itmd.message.kinds.cues import Sentence
from itmd.message.kinds.wording import SUBJECT_CHARACTERS, Wording, bits_of, footer_of, wording_of
from itmd.message.parsed import Message
from itmd.message.subjects import is_reply

_ENOUGH_POINTS = 4
_CLEAR_SUBJECT, _LIKELY_SUBJECT = 3, 2  # the points of a subject that sells
_MORE_IF_IN_DOUBT = 2  # for what may be an article or a letter
_MOST_FOR_HINTS = 2  # however many words an article has that adverts use too
_FIRST_TOKENS = 35  # of the text: a greeting and a sentence or two
_GREETING_TOKENS = 4
_PRICED_CHARACTERS = 1500
_LINK_CHARACTERS = 500
_ARTICLE_CHARACTERS = 3000

_CLEAR = ("pitch", "lure", "appeal")
_PLEAS = ("lure", "appeal")  # such mail has few other words of an advert
_HINTS = ("offer", "hype")
_SELLING = (*_CLEAR, "offer")
# Groups that say nothing of the reader's own affairs. All others do.
_IDLE: tuple[str, ...] = (
    *_SELLING,
    "hype",
    "your",
    "question",
    "hedge",
    "new",
    "link",
    "address",
    "device",
    "advice",
    "newsletter",
)
_IDLE += ("automated", "opt_out", "web_version")
_HASTE = ("urgent", "trouble", "expired", "expires", "reminder")
_HARM = ("failed", "overdue", "cancelled", "cancellation", "moved", "down", "locked", "sorry", "payment", "service")
_PRICE = re.compile(r"[$€£¥₽₹] ?\d|\d ?(?:[$€£₽円元]|zł|руб|EUR|CHF)")
_REDUCTION = re.compile(r"(?<![\w%])[-−–]\d\d ?%")


def is_advert(message: Message, wording: Wording, sender: frozenset[str]) -> bool:
    """Whether the message is there to sell or to ask for money."""
    if not wording.mentioned & bits_of(_CLEAR + _HINTS) or is_reply(message.subject):
        return False
    in_subject = _subject_points(message.subject[:SUBJECT_CHARACTERS], wording)
    names_affairs = wording.subject & ~bits_of(_IDLE + _HASTE)
    subject_sells = in_subject == _CLEAR_SUBJECT or (in_subject == _LIKELY_SUBJECT and not names_affairs)
    if _is_a_record(message, wording) or (not subject_sells and _begins_as_a_notice(wording)):
        return False
    points = in_subject + _text_points(wording.sentences) + ("promotion" in sender)
    points += bool(_PRICE.search(message.text, 0, _PRICED_CHARACTERS))
    if points < 2:
        return False
    is_mass = is_mass_mail(message)
    sells_clearly = bool(wording.mentioned & bits_of(_CLEAR)) or (
        subject_sells and not _is_about_reader(wording.subject)
    )
    is_long = len(message.text) > _ARTICLE_CHARACTERS
    may_be_article = wording.subject & bits_of(("newsletter", "advice")) or is_long
    may_be_letter = (
        not is_mass and not authors.is_from_program(message) and not sender.isdisjoint(("person", "reception"))
    )
    is_in_doubt = may_be_letter or (may_be_article and in_subject < _CLEAR_SUBJECT)
    missing = _ENOUGH_POINTS + _MORE_IF_IN_DOUBT * bool(is_in_doubt) - points - is_mass
    if sells_clearly and missing <= 0:
        return True
    buttons = _selling_links(message) if is_mass else 0
    return buttons > 0 and buttons >= missing


def is_mass_mail(message: Message) -> bool:
    """Whether it offers a way to unsubscribe, in its headers or in its footer."""
    return authors.is_bulk(message) or footer_of(message.text).has("opt_out")


def only_presses(wording: Wording) -> bool:
    """Whether all that sounds like a problem is haste, as in "final notice", while nothing has gone wrong."""
    parts = [wording.subject, *(sentence.stated for sentence in wording.sentences)]
    return not any(
        groups & bits_of(_HARM) or groups & bits_of(("trouble", "urgent")) == bits_of(("trouble",)) for groups in parts
    )


def _subject_points(subject: str, wording: Wording) -> int:
    if wording.subject & bits_of(_CLEAR) or _REDUCTION.search(subject):
        return _CLEAR_SUBJECT
    if wording.subject & bits_of(("offer",)):
        return _LIKELY_SUBJECT
    return 1 + bool(_PRICE.search(subject)) if wording.subject & bits_of(("hype",)) else 0


def _text_points(sentences: list[Sentence]) -> int:
    clear = sum(2 + bool(each.mentioned & bits_of(_PLEAS)) for each in sentences if each.mentioned & bits_of(_CLEAR))
    hints = sum((each.mentioned & bits_of(_HINTS)).bit_count() for each in sentences)
    return clear + min(hints, _MOST_FOR_HINTS)


def _selling_links(message: Message) -> int:
    """How many links, such as buttons, call to buy or to give. They may stand after a long story."""
    links = wording_of("", message.tagged.get("a", "")[:_LINK_CHARACTERS])
    return sum(bool(each.mentioned & bits_of(_CLEAR)) for each in links.sentences)


def _is_a_record(message: Message, wording: Wording) -> bool:
    """Whether it shows what only real dealings have: a document, a number, or thanks for an order or a payment."""
    if b"application/pdf" in message.media_types or message.calendar_method:
        return True
    if wording.subject & bits_of(("receipt", "shipped", "tracking")) and not wording.subject & bits_of(("lure",)):
        return True
    dealings = bits_of(("order", "payment", "receipt", "booking", "itinerary", "parcel", "tracking"))
    if wording.subject & dealings and wording.has("total") and not wording.has("lure"):
        return True
    return any(
        groups & dealings
        and (groups & bits_of(("done",)) or (groups & bits_of(("number",)) and not groups & bits_of(_CLEAR)))
        for groups in (wording.subject, *(sentence.stated for sentence in wording.sentences))
    )


def _begins_as_a_notice(wording: Wording) -> bool:
    """Whether it tells the reader of their own affairs before it sells anything."""
    if any(each.stated & bits_of(("lure",)) for each in wording.sentences if each.start < _FIRST_TOKENS):
        return False
    if Kind.NOTIFICATION in wording.subject_kinds or wording.has("total") or wording.has("not_you"):
        return True
    if _is_about_reader(wording.subject):
        return not _sells_at_once(wording)
    return any(set(wording.kinds_of(each.stated)) - {Kind.NEWSLETTER} for each in _before_selling(wording))


def _sells_at_once(wording: Wording) -> bool:
    """Whether the text sells before it says anything else, a greeting aside."""
    opening = takewhile(lambda each: each.offset <= _GREETING_TOKENS, wording.sentences)
    first = next((each for each in opening if each.mentioned & bits_of(_CLEAR) or _is_about_reader(each.stated)), None)
    return first is not None and bool(first.mentioned & bits_of(_CLEAR))


def _before_selling(wording: Wording) -> list[Sentence]:
    return list(takewhile(lambda each: not each.mentioned & bits_of(_SELLING), wording.sentences))


def _is_about_reader(groups: int) -> bool:
    return bool(groups & (bits_of(("your",)) | ~bits_of(_IDLE)))

"""Text to words, and a message to the counts of its terms. How a term is spelled is a stored format."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from itmd.kinds import Kind
from itmd.message.kinds.recognise import kind_of
from itmd.message.limits import MAX_BODY_TERMS, MAX_FIELD_TERMS, MAX_WORD_CHARACTERS
from itmd.message.parsed import Message
from itmd.message.subjects import bare_subject
from itmd.terms import Counts, Field

if TYPE_CHECKING:
    import regex

_NAMED_RECIPIENTS = 10
_TAGGED_FIELDS = {"title": Field.TITLE, "h1": Field.H1, "h2": Field.H2, "a": Field.LINK}

# On UTF-8: ASCII letters to lower case, and the rest of ASCII but digits to spaces.
_SEPARATE = bytes(byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256)).lower()
_INVISIBLE = "\u00ad\u200c\u200d\u2060"  # soft hyphen and joiners, which stand within words
_DROP_INVISIBLE = dict.fromkeys(map(ord, _INVISIBLE))
_UNSPACED_SCRIPTS = ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar")


def words(text: str) -> list[str]:
    """The words of a text, case folded. Scripts that set no spaces give overlapping pairs of characters."""
    runs = text.encode(errors="replace").translate(_SEPARATE).decode().split()
    if text.isascii():
        return [run for run in runs if 1 < len(run) <= MAX_WORD_CHARACTERS]
    found = []
    for run in runs:
        if not run.isascii():
            found += [word for _, _, word in word_spans(run)]
        elif 1 < len(run) <= MAX_WORD_CHARACTERS:
            found.append(run)
    return found


def word_spans(text: str) -> Iterator[tuple[int, int, str]]:
    """The same words, each with its start and end in the text. Pairs of characters overlap."""
    run_pattern, character_pattern = _patterns()
    for run in run_pattern.finditer(text):
        if run["unspaced"]:
            characters = [found.span() for found in character_pattern.finditer(text, *run.span())]
            pairs = [(start, end) for (start, _), (_, end) in pairwise(characters)]
            for start, end in pairs or characters:
                if end - start <= MAX_WORD_CHARACTERS:
                    yield start, end, _fold(text[start:end])
        elif len(run[0]) <= 2 * MAX_WORD_CHARACTERS and 1 < len(word := _fold(run[0])) <= MAX_WORD_CHARACTERS:
            yield run.start(), run.end(), word


@cache
def _patterns() -> tuple[regex.Pattern[str], regex.Pattern[str]]:
    import regex  # `re` knows neither scripts nor combining marks

    scripts = "".join(rf"\p{{scx={script}}}" for script in _UNSPACED_SCRIPTS)
    unspaced = rf"[[{scripts}]&&\p{{L}}--\u02bc]"
    spaced = rf"[[\p{{L}}\p{{Nd}}]--{unspaced}]"
    run = rf"(?P<unspaced>{unspaced}[{unspaced}\p{{M}}]*)|{spaced}[{spaced}\p{{M}}{_INVISIBLE}]*"
    return regex.compile(run, regex.VERSION1), regex.compile(r"\X")


def _fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    folded = unicodedata.normalize("NFKC", word.translate(_DROP_INVISIBLE)).casefold()
    return folded.replace("i\u0307", "i")  # what folding makes of the Turkish İ


def count_terms(message: Message) -> Counts:
    """Only fields that have terms are present."""
    counts = {
        Field.BODY: _count_words(message.text, MAX_BODY_TERMS),
        Field.SUBJECT: _count_words(message.subject, MAX_FIELD_TERMS),
    }
    for name, text in message.tagged.items():
        counts[_TAGGED_FIELDS[name]] = _count_words(text, MAX_FIELD_TERMS)
    if message.attachments:
        counts[Field.ATTACHMENT] = _count_words(" ".join(message.attachments), MAX_FIELD_TERMS)
    if message.sender:
        counts[Field.SENDER] = {f"from:{message.sender}": 1, f"domain:{message.sender.rpartition('@')[2]}": 1}
    elif message.sender_name:
        counts[Field.SENDER] = {f"from:{message.sender_name.lower()}": 1}
    if message.recipients:
        people = ",".join(sorted({message.sender, *message.recipients} - {""}))
        counts[Field.RECIPIENT] = {f"to:{address}": 1 for address in message.recipients} | {f"people:{people}": 1}
    addresses = (message.sender, message.sender, *message.recipients[:_NAMED_RECIPIENTS])  # the sender counts twice
    names = [message.sender_name, *(address.rpartition(".")[0] for address in addresses)]
    counts[Field.NAMES] = _count_words(" ".join(names), MAX_FIELD_TERMS)
    if topic := bare_subject(message.subject):
        counts[Field.WHOLE_SUBJECT] = {f"subject:{topic}": 1}
    lists = {f"list:{message.list_id}": 1} if message.list_id else {}
    counts[Field.LIST] = lists | {f"group:{group}": 1 for group in message.groups}
    counts[Field.THREAD] = {f"thread:{id_}": 1 for id_ in (*message.references, message.message_id) if id_}
    counts[Field.KIND] = {f"kind:{kind_of(message)}": 1}
    return {field: terms for field, terms in counts.items() if terms}


def kind_in(counts: Counts) -> Kind:
    """The kind that `count_terms` found."""
    (term,) = counts[Field.KIND]
    return Kind(term.removeprefix("kind:"))


def _count_words(text: str, limit: int) -> Mapping[str, int]:
    counts = Counter(words(text))
    return counts if len(counts) <= limit else dict(islice(counts.items(), limit))

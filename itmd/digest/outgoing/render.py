"""A digest's contents in words: as a subject, as plain text and as HTML."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cache
from string import ascii_lowercase
from typing import TYPE_CHECKING
from urllib.parse import quote

from itmd.digest.outgoing.contents import Contents
from itmd.digest.timing import VALID_DAYS
from itmd.folders import INBOX, Role
from itmd.message.marks import subject_tag
from itmd.model.data import Purpose
from itmd.sorting.asking.questions import Question
from itmd.store.sources import Health
from itmd.text import counted, printable, shorten

if TYPE_CHECKING:
    from jinja2 import Template

MAX_FOLDERS = 12
MAX_UNREAD = 8
MAX_WAITING = 10
SENDER_WIDTH = 40
SUBJECT_WIDTH = 100
SNIPPET_WIDTH = 140


@dataclass(frozen=True)
class _Card:
    number: int
    sender: str
    day: str
    subject: str
    snippet: str
    filed_in: str  # empty for the inbox
    why: str
    choices: list[tuple[str, str, bool]]  # letter, folder, and whether it is new


class DigestText:
    """A digest in words. Each piece is one line.

    What a stranger wrote never stands at a line's start in the plain text.
    """

    def __init__(self, contents: Contents, zone: tzinfo) -> None:
        self._contents, self._zone = contents, zone
        self.doubts = [
            (
                number,
                _line(f"{doubt} {doubt.question}", 900),
                {a: _line(o.text, 500) for a, o in doubt.lettered.items()},
            )
            for number, doubt in enumerate(contents.doubts, 1)
        ]
        self.cards = [self._card(*numbered) for numbered in enumerate(contents.questions, len(self.doubts) + 1)]
        self.filed = _counts(contents.filed)
        listed = MAX_UNREAD + (len(contents.unread) == MAX_UNREAD + 1)  # rather than "and 1 more"
        self.unread = [
            (_line(folder), _line(message.author, SENDER_WIDTH), _line(message.title, SUBJECT_WIDTH))
            for folder, message in contents.unread[:listed]
        ]
        rest = Counter(folder for folder, _ in contents.unread[listed:])
        self.more_unread = f"and {rest.total():,} more: {_listed(_counts(rest.most_common()))}" if rest else ""
        self.waiting = [
            (
                f"{wait.need.capitalize()}, which you have read" if wait.is_read else wait.need.capitalize(),
                _line(wait.message.author, SENDER_WIDTH),
                _line(wait.message.title, SUBJECT_WIDTH),
            )
            for wait in contents.waiting[:MAX_WAITING]
        ]
        self.more_waiting = f"and {len(unlisted):,} more" if (unlisted := contents.waiting[MAX_WAITING:]) else ""
        self.problems = [*map(self._failure, contents.failing), *(_line(str(reply), 500) for reply in contents.unused)]
        self.gate = _line(str(contents.gate or ""))

    @property
    def title(self) -> str:
        contents, questions = self._contents, len(self.doubts) + len(self.cards)
        counts = {
            "waiting": len(contents.waiting),
            "failing": len(contents.failing),
            "filed": sum(count for _, count in contents.filed),
        }
        parts = [f"{count:,} {what}" for what, count in counts.items() if count]
        if questions:
            parts.append(counted(questions, "question"))
        return f"Your mail: {', '.join(parts) or 'all is well'}"

    @property
    def waiting_heading(self) -> str:
        return f"itmd keeps {counted(len(self._contents.waiting), 'message')} in your inbox for you to read"

    @property
    def summary(self) -> str:
        total = sum(count for _, count in self._contents.filed)
        return (
            f"itmd filed {counted(total, 'message') if total else 'nothing'} since {self._when(self._contents.since)}"
        )

    @property
    def learned(self) -> str:
        taught = [("Inbox" if name == INBOX else name, count) for name, count in self._contents.taught]
        total = sum(count for _, count in taught)
        if total == 1:
            return f"It learned from your answer what belongs in {_line(taught[0][0])}."
        return f"It learned from your {total:,} answers: {_listed(_counts(taught))}." if total else ""

    @property
    def new_folders(self) -> str:
        """What `ok` would make."""
        names = dict.fromkeys(name for card in self.cards for _, name, is_new in card.choices[:1] if is_new)
        return f"creates the new {'folders' if len(names) > 1 else 'folder'} {', '.join(names)}" if names else ""

    @property
    def can_accept_all(self) -> bool:
        return any(card.choices for card in self.cards)

    @property
    def instructions(self) -> str:
        first, second = ("a", "Travel") if self.can_accept_all else ("new Travel", "keep")
        one, two = self.cards[0].number, self.cards[:2][-1].number
        text = f'Reply with a line for each answer, such as "{one} {first}" or "{two} {second}".'
        if not self.can_accept_all:
            return text
        return f'{text} "ok" accepts every first suggestion' + (
            f", and {self.new_folders}." if self.new_folders else "."
        )

    @property
    def doubts_heading(self) -> str:
        return 'About your folders. Reply with a number and a letter, such as "1 a"'

    @property
    def footer(self) -> str:
        answering = f"You can answer for {VALID_DAYS} days. " if self.cards or self.doubts else ""
        return f"{answering}To change how often this mail comes, set schedule under [digest] in itmd's config."

    def plain(self) -> str:
        waiting = [f"  - {why}. {sender}: {subject}" for why, sender, subject in self.waiting]
        unread = [f"  - in {folder}, {sender}: {subject}" for folder, sender, subject in self.unread]
        doubts = [
            [f"{number}. {text}", *(f"   {letter}) {offer}" for letter, offer in offers.items())]
            for number, text, offers in self.doubts
        ]
        paragraphs = [
            [f"{self.doubts_heading}:"] if doubts else [],
            *doubts,
            _plain_list(self.waiting_heading, waiting, self.more_waiting),
            [f"{self.summary}: {_listed(self.filed)}." if self.filed else f"{self.summary}.", self.learned],
            self.problems,
            _plain_list("Still unread", unread, self.more_unread),
            [self.instructions] if self.cards else [],
            *map(_plain_card, self.cards),
            [self.gate, self.footer],
        ]
        return "\n\n".join("\n".join(filter(None, lines)) for lines in paragraphs if any(lines)) + "\n"

    def html(self, reply_to: str, token: str) -> str:
        def link(answer: str) -> str:
            """RFC 6068. It holds numbers and letters, and never a folder's name, so it stays short."""
            subject = quote(f"Answer {subject_tag(token)}", safe="")
            return f"mailto:{quote(reply_to, safe='@')}?subject={subject}&body={quote(answer, safe='')}"

        return _template().render(digest=self, link=link)

    def _card(self, number: int, question: Question) -> _Card:
        message = question.message
        return _Card(
            number=number,
            sender=_line(message.author, SENDER_WIDTH),
            day=self._day(message.time),
            subject=_line(message.title, SUBJECT_WIDTH),
            snippet=_line(message.snippet, SNIPPET_WIDTH),
            filed_in="" if question.place.role is Role.INBOX else _line(question.place.name),
            why="" if question.purpose is Purpose.AUDIT else question.why,  # `filed_in` says it
            choices=[
                (a, _line(s.folder), s.is_new) for a, s in zip(ascii_lowercase, question.suggestions, strict=False)
            ],
        )

    def _failure(self, health: Health) -> str:
        since = self._when(health.failing_since or 0)
        return _line(f"Failing since {since}: {health.name}. {health.error or '`itmd status` says why.'}", 500)

    def _local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(max(moment, 0), self._zone)

    def _day(self, moment: float) -> str:
        then = self._local(moment)
        is_this_year = then.year == self._local(self._contents.now).year
        return f"{then.day} {then:%B}" if is_this_year else f"{then.day} {then:%B %Y}"

    def _when(self, moment: float) -> str:
        then = self._local(moment)
        days = (self._local(self._contents.now).date() - then.date()).days
        if days <= 1:
            return "yesterday" if days == 1 else f"{then:%H:%M}"
        return f"{then:%A}" if days < 7 else self._day(moment)


@cache
def _template() -> Template:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    pages = Environment(
        loader=PackageLoader("itmd.digest"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return pages.get_template("digest.html")


def _plain_list(heading: str, lines: list[str], more: str) -> list[str]:
    return [f"{heading}:", *lines, more and f"  {more}"] if lines else []


def _plain_card(card: _Card) -> list[str]:
    choices = [f"{letter}) {'new folder ' if is_new else ''}{folder}" for letter, folder, is_new in card.choices]
    others = "keep, inbox, skip, new NAME" if card.filed_in else "keep, skip, new NAME"
    lines = [
        card.snippet and f'"{card.snippet}"',
        card.filed_in and f"Filed in {card.filed_in}. Is that right?",
        card.why,
    ]
    lines.append("   ".join([*choices, f"or {others}" if choices else others]))
    return [f"{card.number}. {card.sender}: {card.subject}", *(f"   {line}" for line in lines if line)]


def _line(text: str, width: int = 200) -> str:
    line = " ".join(printable(text).split())
    whole_words = line[:width].rpartition(" ")[0]
    return f"{whole_words}…" if len(line) > width and len(whole_words) > 0.8 * width else shorten(line, width)


def _counts(counts: list[tuple[str, int]]) -> list[tuple[str, str]]:
    rest = sum(count for _, count in counts[MAX_FOLDERS:])
    return [(_line(name), f"{count:,}") for name, count in (*counts[:MAX_FOLDERS], ("elsewhere", rest)) if count]


def _listed(counts: list[tuple[str, str]]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts)

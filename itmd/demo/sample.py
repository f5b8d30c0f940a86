"""Writes invented mail from the templates in sample.toml."""

from __future__ import annotations

import html
import random
import re
from dataclasses import dataclass
from email.header import Header
from email.utils import formataddr, formatdate, parseaddr
from importlib.resources import files
from string import Template

import msgspec

ME = "ada@example.org"


class Genre(msgspec.Struct, frozen=True):
    folder: str
    count: int
    senders: tuple[str, ...]
    subjects: tuple[str, ...]
    sentences: tuple[str, ...]
    html: bool = False
    list: str = ""
    left: float = 1 / 60  # the share of its history that is still in the inbox, since nobody files every message
    advert: bool = False  # it can be unsubscribed from, and is never opened


class _Templates(msgspec.Struct, frozen=True):
    lists: dict[str, list[str]]
    genres: dict[str, Genre]


@dataclass(frozen=True)
class SampleMail:
    raw: bytes
    folder: str  # where its reader wants it
    time: float
    is_left: bool
    is_advert: bool


class Sample:
    """The same seed gives the same mail."""

    def __init__(self, seed: int = 0) -> None:
        self._templates = msgspec.toml.decode((files("itmd.demo") / "sample.toml").read_bytes(), type=_Templates)
        self._dice = random.Random(seed)

    def history(self, start: float, end: float) -> list[SampleMail]:
        genres = [name for name, genre in self._templates.genres.items() for _ in range(genre.count)]
        self._dice.shuffle(genres)
        return [self.letter(genre, start + (end - start) * place / len(genres)) for place, genre in enumerate(genres)]

    def letter(self, genre_name: str, time: float) -> SampleMail:
        genre, dice = self._templates.genres[genre_name], self._dice
        slots = {name: dice.choice(values) for name, values in self._templates.lists.items()}

        def fill(template: str) -> str:
            return re.sub(r"\{(.*?)\}", lambda m: dice.choice(m[1].split("|")), Template(template).substitute(slots))

        subject = fill(dice.choice(genre.subjects))
        sentences = [fill(genre.sentences[i]) for i in sorted(dice.sample(range(len(genre.sentences)), 3))]
        sender = parseaddr(dice.choice(genre.senders))
        headers = {
            "Message-ID": f"<{dice.getrandbits(64):x}@sample.example.org>",
            "Date": formatdate(time),
            "From": formataddr(sender),
            "To": genre.list.replace(".", "@", 1) or ME,
            "Subject": subject if subject.isascii() else Header(subject, "utf-8").encode(),
            "List-Id": genre.list and f"<{genre.list}>",
            "List-Post": genre.list and f"<mailto:{genre.list.replace('.', '@', 1)}>",
            "List-Unsubscribe": genre.advert and f"<https://{sender[1].partition('@')[2]}/unsubscribe>",
            "Comments": "Invented for itmd's demo",
            "MIME-Version": "1.0",
            "Content-Type": f"text/{'html' if genre.html else 'plain'}; charset=utf-8",
            "Content-Transfer-Encoding": "8bit",
        }
        head = "".join(f"{name}: {value}\n" for name, value in headers.items() if value)
        body = _page(subject, sentences) if genre.html else "\n".join(sentences)
        return SampleMail(f"{head}\n{body}\n".encode(), genre.folder, time, dice.random() < genre.left, genre.advert)


def _page(heading: str, sentences: list[str]) -> str:
    paragraphs = "".join(f"<p>{html.escape(sentence)}</p>\n" for sentence in sentences)
    return f"<html><body>\n<h1>{html.escape(heading)}</h1>\n{paragraphs}</body></html>"

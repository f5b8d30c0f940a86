"""Who wrote a message, as a person would say it, and which of their streams it belongs to. Both are a stored format.

A *sender* is a list, a person's address, or a firm: its registrable domain with its display name. A *stream* is one
sender's mail of one sort, so a shop's adverts and its receipts are two, even from one address.
"""

from __future__ import annotations

import re
import unicodedata
from enum import StrEnum
from functools import lru_cache

from itmd.kinds import Kind
from itmd.message.addresses import one_spelling
from itmd.message.domains import registrable_domain

_WORD = re.compile(r"[^\W_]+")
_VIA = re.compile(r"\bvia\b", re.IGNORECASE)


class Sort(StrEnum):
    """Coarser than a kind, so that a stream is not torn apart by the wording of single messages."""

    LETTERS = "letters"
    POSTS = "posts"
    MAILINGS = "mailings"  # adverts and newsletters
    UPDATES = "updates"  # notifications that can be unsubscribed from
    NOTICES = "notices"  # receipts, alerts and all else from a program


FROM_FIRMS = (Sort.MAILINGS, Sort.UPDATES, Sort.NOTICES)
_SORTS = {
    Kind.PERSONAL: Sort.LETTERS,
    Kind.LIST: Sort.POSTS,
    Kind.PROMOTION: Sort.MAILINGS,
    Kind.NEWSLETTER: Sort.MAILINGS,
}
_SORTS_OF_BULK = {Kind.OTHER: Sort.MAILINGS, Kind.NOTIFICATION: Sort.UPDATES} | _SORTS


def stream_of(address: str, name: str, list_id: str, kind: Kind, is_bulk: bool) -> str:
    """The key of a message's stream. `is_bulk` says that it offers a way to unsubscribe."""
    sort = (_SORTS_OF_BULK if is_bulk else _SORTS).get(kind, Sort.NOTICES)
    list_id = list_id.replace(" ", "_")  # so that none can pass for a firm
    return f"{sort} {list_id or (one_spelling(address) if sort is Sort.LETTERS else firm_key(address, name))}"


def sort_of(stream: str) -> str:
    return stream.partition(" ")[0]


def streams_of_sender(stream: str) -> list[str]:
    """The streams that the firm or list of this one may have."""
    return [f"{sort} {stream.partition(' ')[2]}" for sort in FROM_FIRMS]


def firm_name(name: str) -> str:
    """The name without the person whose words it relays, as in "Ada via Chat"."""
    return _VIA.split(name)[-1].strip()


@lru_cache(maxsize=4096)
def firm_key(address: str, name: str) -> str:
    """The same for all addresses of one firm, and different for two names on one platform."""
    local, _, host = address.rpartition("@")
    # Without a name, the parts of the address that don't vary stand in.
    words = _words(firm_name(name)) if "@" not in name else []
    words = words or [word for word in _words(local.partition("+")[0]) if word.isalpha()] or _words(local)
    return f"{registrable_domain(host) or host} {' '.join(words)}"


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())

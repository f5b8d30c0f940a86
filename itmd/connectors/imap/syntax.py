"""Quoted strings, and lists of flags and keywords, as IMAP writes them."""

from __future__ import annotations

import re
from functools import lru_cache

from itmd.connectors.base import Flag
from itmd.errors import RefusedError

CLAIM_PREFIX = "itmd-"
HELD_KEYWORD = "itmd-held"
ANY_KEYWORD = r"\*"  # in PERMANENTFLAGS (§7.1)

_CLAIM = re.compile(rf"{CLAIM_PREFIX}[0-9a-f]{{8}}")
_FLAGS = {
    r"\seen": Flag.SEEN,
    r"\flagged": Flag.FLAGGED,
    r"\deleted": Flag.DELETED,
    r"\draft": Flag.DRAFT,
    HELD_KEYWORD: Flag.HELD,
}


def quoted(text: str) -> str:
    """Quote a string (§4.3). A line break can't be quoted, and would start another command."""
    if any(character in text for character in "\0\r\n"):
        raise RefusedError(f"IMAP can't spell {text!r}. Choose another name.")
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@lru_cache(maxsize=256)
def names_in(listed: bytes) -> frozenset[str]:
    """The flags and keywords of a list, in lower case, since their case does not matter (§9)."""
    return frozenset(listed.decode(errors="replace").lower().strip("()").split())


def claims_among(names: frozenset[str]) -> frozenset[str]:
    """The keywords that some itmd has set."""
    return frozenset(filter(_CLAIM.fullmatch, names))


@lru_cache(maxsize=256)
def flags_of(names: frozenset[str]) -> Flag:
    flags = Flag(sum(_FLAGS.get(name, Flag.NONE) for name in names))
    return flags | Flag.CLAIMED if claims_among(names) else flags

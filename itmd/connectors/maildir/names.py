"""The names of message files (https://cr.yp.to/proto/maildir.html).

A name is a unique part, then fields such as `,S=1234` that Dovecot and mbsync add or change, then `:2,` and flags.
"""

from __future__ import annotations

import os
import re
import secrets
import time
from functools import cache, lru_cache

from itmd.connectors.base import Flag
from itmd.connectors.maildir.sync_tools import FROM_OFFLINEIMAP, is_from_offlineimap

# Where the file system takes no colon, mbsync writes a semicolon and offlineimap an exclamation mark.
_NAME = re.compile(
    r"(?P<unique>.(?:[^,:;!]+|!(?!2,))*)(?P<fields>(?:[^:;!]+|!(?!2,))*)(?P<info>[:;!]2,(?P<letters>[^,]*))?", re.DOTALL
)
_OWN_NAME = re.compile(r"\d+\.M\d{6}P\d+R[0-9a-f]{16}\.")
_FOLDER_FIELDS = ("U=", "FMD5=")  # mbsync's and offlineimap's record of a message's place on the server
_FLAGS = {"S": Flag.SEEN, "F": Flag.FLAGGED, "T": Flag.DELETED, "D": Flag.DRAFT}


def printable(name: str) -> str:
    """A file's name as valid Unicode."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def key_of(name: str) -> str:
    return printable(_parts(name)["unique"])


def letters_of(name: str) -> str:
    """Flags are upper case. Lower case stands for the keywords of the file's folder."""
    return _parts(name)["letters"] or ""


def flags_of(name: str) -> Flag:
    return _flags(letters_of(name))


def unique_name() -> str:
    seconds, microseconds = divmod(time.time_ns() // 1000, 1_000_000)
    return f"{seconds}.M{microseconds:06}P{os.getpid()}R{secrets.token_hex(8)}.{_host()}"


def is_own_name(name: str) -> bool:
    """Whether itmd has put the file where it is."""
    return bool(_OWN_NAME.match(name))


def moved_name(name: str, letters: str) -> str:
    """A fresh name for a file in another folder. With the old `U=`, mbsync would take it for another message."""
    parts = _parts(name)
    fields = [field for field in parts["fields"].split(",")[1:] if not field.startswith(_FOLDER_FIELDS)]
    info = parts["info"][:3] + letters if parts["info"] else ""
    return ",".join([unique_name() + (FROM_OFFLINEIMAP if is_from_offlineimap(name) else ""), *fields]) + info


def with_letters(name: str, letters: str, other: str) -> str:
    """The name with these flags. If it has had none, they are marked as in the `other` name."""
    parts = _parts(name)
    mark = (parts["info"] or _parts(other)["info"])[:3]
    return parts["unique"] + parts["fields"] + mark + letters + name[parts.end() :]


def is_from_sync_tool(name: str) -> bool:
    return ",U=" in name


def _parts(name: str) -> re.Match[str]:
    parts = _NAME.match(name)
    assert parts, "a file's name is never empty"
    return parts


@lru_cache(maxsize=256)
def _flags(letters: str) -> Flag:
    return Flag(sum(flag for letter, flag in _FLAGS.items() if letter in letters))


@cache
def _host() -> str:
    return re.sub(r"[^A-Za-z0-9.-]", "_", os.uname().nodename)[:64]

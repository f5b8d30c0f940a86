"""Dovecot's own files in a Maildir (https://doc.dovecot.org/main/core/config/mailbox_formats/maildir.html)."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from string import ascii_lowercase

from itmd.connectors.maildir.disk import new_file, sync_directory
from itmd.connectors.maildir.names import unique_name
from itmd.errors import RefusedError

LOCK_WAIT_SECONDS = 5.0
_STALE_LOCK_SECONDS = 120  # as in Dovecot
_KEYWORDS = "dovecot-keywords"
_KEYWORD_LINE = re.compile(rb"^(1?\d|2[0-5]) (.+)$", re.MULTILINE)
_SUBSCRIPTIONS_HEADER = b"V\t2\n\n"


def translate_keywords(letters: str, source: Path, target: Path) -> str:
    """A file's letters as the target folder spells them. Each folder numbers its keywords in its own way."""
    used = set(letters).intersection(ascii_lowercase)
    if not used:
        return letters
    meanings, known = _read_keywords(source), _read_keywords(target)
    keywords = [meanings[letter] for letter in sorted(used) if letter in meanings]
    if any(_letter_of(keyword, known) is None for keyword in keywords):
        known = _add_keywords(target, keywords)
    unexplained = used - meanings.keys() - known.keys()  # another program's, and no keyword in the target
    translated = {_letter_of(keyword, known) or "" for keyword in keywords}
    return "".join(sorted(set(letters) - used | unexplained | translated))


def _read_keywords(folder: Path) -> dict[str, bytes]:
    try:
        lines = (folder / _KEYWORDS).read_bytes()
    except FileNotFoundError:
        return {}
    return {ascii_lowercase[int(number)]: keyword for number, keyword in _KEYWORD_LINE.findall(lines)}


def _letter_of(keyword: bytes, known: dict[str, bytes]) -> str | None:
    return next((letter for letter, other in known.items() if other.lower() == keyword.lower()), None)


def _add_keywords(folder: Path, keywords: Iterable[bytes]) -> dict[str, bytes]:
    with _locked(folder / "dovecot-uidlist.lock"):
        known = _read_keywords(folder)
        for keyword in keywords:
            if _letter_of(keyword, known) is None:
                free = [letter for letter in ascii_lowercase if letter not in known]
                if not free:
                    raise RefusedError(
                        f"{folder} has no room for another keyword, so a message would lose one. Move it yourself."
                    )
                known[free[0]] = keyword
        lines = [b"%d %b\n" % (ascii_lowercase.index(letter), known[letter]) for letter in sorted(known)]
        _replace(folder / _KEYWORDS, b"".join(lines))
    return known


def subscribe(root: Path, folder: Path) -> None:
    """Many clients show only subscribed folders. Where no server keeps such a list, none is started."""
    path = root / "subscriptions"
    if not path.is_file():
        return
    with _locked(root / "subscriptions.lock"):
        lines = path.read_bytes()
        name = os.fsencode(folder.relative_to(root))
        separator = b"." if name.startswith(b".") else b"/"
        name = name.removeprefix(b".")
        if lines.startswith(_SUBSCRIPTIONS_HEADER):
            name = name.replace(separator, b"\t")
        if name not in lines.splitlines():
            _replace(path, b"".join(line + b"\n" for line in [*lines.splitlines(), name]))


def _replace(path: Path, content: bytes) -> None:
    # Dovecot reads the file again only if its time has grown by a whole second.
    modified = max(time.time(), path.stat().st_mtime + 1 if path.exists() else 0)
    temporary = path.with_name(f"{path.name}.{unique_name()}")
    with new_file(temporary) as file:
        file.write(content)
    os.utime(temporary, (modified, modified))
    temporary.replace(path)
    sync_directory(path.parent)


@contextmanager
def _locked(lock: Path) -> Iterator[None]:
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while not _take(lock):
        if time.monotonic() > deadline:
            raise RefusedError(f"The mail server holds {lock}. Try again in a few minutes.")
        time.sleep(0.05)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _take(lock: Path) -> bool:
    try:
        if time.time() - lock.stat().st_mtime > _STALE_LOCK_SECONDS:
            lock.unlink()
    except FileNotFoundError:
        pass
    try:
        with new_file(lock) as file:
            file.write(f"{os.getpid()}:{os.uname().nodename}".encode())  # lets Dovecot see if its holder has died
    except FileExistsError:
        return False
    return True

"""What `doctor` reports of a Maildir."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from itmd.connectors.failures import some_of
from itmd.connectors.maildir.layout import Layout
from itmd.connectors.maildir.spelling import why_out_of_sync
from itmd.connectors.maildir.sync_tools import message_files
from itmd.folders import Role

_ENCRYPTED = b"CRYPTED\x03\x07"  # how Dovecot's mail_crypt starts a file
_SAMPLED_FILES = 3  # of each folder


def find_problems(layout: Layout, roles: Mapping[str, Role]) -> Iterator[str]:
    read = {name: path for name, path in layout.folders.items() if roles.get(name) is not Role.IGNORE}
    filled = {name: path for name, path in read.items() if roles.get(name) in (Role.INBOX, Role.TOPIC)}
    advice = f"Check the permissions and the mount of {layout.root}."

    if unreadable := [name for name, path in read.items() if not _is_readable(path)]:
        yield f"Can't be read, so nothing is learned there: {some_of(unreadable)}. {advice}"
    if locked := [name for name, path in filled.items() if name not in unreadable and not _allows(path, os.W_OK)]:
        yield f"Read-only, so mail can't be filed: {some_of(locked)}. {advice}"
    if encrypted := [name for name, path in read.items() if any(map(_is_encrypted, _sample(path)))]:
        yield f"Dovecot has encrypted the mail in {some_of(encrypted)}. Set the account up over IMAP instead."

    yield from filter(None, (why_out_of_sync(layout, path) for path in filled.values()))


def _allows(folder: Path, access: int) -> bool:
    needed = [folder / "cur", *filter(os.path.lexists, [folder / "new"])]
    return all(os.access(directory, access | os.X_OK) for directory in needed)


def _is_readable(folder: Path) -> bool:
    try:
        os.scandir(folder / "cur").close()
        for file in _sample(folder):
            with suppress(FileNotFoundError):  # a client has just renamed it
                file.open("rb").close()
    except OSError:
        return False
    return True


def _sample(folder: Path) -> list[Path]:
    return list(islice(filter(os.path.isfile, message_files(folder)), _SAMPLED_FILES))


def _is_encrypted(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as opened:
        return opened.read(len(_ENCRYPTED)) == _ENCRYPTED
    return False

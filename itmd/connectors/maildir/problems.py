"""What `doctor` reports of a Maildir."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from itmd.connectors.failures import some_of
from itmd.connectors.maildir.layout import Layout
from itmd.connectors.maildir.names import is_own_name
from itmd.connectors.maildir.spelling import why_out_of_sync
from itmd.connectors.maildir.sync_tools import SyncTool, message_files
from itmd.folders import INBOX, Role, to_utf7

OVERDUE_SECONDS = 24 * 3600  # for a sync tool to take up a new folder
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

    misspelled = {name: why for name, path in filled.items() if (why := why_out_of_sync(layout, path))}
    yield from misspelled.values()
    if tool := layout.sync_tool:
        # A feed's copies need not reach the server.
        feeds = tuple(f"{name}/" for name, role in roles.items() if role is Role.INBOX and name != INBOX)
        own = [name for name in filled if name not in (INBOX, *misspelled) and not f"{name}/".startswith(feeds)]
        if overdue := [name for name in own if _is_overdue(tool, filled[name])]:
            settings = "Patterns and Create Both" if tool is SyncTool.MBSYNC else "folderfilter and createfolders"
            renames = "".join(
                f" If it says that {filled[name].name} is no valid name, rename that to {to_utf7(filled[name].name)}."
                for name in overdue
                if not filled[name].name.isascii() and filled[name].name.isprintable()
            )
            yield (
                f"{tool} has not sent the mail that was filed into {some_of(overdue)} to the server. "
                f"Run it, and check {settings} in its config.{renames}"
            )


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


def _is_overdue(tool: SyncTool, folder: Path) -> bool:
    if tool.has_passed_over(folder):
        with suppress(OSError):
            filed = (file for file in message_files(folder) if is_own_name(file.name))
            return any(time.time() - file.stat().st_ctime > OVERDUE_SECONDS for file in filed)
    return False

"""Which directory holds which folder."""

from __future__ import annotations

import os
import stat
import unicodedata
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import islice
from pathlib import Path

from itmd.connectors.maildir.names import printable
from itmd.connectors.maildir.sync_tools import SyncTool, tool_of
from itmd.errors import ConnectorError
from itmd.folders import GMAIL_PREFIXES, INBOX, from_utf7, is_domain

SUBDIRECTORIES = ("tmp", "new", "cur")  # `cur` makes a directory a folder, so it is made last
KMAIL_SUFFIX = ".directory"
_BEING_DELETED = "..DOVECOT"
_MBOX_START = b"From "  # RFC 4155
_FROM_MBOX = "Use the account's IMAP server instead, or convert the mail to a Maildir, for example with mb2md."
_SNIFFED_FILES = 100

Directories = tuple[str, ...]  # the way from the root to a folder


class Style(Enum):
    """Where the folder A/B lies."""

    MAILDIR_PLUS = ".A.B"  # Dovecot, Courier
    NESTED = "A/B"  # mbsync's Verbatim, mutt
    DOTTED = "A.B"  # offlineimap, mbsync's Flatten
    LEGACY = "A/.B"  # mbsync's Legacy
    KMAIL = ".A.directory/B"


@dataclass(frozen=True)
class Layout:
    root: Path
    inbox: Path
    others: dict[Path, Directories]  # every folder but one at the root

    @cached_property
    def folders(self) -> dict[str, Path]:
        """By name. Of two directories that spell one name, such as A/B and A.B, each keeps its own spelling."""
        folders = {INBOX: self.inbox}
        names = {
            path: (_name_of(directories, self.is_dotted), _literal_name(directories))
            for path, directories in self.others.items()
        }
        for path, (name, literal) in sorted(names.items(), key=lambda item: item[1][0] != item[1][1]):
            if name != INBOX:
                folders.setdefault(literal if name in folders else name, path)
        return folders

    @cached_property
    def sync_tool(self) -> SyncTool | None:
        return tool_of([self.inbox, *self.others])

    @cached_property
    def styles(self) -> dict[Path, Style]:
        """Of the folders whose path alone shows one."""
        return {path: style for path, directories in self.others.items() if (style := _style_of(directories))}

    @cached_property
    def is_maildir_plus(self) -> bool:
        return 2 * list(self.styles.values()).count(Style.MAILDIR_PLUS) >= len(self.others)

    @cached_property
    def dotted_names(self) -> list[str]:
        """The directories at the top whose dot may separate levels."""
        return [first for first, *rest in self.others.values() if not rest and "." in first and first[0] != "."]

    @cached_property
    def is_dotted(self) -> bool:
        """Whether A.B is the folder A/B. False as long as no directory has such a name."""
        if not self.dotted_names:
            return False
        if self.sync_tool is SyncTool.OFFLINEIMAP:
            return not self.offlineimap_nests
        if self.styles:
            return False
        parents = {directories[0] for directories in self.others.values()}
        return any(
            first.upper() == INBOX or first.lower() in GMAIL_PREFIXES or (first in parents and not is_domain(name))
            for name in self.dotted_names
            for first in name.split(".")[:1]
        )

    @cached_property
    def offlineimap_nests(self) -> bool:
        """Whether it is set to `sep = /`. Otherwise it never looks into a subdirectory."""
        nested = (path for path, style in self.styles.items() if style is Style.NESTED)
        return any(map(SyncTool.OFFLINEIMAP.has_synced, nested))


def read_layout(root: Path) -> Layout:
    """Raises `OSError` if the root can't be read."""
    others = {path: directories for directories, path in _find_folders(root)}
    inbox = next((path for path, directories in others.items() if _name_of(directories, False) == INBOX), None)
    # Some set-up scripts make an empty root beside the inbox that mbsync fills.
    if _is_folder(root) and (not inbox or Style.MAILDIR_PLUS in map(_style_of, others.values())):
        inbox = root
    if not inbox:
        raise ConnectorError(_why_no_maildir(root, list(others)))
    return Layout(root, inbox, others)


def _why_no_maildir(root: Path, folders: list[Path]) -> str:
    if inboxes := sorted(path for path in folders if path.name.upper() == INBOX):
        return f"{root} is not a Maildir, but {inboxes[0].parent} is. Set the account's path to that."
    if not any(root.iterdir()):
        return f"{root} is empty, so it is not a Maildir. Mount or sync it, or correct the account's path."
    if any(map(_is_mbox, islice(root.iterdir(), _SNIFFED_FILES))):
        return f"{root} holds mbox files, and itmd sorts only Maildirs and IMAP accounts. {_FROM_MBOX}"
    return f"{root} is not a Maildir: it has no cur directory and no INBOX. Correct the account's path."


def why_file_is_no_maildir(root: Path) -> str:
    if _is_mbox(root):
        return f"{root} is an mbox file, and itmd sorts only Maildirs and IMAP accounts. {_FROM_MBOX}"
    return f"{root} is a file, not a Maildir. Set the account's path to the directory of your mail."


def _is_mbox(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(_MBOX_START)) == _MBOX_START or (path.suffix == ".mbox" and not file.tell())
    return False


def _is_folder(path: Path) -> bool:
    try:
        return (path / "cur").is_dir()
    except OSError:  # what can't be read now must not pass for deleted
        return path.name != "lost+found"


def _find_folders(root: Path) -> list[tuple[Directories, Path]]:
    """Each folder once, by the names of its directories. Links come last, so that they yield to real names."""
    real_root = root.resolve()
    visited = {_identity(path.stat()) for path in (real_root, *real_root.parents)}
    found = []
    directories: deque[tuple[Directories, Path]] = deque()
    links = directories.copy()

    def enter(levels: Directories, path: Path, is_folder: bool) -> None:
        with os.scandir(path) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if not (is_folder and entry.name in SUBDIRECTORIES) and (entry.is_symlink() or entry.is_dir()):
                    (links if entry.is_symlink() else directories).append(((*levels, entry.name), path / entry.name))

    enter((), root, _is_folder(root))
    while directories or links:
        levels, path = (directories or links).popleft()
        try:
            status = path.stat()
            if not stat.S_ISDIR(status.st_mode) or _identity(status) in visited:
                continue
            visited.add(_identity(status))
            if (is_folder := _is_folder(path)) and not path.name.startswith(_BEING_DELETED):
                found.append((levels, path))
            if not path.name.startswith(".") or (len(levels) > 1 if is_folder else _holds_kmail_children(path.name)):
                enter(levels, path, is_folder)
        except OSError:  # just removed, a broken link, or unreadable
            continue
    return found


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _holds_kmail_children(directory: str) -> bool:
    return directory.startswith(".") and directory[1:].endswith(KMAIL_SUFFIX)


def _style_of(directories: Directories) -> Style | None:
    if any(map(_holds_kmail_children, directories[:-1])):
        return Style.KMAIL
    if directories[0].startswith("."):
        return Style.MAILDIR_PLUS
    if len(directories) > 1:
        return Style.LEGACY if directories[-1].startswith(".") else Style.NESTED
    return None


def _name_of(directories: Directories, is_dotted: bool) -> str:
    first = printable(directories[0])
    if len(directories) == 1 and (is_dotted or first.startswith(".")):
        inbox = [INBOX] if first.startswith("..") else []  # mbsync keeps INBOX/A in ..A
        return usual_spelling(from_utf7("/".join([*inbox, *filter(None, first.split("."))])))
    return usual_spelling(from_utf7(_literal_name(directories)))


def _literal_name(directories: Directories) -> str:
    """The name with no level decoded or split."""
    *parents, last = map(printable, directories)
    levels = [name.removesuffix(KMAIL_SUFFIX) if _holds_kmail_children(name) else name for name in parents]
    return usual_spelling("/".join(name.removeprefix(".") for name in (*levels, last)))


def usual_spelling(folder: str) -> str:
    first, separator, rest = unicodedata.normalize("NFC", folder).partition("/")
    return (INBOX if first.upper() == INBOX else first) + separator + rest  # RFC 3501 §5.1

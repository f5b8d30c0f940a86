"""One connection and the commands that itmd sends on it.

imapclient drops answers that matter here (COPYUID, LIST-STATUS, a FETCH of `1:*`) and can't tell a refusal from a
broken connection, so commands go through the imaplib object beneath it.
"""

from __future__ import annotations

import imaplib
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from imapclient import IMAPClient
from imapclient.response_parser import parse_fetch_response

from itmd.config.schema import ImapAccount
from itmd.connectors.base import Flag
from itmd.connectors.failures import explain, quote
from itmd.connectors.imap import login, uids
from itmd.errors import ConnectorError, RefusedError

TRUSTED_SECONDS = 5  # a connection that has rested for longer is tried before it is relied on
PROBE_SECONDS = 5

Answers = dict[str, list[Any]]  # untagged responses and response codes by name, as imaplib keeps them

_UID = re.compile(rb"[( ]UID (\d+)", re.IGNORECASE)
_FLAGS = re.compile(rb"[( ]FLAGS \(([^)]*)\)", re.IGNORECASE)
_FLAG_NAMES = {rb"\seen": Flag.SEEN, rb"\flagged": Flag.FLAGGED, rb"\deleted": Flag.DELETED, rb"\draft": Flag.DRAFT}


@dataclass(frozen=True)
class FolderStatus:
    """A number is 0 where the server does not give it."""

    validity: int
    messages: int
    next_uid: int
    modseq: int


@dataclass(frozen=True)
class Selection:
    path: str
    writable: bool
    status: FolderStatus


class Session:
    """Folders are known here by their *path*: the name as the server spells it."""

    def __init__(self, settings: ImapAccount, state_dir: Path) -> None:
        self._settings = settings
        self._state_dir = state_dir
        self._client: IMAPClient | None = None
        self._last_used = 0.0
        self.selection: Selection | None = None

    def ready(self) -> IMAPClient:
        """Connect if need be. This may lose the selection, so it comes first in a series of commands."""
        if self._client and abs(time.time() - self._last_used) > TRUSTED_SECONDS:  # the wall clock counts a sleep
            self._client.socket().settimeout(PROBE_SECONDS)
            with suppress(ConnectorError):
                self.run("NOOP")
                self._client.socket().settimeout(self._settings.timeout_seconds)
        if not self._client:
            self._client = login.connect(self._settings, self._state_dir)
            self._client._imap._encoding = "utf-8"  # some servers list raw UTF-8, and want it back
            self._last_used = time.time()
            if self.offers("CONDSTORE") and self.offers("ENABLE"):
                with suppress(RefusedError):
                    self.run("ENABLE", "CONDSTORE")  # RFC 7162 §3.1
        return self._client

    def close(self) -> None:
        if self._client:
            login.hang_up(self._client)
        self._client = self.selection = None

    def offers(self, capability: str) -> bool:
        return bool((self._client or self.ready()).has_capability(capability))

    def run(self, command: str, *arguments: str, literal: bytes | None = None) -> Answers:
        """`RefusedError` for NO and BAD. Any other failure drops the connection."""
        imap = (self._client or self.ready())._imap
        imap.untagged_responses = {}
        imap.literal = literal
        try:
            outcome, said = imap._simple_command(command, *arguments)
        except BaseException as error:
            if type(error) is imaplib.IMAP4.error and " command error: BAD " in str(error):
                outcome, said = "BAD", [error]
            else:
                self.close()
                if isinstance(error, login.FAILURES):
                    raise explain(error, self._settings, login.port_of(self._settings)) from error
                raise
        self._last_used = time.time()
        if outcome != "OK":
            what = arguments[0] if command == "UID" else command
            raise RefusedError(f"{self._settings.host} refused {what}: {quote(said[-1])}.")
        answers: Answers = imap.untagged_responses
        return answers

    def select(self, path: str, *, writable: bool = False) -> FolderStatus:
        """Open a folder afresh. EXAMINE changes nothing, not even \\Recent (§6.3.2)."""
        imap = self.ready()._imap
        self.selection = None
        imap.is_readonly = True  # or imaplib takes a read-only folder for a broken connection
        answers = self.run("SELECT" if writable else "EXAMINE", quoted(path))
        imap.state = "SELECTED"
        permanent = answers.get("PERMANENTFLAGS", [rb"\Deleted"])[-1].lower()  # §7.1: if not told, all are
        if writable and ("READ-ONLY" in answers or rb"\deleted" not in permanent):
            raise RefusedError(f"{self._settings.host} lets no message leave {quote(path)}. Check your rights there.")
        if "EXISTS" not in answers:
            raise RefusedError(f"{self._settings.host} did not say what {quote(path)} holds. Try again later.")
        status = FolderStatus(
            *(int(answers.get(n, [0])[-1]) for n in ("UIDVALIDITY", "EXISTS", "UIDNEXT", "HIGHESTMODSEQ"))
        )
        self.selection = Selection(path, writable, status)
        return status

    def search(self, criteria: str) -> list[int]:
        lines = self.run("UID", "SEARCH", criteria).get("SEARCH", [])
        return sorted(int(uid) for line in lines for uid in line.partition(b"(")[0].split())

    def list_flags(self, uid_set: str, *modifiers: str) -> dict[int, Flag]:
        """By pattern, as imapclient's parser is slow on a large folder. Unsolicited lines name no UID (§7.4.2)."""
        found = {}
        for line in self.run("UID", "FETCH", uid_set, "(FLAGS)", *modifiers).get("FETCH", []):
            if isinstance(line, bytes) and (uid := _UID.search(line)) and (flags := _FLAGS.search(line)):
                found[int(uid[1])] = _parse_flags(flags[1])
        return dict(sorted(found.items()))

    def flags(self, wanted: Sequence[int]) -> dict[int, Flag]:
        found: dict[int, Flag] = {}
        for batch in uids.batches(wanted):
            listed = self.list_flags(uids.pack(batch))
            found.update((uid, listed[uid]) for uid in batch if uid in listed)
        return found

    def fetch(self, wanted: Sequence[int], items: str) -> dict[int, dict[bytes, Any]]:
        lines = self.run("UID", "FETCH", uids.pack(wanted), f"({items})").get("FETCH", [])
        try:
            parsed = parse_fetch_response(lines, normalise_times=False)
        except (imaplib.IMAP4.error, ValueError, TypeError, IndexError, RecursionError) as error:
            raise RefusedError(f"{self._settings.host} described a message in a way that can't be read.") from error
        return {uid: parsed[uid] for uid in wanted if uid in parsed}


def quoted(text: str) -> str:
    """§4.3. A line break can't be quoted, and would start another command."""
    if any(character in text for character in "\0\r\n"):
        raise RefusedError(f"IMAP can't spell {text!r}. Rename the folder.")
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@lru_cache(maxsize=256)
def _parse_flags(names: bytes) -> Flag:
    return Flag(sum({_FLAG_NAMES.get(name, Flag.NONE) for name in names.lower().split()}))

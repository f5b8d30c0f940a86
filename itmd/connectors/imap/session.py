"""One connection and the commands that itmd sends on it."""

from __future__ import annotations

import imaplib
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imapclient import IMAPClient
from imapclient.response_parser import parse_fetch_response

from itmd.config.schema import ImapAccount
from itmd.connectors.base import Flag
from itmd.connectors.failures import explain, quote
from itmd.connectors.imap import compat, login, refusals, uids
from itmd.connectors.imap.compat import Answers
from itmd.connectors.imap.syntax import ANY_KEYWORD, HELD_KEYWORD, claims_among, flags_of, names_in, quoted
from itmd.errors import ConnectorError, RefusedError, ThrottledError

TRUSTED_SECONDS = 5  # a connection that has rested for longer is tried before it is relied on
PROBE_SECONDS = 5

_UID = re.compile(rb"[( ]UID (\d+)", re.IGNORECASE)
_FLAGS = re.compile(rb"[( ]FLAGS \(([^)]*)\)", re.IGNORECASE)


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
    status: FolderStatus
    keywords: frozenset[str]  # the itmds' keywords that are in use in the folder
    permanent: frozenset[str]  # the flags that can be stored, and \* if new keywords can

    def keeps(self, keyword: str) -> bool:
        return not self.permanent.isdisjoint({keyword, ANY_KEYWORD})


class Session:
    """Folders are known here by their *path*: the name as the server spells it."""

    def __init__(self, settings: ImapAccount, state_dir: Path) -> None:
        self._settings = settings
        self._state_dir = state_dir
        self._client: IMAPClient | None = None
        self._last_used = 0.0
        self._throttled: ThrottledError | None = None
        self._throttled_at = 0.0
        self._may_examine = True
        self.selection: Selection | None = None

    def ready(self) -> IMAPClient:
        """Connect if need be. This may lose the selection, so it comes first in a series of commands."""
        self._refuse_while_throttled()
        if self._client and abs(time.time() - self._last_used) > TRUSTED_SECONDS:  # the wall clock counts a sleep
            self._probe(self._client)
            self._refuse_while_throttled()
        if not self._client:
            try:
                self._client = login.connect(self._settings, self._state_dir)
            except ThrottledError as error:
                raise self._noted(error) from None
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

    def is_gmail(self) -> bool:
        return self.offers("X-GM-EXT-1")

    def message_limit(self) -> int:
        """How many messages the server looks at in one command (RFC 9738 §3), or 0 if it has no limit."""
        capabilities = b" ".join((self._client or self.ready()).capabilities())
        return int(found[1]) if (found := re.search(rb"\bMESSAGELIMIT=(\d+)", capabilities)) else 0

    def run(self, command: str, *arguments: str, literal: bytes | None = None) -> Answers:
        """Send a command. NO and BAD are mostly a `RefusedError`. Any other failure drops the connection."""
        self._refuse_while_throttled()
        client, host = self._client or self.ready(), self._settings.host
        try:
            response = compat.send(client, command, *arguments, literal=literal)
        except BaseException as error:
            self.close()
            if isinstance(error, login.FAILURES):
                broken = explain(error, self._settings, login.port_of(self._settings))
                raise self._noted(refusals.throttling(host, quote(error)) or broken) from error  # it may say so in BYE
            raise
        self._last_used = time.time()
        if not response.is_ok:
            name = arguments[0] if command == "UID" else command
            raise self._noted(refusals.of_command(host, name, quote(response.text)))
        return response.answers

    def select(self, path: str, *, writable: bool = False) -> FolderStatus:
        """Open a folder afresh. Where that is safe, reading uses EXAMINE, which leaves even \\Recent (§6.3.2)."""
        self.ready()
        self.selection = None
        examines = self._may_examine and not writable
        answers = self.run("EXAMINE" if examines else "SELECT", quoted(path))
        if examines and "UIDNEXT" not in answers:
            # Courier. It saves UIDs only under SELECT: those that EXAMINE shows may later name other messages.
            self._may_examine = False
            return self.select(path)
        known = names_in(answers.get("FLAGS", [b""])[-1])
        permanent = names_in(answers.get("PERMANENTFLAGS", [rb"\Deleted"])[-1])  # §7.1: if not told, the usual ones
        if writable and ("READ-ONLY" in answers or r"\deleted" not in permanent):
            raise RefusedError(f"{self._settings.host} lets no message leave {quote(path)}. Check your rights there.")
        if "EXISTS" not in answers:
            raise RefusedError(f"{self._settings.host} did not say what {quote(path)} holds. Try again later.")
        if not self.offers("CONDSTORE"):
            answers.pop("HIGHESTMODSEQ", None)  # Yahoo tells it, but knows no CHANGEDSINCE
        status = FolderStatus(
            *(int(answers.get(n, [0])[-1]) for n in ("UIDVALIDITY", "EXISTS", "UIDNEXT", "HIGHESTMODSEQ"))
        )
        self.selection = Selection(path, status, claims_among(known) | known & {HELD_KEYWORD}, permanent)
        return status

    def search(self, criteria: str) -> list[int]:
        lines = self.run("UID", "SEARCH", criteria).get("SEARCH", [])
        return sorted(int(uid) for line in lines for uid in line.partition(b"(")[0].split())

    def flag_names(self, uid_set: str, *modifiers: str) -> dict[int, frozenset[str]]:
        """Each message's flags and keywords. Read by pattern, as imapclient's parser is slow on a large folder."""
        found = {}
        for line in self.run("UID", "FETCH", uid_set, "(FLAGS)", *modifiers).get("FETCH", []):
            # Unsolicited lines name no UID (§7.4.2).
            if isinstance(line, bytes) and (uid := _UID.search(line)) and (flags := _FLAGS.search(line)):
                found[int(uid[1])] = names_in(flags[1])
        return found

    def list_flags(self, uid_set: str, *modifiers: str) -> dict[int, Flag]:
        names = self.flag_names(uid_set, *modifiers)
        return {uid: flags_of(names[uid]) for uid in sorted(names)}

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

    def _probe(self, client: IMAPClient) -> None:
        """Find out quickly whether a connection has died. If so, it is dropped."""
        client.socket().settimeout(PROBE_SECONDS)
        with suppress(ConnectorError):
            self.run("NOOP")
        if self._client:
            client.socket().settimeout(self._settings.timeout_seconds)

    def _noted(self, error: ConnectorError) -> ConnectorError:
        if isinstance(error, ThrottledError):
            self._throttled, self._throttled_at = error, time.time()
        return error

    def _refuse_while_throttled(self) -> None:
        if self._throttled and (left := self._throttled.seconds - abs(time.time() - self._throttled_at)) > 0:
            raise ThrottledError(str(self._throttled), left)

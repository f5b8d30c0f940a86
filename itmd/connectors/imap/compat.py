"""Every use of the private parts of imapclient and imaplib. Check this file when either of them changes.

imapclient drops answers that matter here (COPYUID, LIST-STATUS, a FETCH of `1:*`) and can't tell a refusal from a
broken connection, so commands go through the imaplib object beneath it.
"""

from __future__ import annotations

import imaplib
from dataclasses import dataclass
from typing import Any

from imapclient import IMAPClient

Answers = dict[str, list[Any]]  # untagged responses and response codes by name, as imaplib keeps them

# One line lists all of a folder's UIDs, and imaplib's own limit is reached at about 140,000.
imaplib._MAXLINE = 64 * 1024 * 1024  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Response:
    is_ok: bool  # else the server said NO or BAD
    text: bytes
    answers: Answers


def prepare(client: IMAPClient) -> None:
    """Set up a new connection."""
    imap = client._imap
    imap.debug = 0  # or mail would reach the debug log
    imap._encoding = "utf-8"  # some servers list raw UTF-8, and want it back
    imap.is_readonly = True  # or imaplib takes a read-only folder for a broken connection
    read_line = imap._get_line

    def read_mended_line() -> bytes:
        line: bytes = read_line()
        return b"* OK " + line if line.startswith(b"[COPYUID ") else line  # as Exchange 2013 sends it

    imap._get_line = read_mended_line


def send(client: IMAPClient, command: str, *arguments: str, literal: bytes | None = None) -> Response:
    """Run one command. Raises only if the connection can't be used any more."""
    imap = client._imap
    imap.untagged_responses = {}
    imap.literal = literal
    tag = imap._command(command, *arguments)
    outcome, said = imap._get_tagged_response(tag)
    imap._check_bye()
    if outcome == "OK" and command in ("SELECT", "EXAMINE"):
        imap.state = "SELECTED"
    return Response(outcome == "OK", said[-1], imap.untagged_responses)


def read_capabilities(client: IMAPClient) -> None:
    """Ask for them again. They change with the login (§6.2.2), and imapclient may keep the earlier ones."""
    client._cached_capabilities = client._do_capabilites()


def forget_answers(client: IMAPClient) -> None:
    """Drop the untagged responses that pile up on a connection that only idles."""
    client._imap.untagged_responses.clear()

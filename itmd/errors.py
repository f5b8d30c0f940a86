"""Failures that the user can do something about. Each message names the cause and the next step."""

from __future__ import annotations

import errno
import sqlite3


class ItmdError(Exception):
    """Shown as it is, without a traceback."""


class ConfigError(ItmdError):
    """The config file is missing or wrong."""


class InputError(ItmdError):
    """An id, a folder name or a file that the user gave is wrong."""


class StoreError(ItmdError):
    """itmd's own data can't be read or written."""


class ConnectorError(ItmdError):
    """A mailbox, feed or server can't be used now. The same work may succeed later."""


class LoginError(ConnectorError):
    """The server refused the credentials, or they could not be read."""


class ThrottledError(ConnectorError):
    """The server wants no requests for a while. Nothing is wrong with this one."""

    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class RefusedError(ConnectorError):
    """The connection is fine, but this one request was refused and changed nothing."""


class UnreadableMessageError(ItmdError):
    """A message is past a limit, or can't be parsed."""


_DISK_FULL = "The disk is full. Nothing is lost: free some space, and itmd goes on from where it was."


def describe(error: BaseException) -> str:
    if isinstance(error, ItmdError):
        return str(error)
    if isinstance(error, OSError):
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            return _DISK_FULL
        where = f" for {error.filename}" if error.filename else ""
        return f"{error.strerror or error}{where}. `itmd doctor` checks paths and permissions."
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_FULL:
        return _DISK_FULL
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return "itmd's store is damaged. Your mail is not affected: `itmd run --once` restores the store."
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return "Another program has kept itmd's store locked for a minute. Close it and try again."
    if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
        return f"Can't use itmd's store ({error}). Check that data_dir is yours, writable and not on a full disk."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Nothing is lost: close other programs and try again."
    return f"A fault in itmd ({type(error).__name__}: {error}). `itmd --verbose` shows where; please report it."

"""The one place where an exception becomes a sentence with a next step."""

from __future__ import annotations

import errno
import sqlite3

from itmd.errors import ItmdError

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

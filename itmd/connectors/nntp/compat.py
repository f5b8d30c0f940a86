"""Every use of the private parts of nntplib. Check this file when that library changes."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterable

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
    import nntplib

__all__ = ["allow_lines_of", "hang_up", "nntplib", "read_article", "send_at_once"]


def allow_lines_of(size: int) -> None:
    """§3.1.1 sets no limit, and nntplib's own is 2,048 bytes."""
    nntplib._MAXLINE = size  # type: ignore[attr-defined]


def send_at_once(server: nntplib.NNTP, commands: Iterable[str]) -> None:
    """Send commands without waiting for their answers (§3.5)."""
    server._putcmd("\r\n".join(commands))  # type: ignore[attr-defined]


def read_article(server: nntplib.NNTP, into: io.BytesIO) -> None:
    """Read the answer to the oldest ARTICLE that has not been read."""
    server._getlongresp(into)  # type: ignore[attr-defined]


def hang_up(server: nntplib.NNTP) -> None:
    """Close the connection without QUIT, which would wait for an answer."""
    server._close()  # type: ignore[attr-defined]

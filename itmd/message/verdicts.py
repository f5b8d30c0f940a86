"""What the user's server thinks of a message."""

from __future__ import annotations

from itmd.message.parsed import Message


def warnings_of(message: Message) -> tuple[str, ...]:
    """The headers, in lower case, that mark it as forged or as spam."""
    return ("x-spam-flag",) if "yes" in map(str.lower, message.header("x-spam-flag")) else ()

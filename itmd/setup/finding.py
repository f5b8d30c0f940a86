"""Looks for Maildirs where mail tools usually put them."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

USUAL_PLACES = ("Maildir", "Mail", "mail", ".mail", ".maildir", ".local/share/mail")


def find_maildirs() -> list[Path]:
    """A place that is no Maildir may hold one for each account, as mbsync is often set up."""
    places = [Path.home() / place for place in USUAL_PLACES]
    if named := os.environ.get("MAILDIR"):
        places.insert(0, Path(named))
    found: dict[int, Path] = {}
    for place in places:
        with suppress(OSError):
            for path in [place] if _is_maildir(place) else filter(_is_maildir, sorted(place.iterdir())):
                found.setdefault(path.stat().st_ino, path)  # Mail and mail are one on macOS
    return list(found.values())


def _is_maildir(path: Path) -> bool:
    return any((path / inbox / "cur").is_dir() for inbox in (".", "INBOX", "Inbox", "inbox"))

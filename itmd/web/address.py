"""Where the page is served just now. The address holds the secret, so only its owner can read these files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from itmd.config.schema import Config
from itmd.locks import is_locked


@dataclass(frozen=True)
class Address:
    url: str
    launcher: Path  # a file that leads there: other users can read a browser's arguments, but not this


def directory_of(config: Config) -> Path:
    return config.data_dir / "page"


def lock_of(config: Config) -> Path:
    """Held by the one process that serves the page."""
    return directory_of(config) / "lock"


def current_address(config: Config) -> Address | None:
    directory = directory_of(config)
    try:
        return (
            Address((directory / "address").read_text(), directory / "open.html")
            if is_locked(lock_of(config))
            else None
        )
    except FileNotFoundError:
        return None


@contextmanager
def published(config: Config, url: str) -> Iterator[Address]:
    directory = directory_of(config)
    launcher = (
        '<!doctype html><html lang="en"><meta name="referrer" content="no-referrer"><title>itmd</title>'
        f'<meta http-equiv="refresh" content="0; url={url}"><a href="{url}">Open itmd</a></html>'
    )
    files = {directory / "open.html": launcher, directory / "address": url}
    try:
        for path, content in files.items():
            draft = path.with_suffix(".draft")
            draft.touch(0o600)
            draft.write_text(content)
            draft.replace(path)
        yield Address(url, directory / "open.html")
    finally:
        for path in files:
            path.unlink(missing_ok=True)

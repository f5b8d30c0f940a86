"""Where the page is served just now. The address holds the secret, so only its owner can read these files."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from itmd.config.schema import Config
from itmd.datadir import private_file
from itmd.locks import is_locked


@dataclass(frozen=True)
class Address:
    url: str
    launcher: Path  # a file that leads there: other users can read a browser's arguments, but not this


def current_address(config: Config) -> Address | None:
    paths = config.paths
    try:
        return Address(paths.page_address.read_text(), paths.page_launcher) if is_locked(paths.page_lock) else None
    except FileNotFoundError:
        return None


@contextmanager
def published(config: Config, url: str) -> Iterator[Address]:
    launcher = (
        '<!doctype html><html lang="en"><meta name="referrer" content="no-referrer"><title>itmd</title>'
        f'<meta http-equiv="refresh" content="0; url={url}"><a href="{url}">Open itmd</a></html>'
    )
    files = {config.paths.page_launcher: launcher, config.paths.page_address: url}
    try:
        for path, content in files.items():
            with private_file(path) as file:
                file.write(content)
        yield Address(url, config.paths.page_launcher)
    finally:
        for path in files:
            path.unlink(missing_ok=True)

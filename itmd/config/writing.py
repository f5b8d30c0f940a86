"""The text of a config with one more account. What the user has written stays as it is."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path

from itmd.errors import InputError

Table = Mapping[str, str | int | Path]

_FIRST_CONFIG = """\
# itmd's settings. `itmd doctor` checks them, and docs/config.md explains every key.

# Your own addresses, each in quotes. Digests go to the first, and only these can answer them.
me = [{me}]

# What itmd has learned, and its journal. Your mail stays where it is.
data_dir = {data_dir}

# after_moves_command = "notmuch new"

[filing]
# when = "arrival"             # or "delay", or "read": a day after you have read it

[digest]
# schedule = "daily at 08:00"
"""
_EXAMPLES = """
# A folder to leave alone, one to learn but never fill, and a sender whose mail always stays:
#
# [accounts.{key}.folders]
# "Old/Projects" = {{ role = "ignore" }}
# "To do" = {{ fill = false }}
#
# [[accounts.{key}.rules]]
# sender = "boss@example.org"
# folder = "INBOX"
"""


def first_config(data_dir: Path, address: str) -> str:
    """It names its data_dir, since cron and systemd don't see the XDG variables of a shell."""
    return _FIRST_CONFIG.format(data_dir=_value(data_dir), me=address and _value(address))


def with_account(text: str, name: str, table: Table, is_first: bool) -> str:
    key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)
    lines = "".join(f"{setting} = {_value(value)}\n" for setting, value in table.items())
    added = f"\n[accounts.{key}]\n{lines}{_EXAMPLES.format(key=key) if is_first else ''}"
    return text.removesuffix("\n") + "\n" + (added.replace("\n", "\r\n") if "\r\n" in text else added)


def _value(value: str | int | Path) -> str:
    if isinstance(value, Path):
        value = f"~/{value.relative_to(Path.home())}" if value.is_relative_to(Path.home()) else str(value)
    if re.search("[\ud800-\udfff]", str(value)):
        raise InputError(f"{value!r} is not UTF-8, which the config must be. Rename it, or link to it.")
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")  # JSON's escapes are also TOML's

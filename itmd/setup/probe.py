"""Tries to read every secret of a config, and prints a line for each failure. `itmd doctor` runs it as a service."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

from itmd.config.loading import load_config
from itmd.config.schema import Config
from itmd.connectors import secrets
from itmd.errors import ItmdError


def unreadable_secrets(config: Config) -> Iterator[str]:
    for name, server in config.servers.items():
        try:
            if command := getattr(server, "token_command", None):
                secrets.token(server, command)
            elif server.user and not getattr(server, "oauth", None):
                secrets.password(server)
        except ItmdError as error:
            yield f"{name.removeprefix('accounts.').removeprefix('feeds.')} has no secret: {error}"


if __name__ == "__main__":
    sys.stdout.writelines(f"{line}\n" for line in unreadable_secrets(load_config(Path(sys.argv[1]))))

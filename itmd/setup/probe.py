"""Tries to read every secret of a config, and prints a line for each failure. `itmd doctor` runs it as a service."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

from itmd.config.loading import load_config
from itmd.config.schema import Config, Server
from itmd.connectors import secrets
from itmd.errors import ItmdError


def servers_of(config: Config) -> dict[str, Server]:
    every = {**config.accounts, **config.feeds, "digest.smtp": config.digest.smtp}
    return {name: server for name, server in every.items() if isinstance(server, Server)}


def unreadable_secrets(config: Config) -> Iterator[str]:
    for name, server in servers_of(config).items():
        try:
            if command := getattr(server, "token_command", None):
                secrets.token(server, command)
            elif server.user and not getattr(server, "oauth", None):
                secrets.password(server)
        except ItmdError as error:
            yield f"{name} has no secret: {error}"


if __name__ == "__main__":
    sys.stdout.writelines(f"{line}\n" for line in unreadable_secrets(load_config(Path(sys.argv[1]))))

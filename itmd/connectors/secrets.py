"""Passwords and tokens. No error quotes a secret, or a command or its output, which may hold one."""

from __future__ import annotations

import os
from pathlib import Path
from subprocess import TimeoutExpired

from itmd.config.schema import Server
from itmd.connectors.tls import require_privacy
from itmd.errors import LoginError
from itmd.shell import run_command

COMMAND_SECONDS = 120  # long enough to unlock a keyring


def password(server: Server) -> str:
    """The first line from the server's source of secrets. Refuses if it would travel in the clear."""
    require_privacy(server)
    if server.password_command:
        return _first_line(_run(server.password_command, "password_command"), "password_command")
    if server.password_file:
        return _first_line(_read(server.password_file), f"password_file {server.password_file}")
    if server.password_env:
        return _first_line(os.fsencode(os.environ.get(server.password_env, "")), "variable named by password_env")
    raise LoginError(f"There is no password for {server.host}. Set password_command, password_file or password_env.")


def token(server: Server, command: str) -> str:
    """The OAuth2 access token that a `token_command` prints. Refuses if it would travel in the clear."""
    require_privacy(server)
    return _first_line(_run(command, "token_command"), "token_command").strip()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise LoginError(f"Can't read the password_file {path}: {error.strerror}. Correct password_file.") from error


def _run(command: str, setting: str) -> bytes:
    try:
        done = run_command(command, COMMAND_SECONDS, {}, capture=True)
    except TimeoutExpired:
        raise LoginError(
            f"The {setting} did not finish in {COMMAND_SECONDS} seconds. Is it waiting for a keyring to be unlocked?"
        ) from None
    if done.returncode:
        raise LoginError(f"The {setting} failed with status {done.returncode}. Run it in a shell to see why.")
    return done.stdout


def _first_line(data: bytes, source: str) -> str:
    try:
        line = data.decode("utf-8-sig").partition("\n")[0].rstrip("\r")
    except UnicodeDecodeError:
        raise LoginError(f"The {source} does not give UTF-8 text. Save the secret as UTF-8.") from None
    if not line.strip():
        raise LoginError(f"The {source} gives nothing. It must give the secret on its first line.")
    if any(character in line for character in "\0\1\r"):  # each would end a field of the login command
        raise LoginError(f"The {source} gives control characters. Save the secret as one line of UTF-8.")
    return line

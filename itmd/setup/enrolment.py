"""Adds an account to the config, or writes the first config."""

from __future__ import annotations

import itertools
import re
from contextlib import closing
from dataclasses import dataclass, fields
from pathlib import Path

from itmd.config.loading import bare_address, parse_config
from itmd.config.reading import read_text
from itmd.config.schema import Config
from itmd.connectors import providers
from itmd.errors import ConfigError, InputError
from itmd.setup import drafting
from itmd.setup.credentials import password_path
from itmd.setup.private import private_file
from itmd.setup.stored import STORE
from itmd.store.database import Store


@dataclass(frozen=True)
class Wish:
    """What the user has said of an account. All but the first two are keys of an IMAP account."""

    maildir: Path | None = None
    address: str | None = None
    host: str | None = None
    port: int | None = None
    security: str | None = None
    ca_file: Path | None = None
    user: str | None = None
    password_command: str | None = None
    password_file: Path | None = None
    password_env: str | None = None
    token_command: str | None = None
    client_id: str | None = None

    @property
    def imap_keys(self) -> dict[str, str | int | Path]:
        given = {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        return {key: _absolute(value) if isinstance(value, Path) else value for key, value in given.items() if value}

    @property
    def has_secret(self) -> bool:
        return any((self.password_command, self.password_file, self.password_env, self.token_command, self.client_id))

    @property
    def own_address(self) -> str:
        if self.address and not bare_address(self.address):
            raise InputError(f"{self.address!r} is not one mail address. Write it like ada@example.org.")
        return bare_address(self.address or self.user or "")

    def table(self) -> dict[str, str | int | Path]:
        """The account's table in the config. What was not said comes from the address's provider."""
        address = {"address": self.own_address} if self.own_address else {}
        if self.maildir:
            if self.imap_keys:
                raise InputError(f"A Maildir has no {next(iter(self.imap_keys))}. Give either a Maildir or a server.")
            return {"kind": "maildir", "path": _absolute(self.maildir), **address}
        if not (address or (self.host and self.user)):
            raise InputError("An IMAP account needs --address, or --host and --user.")
        usual = providers.settings_for(self.own_address) if address else {"kind": "imap"}
        if self.host and self.host != usual.get("host"):
            usual = {"kind": "imap", "host": self.host, "user": self.own_address}
        if self.has_secret:
            usual.pop("oauth", None)
        return {**usual, **self.imap_keys, **({"oauth": "microsoft"} if self.client_id else {}), **address}


@dataclass(frozen=True)
class Draft:
    """A config that has the account, and is valid. Nothing is written before `save`."""

    path: Path
    name: str
    config: Config
    text: str
    earlier_text: str | None

    @property
    def is_new(self) -> bool:
        return self.text != self.earlier_text

    def save(self) -> None:
        if _text_at(self.path) != self.earlier_text:
            raise ConfigError(f"{self.path} has changed meanwhile, and is left as it is. Run `itmd init` again.")
        with private_file(self.path.resolve()) as file:  # a link into a repository of dotfiles stays a link
            file.write(self.text)


def draft_account(path: Path, wish: Wish, name: str | None = None) -> Draft:
    """A mailbox that the config has already is not added again: two accounts would fight over it."""
    earlier, table = _text_at(path), wish.table()
    text = earlier or drafting.first_config(Config().data_dir, wish.own_address)
    base = parse_config(text, path)
    place = str(table["path"]) if wish.maildir else f"{table['user']}@{table['host']}"
    for known, settings in base.accounts.items():
        if _is_same(settings.place, place):
            return Draft(path, known, base, text, earlier)
    if name in base.accounts:
        raise InputError(f"{path} has another account called {name}. Give this one a new name with --account.")
    name = name or _free_name(base, wish, place)
    if not (wish.maildir or wish.has_secret or "oauth" in table):
        table["password_file"] = password_path(base, name)
    text = drafting.with_account(text, name, table, is_first=not base.accounts)
    return Draft(path, name, parse_config(text, path), text, earlier)


def _absolute(path: Path) -> Path:
    return path.expanduser().absolute()


def _text_at(path: Path) -> str | None:
    return read_text(path) if path.exists() else None


def _is_same(place: str, other: str) -> bool:
    if place.startswith("/") and other.startswith("/"):
        return Path(place).resolve() == Path(other).resolve()
    return place.lower() == other.lower()


def _free_name(config: Config, wish: Wish, place: str) -> str:
    telling = wish.maildir.name if wish.maildir else wish.own_address.rpartition("@")[2].partition(".")[0]
    stem = (re.sub(r"[^a-z0-9]", "", telling.lower())[:40] or "mail") if config.accounts else "home"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    taken = config.accounts.keys() | config.feeds.keys()
    return next(name for name in names if name not in taken and not _has_learned_another(config, name, place))


def _has_learned_another(config: Config, name: str, place: str) -> bool:
    """An earlier or a second config may have used that name for another mailbox."""
    if not (path := config.account_dir(name) / STORE).exists():
        return False
    with closing(Store(path)) as store:
        return not _is_same(store.fact("mailbox") or place, place)

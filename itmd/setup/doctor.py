"""What a check-up finds."""

from __future__ import annotations

import difflib
import os
import shlex
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path

from itmd.config.schema import Config, MaildirAccount, Smtp
from itmd.connectors import smtp
from itmd.connectors.maildir.layout import read_layout
from itmd.connectors.opening import open_feed, open_mailbox
from itmd.digest.addresses import route_of
from itmd.errors import InputError, describe
from itmd.folders import Role, fold, role_of, with_parents
from itmd.setup import probe, service
from itmd.setup.purging import account_dirs
from itmd.sorting.account import Account
from itmd.sorting.folder_tree import FolderTree
from itmd.store import backup
from itmd.store.database import VERSION
from itmd.store.folders import OWN_TREE
from itmd.text import counted, local_time


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"  # worth knowing, yet itmd works
    FAULT = "fault"


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    subject: str
    text: str


Check = Callable[[], Iterator[tuple[Verdict, str]]]

STALE_BACKUP_SECONDS = 3 * backup.INTERVAL_SECONDS


def check_up(config: Config, config_path: Path, accounts: Sequence[str]) -> Iterator[Finding]:
    checks: list[tuple[str, Check]] = [("config", partial(_check_config, config, config_path))]
    for name in accounts:
        checks.append((name, partial(check_mailbox, config, name)))
        checks.append((f"{name} store", partial(_check_store, config.paths.account(name).store)))
        checks += [(feed, partial(_check_feed, config, feed)) for feed in config.feeds_of(name)]
    if config.digest.smtp:
        checks.append(("digest.smtp", partial(_check_smtp, config.digest.smtp)))
    checks.append(("permissions", partial(_check_permissions, config, config_path)))
    checks.append(("service", partial(_check_service, config_path)))
    for subject, check in checks:
        try:
            yield from (Finding(verdict, subject, text) for verdict, text in check())
        except Exception as error:
            yield Finding(Verdict.FAULT, subject, describe(error))


def _check_config(config: Config, path: Path) -> Iterator[tuple[Verdict, str]]:
    yield Verdict.OK, f"{path} is valid."
    for name in config.accounts:
        if route_of(config, name) is None:
            yield Verdict.NOTE, f'{name} gets no digest, for want of your address. Add it: me = ["ada@example.org"]'


def _check_smtp(server: Smtp) -> Iterator[tuple[Verdict, str]]:
    smtp.check(server)
    yield Verdict.OK, f"{server.host} is ready to take digests."


def _check_feed(config: Config, name: str) -> Iterator[tuple[Verdict, str]]:
    with closing(open_feed(name, config.feeds[name])) as feed:
        yield Verdict.OK, f"It offers {feed.check()}."


def _check_store(path: Path) -> Iterator[tuple[Verdict, str]]:
    if not path.exists():
        yield Verdict.NOTE, "Nothing has been learned yet. Run `itmd init`."
        return
    version, copy = _version_if_sound(path), backup.backup_of(path)
    if version is None:
        yield Verdict.FAULT, f"{path} is damaged. Your mail is safe, and a running itmd restores it within a day."
    elif version > VERSION:
        yield Verdict.FAULT, f"{path} was written by a newer itmd. Upgrade itmd."
    else:
        yield Verdict.OK, f"It is sound ({path.stat().st_size / 1e6:,.1f} MB)."
    if not copy.exists():
        yield Verdict.NOTE, "There is no backup yet. The next pass makes one."
    elif _version_if_sound(copy) is None:
        yield Verdict.FAULT, f"The backup is damaged. Delete {copy}, and the next pass makes another."
    elif time.time() - (made := copy.stat().st_mtime) > STALE_BACKUP_SECONDS:
        yield Verdict.NOTE, f"The last backup is from {local_time(made)}. Has itmd run since?"
    else:
        yield Verdict.OK, f"Its backup from {local_time(made)} is sound."


def _version_if_sound(path: Path) -> int | None:
    try:
        with closing(sqlite3.connect(path)) as connection:
            if connection.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
                return None
            return int(connection.execute("PRAGMA user_version").fetchone()[0])
    except sqlite3.DatabaseError as error:
        if backup.is_corruption(error):
            return None
        raise


def _check_permissions(config: Config, config_path: Path) -> Iterator[tuple[Verdict, str]]:
    accounts = account_dirs(config)
    directories = [account.path for account in accounts]
    passwords = [server.password_file for server in probe.servers_of(config).values() if server.password_file]
    faults = [
        f"Others can read {path}. Run: chmod go= {shlex.quote(str(path))}"
        for path in dict.fromkeys([*directories, *passwords])
        if path.exists() and path.stat().st_mode & 0o077
    ]
    if config_path.stat().st_mode & 0o002:
        faults.append(f"Anyone can put commands in the config. Run: chmod go-w {shlex.quote(str(config_path))}")
    home = next(path for path in (config.data_dir, *config.data_dir.parents) if path.exists())
    faults += [
        f"itmd can't write to {path}. Make it your own, or set another data_dir."
        for path in [home, *directories, *(file for account in accounts for file in account.files())]
        if not os.access(path, os.W_OK)
    ]
    yield from ((Verdict.FAULT, fault) for fault in faults)
    if not faults:
        yield Verdict.OK, "Only you can read itmd's data and password files."


def _check_service(config_path: Path) -> Iterator[tuple[Verdict, str]]:
    if not service.is_installed_for(config_path):
        return
    if service.is_active():
        yield Verdict.OK, "It is running."
    else:
        yield (
            Verdict.FAULT,
            "It is not running. `journalctl --user -u itmd` says why; `itmd service install` starts it.",
        )
    if service.lingers():
        yield Verdict.OK, "It goes on when you log out."
    else:
        yield Verdict.NOTE, "It stops when you log out. `loginctl enable-linger` keeps it running."
    tried = service.run_as_service(probe.__name__, str(config_path.absolute()))
    for complaint in tried.stdout.splitlines():
        yield Verdict.FAULT, f"Under the service, {complaint} docs/running.md says what a service can see."
    if tried.returncode:
        yield Verdict.FAULT, f"Can't try the secrets under the service: {tried.stderr.strip()[-300:]}"
    elif not tried.stdout:
        yield Verdict.OK, "It can read every secret."


def check_mailbox(config: Config, name: str) -> Iterator[tuple[Verdict, str]]:
    settings = config.accounts[name]
    with closing(open_mailbox(name, settings, config.paths.account(name).path)) as mailbox:
        stated = mailbox.folders()
    where = settings.path if isinstance(settings, MaildirAccount) else f"{settings.user} at {settings.host}"
    yield Verdict.OK, f"{where} has {counted(len(stated), 'folder')}."

    levels = with_parents(stated)
    faults = list(_unknown_folders(settings.folders, levels))
    account = Account(config, name)
    known = {folder: role for folder, role in stated.items() if role}
    known |= {level: role for level in levels if (role := account.settings_of(level).role)}
    roles = {folder: role_of(folder, known) for folder in stated}
    faults += _unusable_rules(account, roles)
    if isinstance(settings, MaildirAccount):
        faults += _read_only_folders(settings.path, roles)
    yield from ((Verdict.FAULT, fault) for fault in faults)


def _unknown_folders(named: Mapping[str, object], levels: set[str]) -> Iterator[str]:
    spelled = {fold(level): level for level in levels}
    for folder in named:
        if (wanted := fold(folder.strip("/"))) not in spelled:
            nearest = difflib.get_close_matches(wanted, spelled, n=1)
            hint = f"Did you mean {spelled[nearest[0]]}?" if nearest else "Give its whole name, or remove them."
            yield f"The config has settings for {folder!r}, but there is no such folder. {hint}"


def _unusable_rules(account: Account, roles: Mapping[str, Role]) -> Iterator[str]:
    listed = FolderTree.of(roles)  # the store may be behind the mailbox, or missing
    for rule in account.settings.rules:
        try:
            listed.find(rule.folder, OWN_TREE)
        except InputError as error:
            yield f"The rule for {rule.sender or rule.list} keeps that mail in the inbox. {error}"


def _read_only_folders(root: Path, roles: Mapping[str, Role]) -> Iterator[str]:
    locked = [
        folder
        for folder, path in read_layout(root).folders.items()
        if roles.get(folder) in (Role.INBOX, Role.TOPIC)
        and not all(os.access(part, os.R_OK | os.W_OK | os.X_OK) for part in (path / "cur", *path.glob("new")))
    ]
    if locked:
        names = ", ".join(locked[:5]) + (f" and {len(locked) - 5} more" if len(locked) > 5 else "")
        yield f"Read-only, so mail can't be filed: {names}. Check the permissions and the mount of {root}."

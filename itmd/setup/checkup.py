"""Checks the config, the servers and itmd's own files. Changes nothing, and no fault hides another."""

from __future__ import annotations

import os
import shlex
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from itmd.config.schema import Config, Smtp
from itmd.connectors import smtp
from itmd.connectors.opening import open_feed
from itmd.digest.addresses import route_of
from itmd.failures import describe
from itmd.setup import probe, service, stored
from itmd.setup.findings import Finding, Verdict
from itmd.setup.mailbox_checks import check_mailbox
from itmd.store import backup
from itmd.store.database import VERSION
from itmd.text import local_time

Check = Callable[[], Iterator[tuple[Verdict, str]]]

STALE_BACKUP_SECONDS = 3 * backup.INTERVAL_SECONDS


def check_up(config: Config, config_path: Path, accounts: Sequence[str]) -> Iterator[Finding]:
    checks: list[tuple[str, Check]] = [("config", partial(_check_config, config, config_path))]
    for name in accounts:
        checks.append((name, partial(check_mailbox, config, name)))
        checks.append((f"{name} store", partial(_check_store, config.account_dir(name) / stored.STORE)))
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
    directories = stored.account_dirs(config)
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
        for path in [home, *directories, *(file for directory in directories for file in stored.files_of(directory))]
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

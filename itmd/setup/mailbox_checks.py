"""Whether an account's mailbox can be used, and has the folders that the config names."""

from __future__ import annotations

import difflib
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from itmd.config.schema import Config, MaildirAccount
from itmd.connectors.maildir_layout import read_layout
from itmd.connectors.opening import open_mailbox
from itmd.errors import InputError
from itmd.folders import Role, fold, role_of, with_parents
from itmd.setup.findings import Verdict
from itmd.sorting.account import Account
from itmd.sorting.naming import find_folder
from itmd.store import folders
from itmd.text import counted


def check_mailbox(config: Config, name: str) -> Iterator[tuple[Verdict, str]]:
    settings = config.accounts[name]
    with closing(open_mailbox(name, settings, config.account_dir(name))) as mailbox:
        stated = mailbox.folders()
    where = settings.path if isinstance(settings, MaildirAccount) else f"{settings.user} at {settings.host}"
    yield Verdict.OK, f"{where} has {counted(len(stated), 'folder')}."

    levels = with_parents(stated)
    faults = list(_unknown_folders(settings.folders, levels))
    # The store may be behind the mailbox, or missing, so names are looked up in a throwaway one.
    with tempfile.TemporaryDirectory() as scratch, Account(replace(config, data_dir=Path(scratch)), name) as account:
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
    with account.store.write():
        for folder, role in roles.items():
            folders.add(account.store, folder, role, folders.OWN_TREE, account.now())
    for rule in account.settings.rules:
        try:
            find_folder(account, rule.folder, folders.OWN_TREE)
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

"""A directory with a config and a Maildir, and what a mail server and a mail client would do to it."""

from __future__ import annotations

import time
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path

from itmd.config.loading import load_config
from itmd.demo.sample import ME, Sample, SampleMail
from itmd.errors import InputError
from itmd.folders import INBOX
from itmd.message.identity import identity_of
from itmd.sorting.account import Account
from itmd.store import messages
from itmd.text import DAY

HISTORY_DAYS = 180
_CONFIG = f"""# itmd's demo. The mail beside this file is invented.
data_dir = "data"
me = ["{ME}"]

[digest]
questions = 2

[accounts.sample]
kind = "maildir"
path = "Maildir"
"""


class Sandbox:
    def __init__(self, directory: Path) -> None:
        directory.mkdir(0o700, parents=True, exist_ok=True)
        if any(directory.iterdir()):
            raise InputError(f"{directory} is not empty. Give the demo a new directory.")
        self.config_path = directory / "config.toml"
        self.config_path.touch(0o600)
        self.config_path.write_text(_CONFIG)
        self._root = directory / "Maildir"
        self._sample = Sample()
        self._letters: list[SampleMail] = []
        self._serial = 0

    def account(self) -> Account:
        return Account(load_config(self.config_path), "sample")

    def write_history(self) -> list[SampleMail]:
        history = self._sample.history(time.time() - HISTORY_DAYS * DAY, time.time() - DAY)
        for letter in history:
            self._put(letter.raw, INBOX if letter.is_left else letter.folder, letter.time, not letter.is_advert)
        self._letters += history
        return history

    def deliver(self, *genres: str) -> list[SampleMail]:
        """One new message of each genre, written over the last minutes and arriving now."""
        letters = [self._sample.letter(genre, time.time() - 60 * (len(genres) - i)) for i, genre in enumerate(genres)]
        for letter in letters:
            self._put(letter.raw, INBOX, time.time())
        self._letters += letters
        return letters

    def _put(self, raw: bytes, folder: str, when: float, is_read: bool = False) -> None:
        self._serial += 1
        name = f"{int(when)}.M{self._serial}.sample"
        path = self._folder(folder) / (f"cur/{name}:2,S" if is_read else f"new/{name}")
        path.write_bytes(raw)

    def drag(self, letter: SampleMail) -> None:
        """Read it, and move it to where it belongs."""
        path = next(path for path in self._root.rglob("*") if path.is_file() and path.read_bytes() == letter.raw)
        path.rename(self._folder(letter.folder) / "cur" / f"{path.name.partition(':')[0]}:2,S")

    def reply(self, subject: str, text: str) -> None:
        mail = EmailMessage()
        mail["From"] = mail["To"] = ME
        mail["Subject"] = f"Re: {subject}"
        mail["Date"] = formatdate()
        mail["Message-ID"] = make_msgid(domain="sample.example.org")
        mail.set_content(text)
        self._put(bytes(mail), INBOX, time.time())

    def wanted_folders(self) -> dict[int | None, str]:
        """Where the sample's reader wants each message, by its id."""
        with self.account() as account:
            return {messages.id_of(account.store, identity_of(one.raw)): one.folder for one in self._letters}

    def has_folder(self, name: str) -> bool:
        return (self._root / name).exists()

    def _folder(self, name: str) -> Path:
        for part in ("cur", "new", "tmp"):
            (self._root / name / part).mkdir(parents=True, exist_ok=True)
        return self._root / name

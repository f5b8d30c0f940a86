"""The user's own mail client, which shares no code with the connectors. Messages are known by their bytes."""

import itertools
import os
from email import message_from_bytes
from pathlib import Path

from imapclient import imap_utf7

SEEN, FLAGGED, DELETED = rb"\Seen", rb"\Flagged", rb"\Deleted"


def letter(name, body="Some words."):
    head = f"From: ada@example.org\nSubject: Letter {name}\nMessage-ID: <{name}@example.org>\n"
    return f"{head}\n{body}\n".encode()


def unix(raw):
    return raw.replace(b"\r\n", b"\n")


class ImapUser:
    def __init__(self, client, prefix="", separator="."):
        self.client, self._prefix, self._separator = client, prefix, separator

    def path(self, folder):
        return folder if folder == "INBOX" else self._prefix + folder.replace("/", self._separator)

    def create(self, *folders):
        for folder in folders:
            self.client.create_folder(self.path(folder))

    def folders(self):
        paths = [path for attributes, _, path in self.client.list_folders() if rb"\Noselect" not in attributes]
        return sorted(path.removeprefix(self._prefix).replace(self._separator, "/") for path in paths)

    def copies(self, folder, raw):
        """How many are there and not marked deleted."""
        self.client.select_folder(self.path(folder), readonly=True)
        found = self.client.search(["UNDELETED", "HEADER", "Message-ID", message_from_bytes(raw)["Message-ID"]])
        return sum(unix(row[b"BODY[]"]) == raw for row in self.client.fetch(found, ["BODY.PEEK[]"]).values())

    def remove(self, folder):
        self.client.select_folder("INBOX", readonly=True)
        self.client.delete_folder(self.path(folder))

    def deliver(self, raw, folder="INBOX", flags=()):
        self.client.append(self.path(folder), raw, flags)

    def contents(self, folder):
        """Each message with its flags, those marked deleted too."""
        return [(raw, flags) for _, raw, flags in self._read(folder)]

    def live(self, folder):
        return [raw for raw, flags in self.contents(folder) if DELETED not in flags]

    def mark(self, folder, raw, *flags):
        self.client.set_flags(self._uids(folder, raw), flags)

    def copy(self, folder, raw, target):
        self.client.copy(self._uids(folder, raw), self.path(target))

    def delete(self, folder, raw):
        uids = self._uids(folder, raw)
        self.client.delete_messages(uids)
        self.client.expunge(uids)

    def _uids(self, folder, raw):
        return [uid for uid, content, _ in self._read(folder, readonly=False) if content == raw]

    def _read(self, folder, readonly=True):
        self.client.select_folder(self.path(folder), readonly=readonly)
        rows = self.client.fetch(self.client.search(), ["FLAGS", "BODY.PEEK[]"])
        return [(uid, unix(row[b"BODY[]"]), set(row[b"FLAGS"]) - {rb"\Recent"}) for uid, row in rows.items()]


class MaildirUser:
    LETTERS = (("F", FLAGGED), ("S", SEEN), ("T", DELETED))

    def __init__(self, root):
        self.root = Path(root)
        self._serial = itertools.count(1000)
        self.create("INBOX")

    def create(self, *folders):
        for folder, part in itertools.product(folders, ("cur", "new", "tmp")):
            (self._directory(folder) / part).mkdir(parents=True, exist_ok=True)

    def remove(self, folder):
        self._directory(folder).rename(self.root.with_name("removed"))

    def deliver(self, raw, folder="INBOX", flags=()):
        draft = self._directory(folder) / "tmp" / f"1700000000.M{next(self._serial)}.test"
        draft.write_bytes(raw)
        draft.rename(self._place(folder, draft.name, flags))

    def contents(self, folder):
        return [(path.read_bytes(), self._flags(path)) for path in self._files(folder)]

    def live(self, folder):
        return [raw for raw, flags in self.contents(folder) if DELETED not in flags]

    def mark(self, folder, raw, *flags):
        path = self._find(folder, raw)
        path.rename(self._place(folder, path.name.partition(":")[0], flags))

    def copy(self, folder, raw, target):
        self.deliver(raw, target, self._flags(self._find(folder, raw)))

    def delete(self, folder, raw):
        self._find(folder, raw).unlink()

    def _directory(self, folder):
        return self.root / ("" if folder == "INBOX" else "." + os.fsdecode(imap_utf7.encode(folder.replace("/", "."))))

    def _place(self, folder, name, flags):
        letters = "".join(letter for letter, flag in self.LETTERS if flag in flags)
        return self._directory(folder) / (f"cur/{name}:2,{letters}" if flags else f"new/{name}")

    def _files(self, folder):
        directory = self._directory(folder)
        return sorted([*directory.glob("cur/*"), *directory.glob("new/*")], key=lambda path: path.name)

    def _find(self, folder, raw):
        return next(path for path in self._files(folder) if path.read_bytes() == raw)

    def _flags(self, path):
        return {flag for letter, flag in self.LETTERS if letter in path.name.partition(":2,")[2]}

"""A stand-in for Gmail's IMAP, written from Google's documentation: one store of messages, and labels as folders.

It plays the harshest of Gmail's settings: a message that is expunged from its last folder goes to the trash.
"""

import re
import shlex
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from itmd.config.schema import ImapAccount
from tests.support.proxy import serving

ALL, TRASH, SPAM, SENT = "[Gmail]/All Mail", "[Gmail]/Trash", "[Gmail]/Spam", "[Gmail]/Sent Mail"
IMPORTANT, STARRED = "[Gmail]/Important", "[Gmail]/Starred"
_SYSTEM = {ALL: "All", TRASH: "Trash", SPAM: "Junk", SENT: "Sent", IMPORTANT: "Important", STARRED: "Flagged"}


@dataclass(eq=False)
class Message:
    raw: bytes
    labels: set[str]
    flags: set[str] = field(default_factory=set)
    is_recent: bool = True


class Gmail:
    def __init__(self):
        self.port = None
        self.labels = ["INBOX", *_SYSTEM]
        self.messages = []
        self.lock = threading.Lock()
        self._uids = defaultdict(dict)
        self.next_uid = defaultdict(lambda: 1)

    def settings(self, **overrides):
        login = {"user": "ada@example.org", "password_command": "echo secret"}
        return ImapAccount(host="127.0.0.1", port=self.port, security="none", **login, **overrides)

    def add(self, raw, *labels, flags=()):
        self.labels += [label for label in labels if label not in self.labels]
        self.messages.append(Message(re.sub(rb"\r?\n", b"\r\n", raw), set(labels), set(flags)))
        return self.messages[-1]

    def view(self, label):
        """The messages that a folder shows, by UID."""
        shown = [m for m in self.messages if label in m.labels or (label == ALL and not m.labels & {TRASH, SPAM})]
        old = self._uids[label]
        self._uids[label] = {message: old.get(message) or self._new_uid(label) for message in shown}
        return dict(sorted((uid, message) for message, uid in self._uids[label].items()))

    def _new_uid(self, label):
        self.next_uid[label] += 1
        return self.next_uid[label] - 1

    def talk(self, connection):
        conversation = _Conversation(self)
        with suppress(OSError), connection.makefile("rwb") as wire:
            wire.write(b"* OK Gimap ready\r\n")
            wire.flush()
            for line in wire:
                tag, command, *words = shlex.split(line.decode().replace("\\", "\\\\").replace("UID ", "", 1))
                if command == "APPEND":
                    wire.write(b"+ go ahead\r\n")
                    wire.flush()
                    words[-1] = wire.read(int(words[-1].strip("{}")) + 2)[:-2]
                with self.lock:
                    try:
                        *answers, outcome = getattr(conversation, command.lower())(*words)
                    except LookupError:
                        answers, outcome = [], "NO [TRYCREATE] No such folder"
                text = "".join(f"* {answer}\r\n" for answer in answers) + f"{tag} {outcome}\r\n"
                wire.write(text.encode("latin-1"))
                wire.flush()


class _Conversation:
    """A method for each command. It returns the untagged answers and then the tagged one."""

    def __init__(self, gmail):
        self.gmail, self.folder = gmail, None

    def capability(self):
        return "CAPABILITY IMAP4rev1 UIDPLUS MOVE SPECIAL-USE X-GM-EXT-1", "OK Success"

    def noop(self, *_):
        return ("OK Success",)

    login = subscribe = noop

    def list(self, *_):
        rows = [(f"\\{_SYSTEM[label]}" if label in _SYSTEM else "", label) for label in self.gmail.labels]
        return *(f'LIST ({use}) "/" "{label}"' for use, label in [(r"\Noselect", "[Gmail]"), *rows]), "OK Success"

    def create(self, label):
        self.gmail.labels.append(label)
        return self.noop()

    def select(self, label):
        self.folder = self._existing(label)
        shown = self.gmail.view(label)
        codes = "UIDVALIDITY 1", f"UIDNEXT {self.gmail.next_uid[label]}", r"PERMANENTFLAGS (\Seen \Deleted \*)"
        return f"{len(shown)} EXISTS", *(f"OK [{code}] Fine" for code in codes), "OK Success"

    examine = select

    def search(self, *criteria):
        tests = {
            "ALL": lambda m: True,
            "UNSEEN": lambda m: r"\Seen" not in m.flags,
            "SINCE": lambda m: m.is_recent,
            "X-GM-RAW": lambda m: m.labels <= {IMPORTANT, STARRED},
        }
        test = tests.get(criteria[0], lambda m: {flag[1:].upper() for flag in m.flags} & set(criteria))
        if criteria[0][0].isdigit():
            return " ".join(["SEARCH", *map(str, self._chosen(criteria[0]))]), "OK Success"
        return " ".join(["SEARCH", *(str(uid) for uid, m in self._chosen("1:*").items() if test(m))]), "OK Success"

    def fetch(self, uid_set, *items):
        rows = []
        for uid, message in self._chosen(uid_set).items():
            body = f" BODY[] {{{len(message.raw)}}}\r\n{message.raw.decode('latin-1')}" if "BODY" in items[-1] else ""
            if "LABELS" in items[-1]:
                names = (
                    rf"\\{_SYSTEM.get(label, 'Inbox')}" if label in (*_SYSTEM, "INBOX") else label
                    for label in message.labels
                )
                body = ' X-GM-LABELS ("{}")'.format('" "'.join(names))
            rows.append(f"{uid} FETCH (UID {uid} FLAGS ({' '.join(message.flags)}){body})")
        return *rows, "OK Success"

    def append(self, label, raw):
        self.gmail.add(raw, self._existing(label))
        return (f"OK [APPENDUID 1 {max(self.gmail.view(label))}] Success",)

    def copy(self, uid_set, label):
        before, chosen = self.gmail.view(self._existing(label)), self._chosen(uid_set)
        for message in chosen.values():
            message.labels = {label} if label in (TRASH, SPAM) else (message.labels - {TRASH, SPAM} | {label}) - {ALL}
        new = {message: uid for uid, message in self.gmail.view(label).items() if uid not in before}
        pairs = [(str(uid), str(new[message])) for uid, message in chosen.items() if message in new]
        return (f"OK [COPYUID 1 {' '.join(map(','.join, zip(*pairs, strict=True)))}] Done" if pairs else "OK Done",)

    def move(self, uid_set, label):
        chosen = self._chosen(uid_set)
        answer = self.copy(uid_set, label)
        for message in chosen.values():
            message.labels = {TRASH} if self.folder == ALL else message.labels - {self.folder}
        self.gmail.view(self.folder)
        return answer

    def store(self, uid_set, how, flag):
        for message in self._chosen(uid_set).values():
            if "Deleted" not in flag:
                (message.flags.add if how.startswith("+") else message.flags.discard)(flag.strip("()"))
                continue
            message.labels = (message.labels - {self.folder} if self.folder != ALL else None) or {TRASH}
        return self.noop()

    expunge = noop

    def _existing(self, label):
        if label not in self.gmail.labels:
            raise LookupError(label)
        return label

    def _chosen(self, uid_set):
        runs = [[int(end) for end in run.replace("*", "999999").split(":")] for run in uid_set.split(",")]
        return {uid: m for uid, m in self.gmail.view(self.folder).items() if any(r[0] <= uid <= r[-1] for r in runs)}


@contextmanager
def fake_gmail():
    gmail = Gmail()
    with serving(gmail.talk) as gmail.port:
        yield gmail

"""Measures how well kinds are told, and how long that takes.

python benchmarks/kinds.py --labelled CORPUS [--senders A,B] [--misses]   # CORPUS/<sender>/<kind>/*.eml
python benchmarks/kinds.py CORPUS...                                      # any mail: the share of each kind
python benchmarks/kinds.py --sync CORPUS                                  # any mail: what kinds add to a first sync
python benchmarks/kinds.py --adverts FILE                                 # lines of kind | subject | text
python benchmarks/kinds.py --waiting FILE [--misses]                      # JSON lines: what waits, by label

A line for --waiting has label, name, from, subject, body and bulk (whether it has List-Unsubscribe). It is dated
Tuesday, 10 March 2026. For the labels "asks" and "tells", what counts is whether it asks something.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from email.message import EmailMessage
from email.utils import formataddr
from pathlib import Path

from itmd.kinds import WAITING_KINDS, Kind
from itmd.message.kinds.asking import ask_of
from itmd.message.kinds.recognise import kind_of
from itmd.message.parse import parse
from itmd.message.verdicts import warnings_of

NAMED = (Kind.RECEIPT, Kind.SHIPPING, Kind.BOOKING, Kind.NOTIFICATION)
WITH_KINDS = "from itmd.cli.main import main; main()"
WITHOUT_KINDS = f"from itmd.message import counting; counting.kind_of = lambda message: 'other'; {WITH_KINDS}"
SYNCS = 2  # of each sort; the quickest counts


def files_in(corpus: Path) -> list[Path]:
    return sorted(path for path in corpus.rglob("*") if path.is_file())


def share(values: list[bool]) -> str:
    return f"{sum(values) / max(1, len(values)):.3f} of {len(values)}"


def measure_labelled(corpus: Path, senders: list[str], show_misses: bool) -> None:
    pairs = []
    for path in files_in(corpus):
        if not senders or path.parent.parent.name in senders:
            message = parse(path.read_bytes())
            true, said = Kind(path.parent.name), kind_of(message)
            pairs.append((true, said))
            if show_misses and true != said and not (true in WAITING_KINDS and said in WAITING_KINDS):
                print(f"{path.relative_to(corpus)}: {said}: {message.subject}")
    print("waits", share([said in WAITING_KINDS for true, said in pairs if true in WAITING_KINDS]))
    print("filed", share([said not in WAITING_KINDS for true, said in pairs if true not in WAITING_KINDS]))
    print("named", share([said == true for true, said in pairs if true in NAMED]))
    print("right", share([said == true for true, said in pairs if said in NAMED]))


def measure_adverts(file: Path) -> None:
    lines = [line for line in file.read_text(encoding="utf-8").splitlines() if line and not line.startswith("#")]
    for name, header in ("without List-Unsubscribe", ""), ("with it", "List-Unsubscribe: <https://shop.example>\n"):
        pairs = []
        for true, subject, text in (line.replace("//", "\n").split(" | ") for line in lines):
            message = parse(f"From: no-reply@shop.example\n{header}Subject: {subject}\n\n{text}".encode())
            pairs.append((true == Kind.PROMOTION, kind_of(message) is Kind.PROMOTION))
        found, mistaken = ([said for is_advert, said in pairs if is_advert is each] for each in (True, False))
        print(f"{name}: promotions are {share(found)} adverts and {share(mistaken)} other messages")


def measure_waiting(file: Path, show_misses: bool) -> None:
    waiting: dict[str, list[bool]] = defaultdict(list)
    for row in map(json.loads, filter(str.strip, file.read_text(encoding="utf-8").split("\n"))):
        mail = EmailMessage()
        mail["From"], mail["To"] = formataddr((row["name"], row["from"])), "me@example.org"
        mail["Subject"], mail["Date"] = row["subject"], "Tue, 10 Mar 2026 08:00:00 +0000"
        if row["bulk"]:
            mail["List-Unsubscribe"] = "<https://sender.example/leave>"
        mail.set_content(row["body"])
        message, label = parse(bytes(mail)), row["label"]
        kind = kind_of(message)
        waits = bool(ask_of(message)) if label in ("asks", "tells") else kind in WAITING_KINDS
        waiting[label].append(waits)
        if show_misses and waits != (label in ("action", "asks")):
            print(f"{label}: {kind}: {row['name']} <{row['from']}>: {row['subject']}: {row['body']!r}")
    for label, values in sorted(waiting.items()):
        print(f"{label}: {sum(values)} wait, {share(values)}")


def measure_shares(corpus: Path, show_misses: bool) -> None:
    messages = [parse(path.read_bytes()) for path in files_in(corpus)]
    start = time.process_time()
    kinds = [kind_of(message) for message in messages]
    marked = sum(bool(warnings_of(message)) for message in messages)
    microseconds = (time.process_time() - start) / len(messages) * 1e6
    print(f"{corpus.name}: {len(messages)} messages, {microseconds:.0f} µs of CPU each, {marked} marked by a server")
    print(", ".join(f"{kind} {count / len(kinds):.2%}" for kind, count in Counter(kinds).most_common()))
    asking = [bool(ask_of(message)) for message, kind in zip(messages, kinds, strict=True) if kind is Kind.PERSONAL]
    print(f"waits {share([kind in WAITING_KINDS for kind in kinds])}; of personal mail, {share(asking)} asks something")
    for message, kind in zip(messages, kinds, strict=True):
        if show_misses and kind in WAITING_KINDS:
            print(f"{kind}: {message.sender}: {message.subject}")


def first_sync_seconds(maildir: Path, program: str) -> float:
    """The CPU time of a first `itmd run --once`, with that of its workers."""
    with tempfile.TemporaryDirectory() as home:
        config = Path(home, "config.toml")
        config.write_text(f'[accounts.home]\nkind = "maildir"\npath = "{maildir}"\naddress = "me@example.org"\n')
        command = [sys.executable, "-c", program, "--config", str(config), "run", "--once"]
        places = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"], home)
        before = os.times()
        subprocess.run(command, env=os.environ | places, check=True, stdout=subprocess.DEVNULL)
        after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def measure_sync(corpus: Path) -> None:
    with tempfile.TemporaryDirectory() as directory:
        maildir, files = Path(directory), files_in(corpus)
        for part in ("cur", "new", "tmp"):
            (maildir / part).mkdir()
        for number, path in enumerate(files):
            shutil.copyfile(path, maildir / "cur" / f"{number}:2,S")
        runs = [[first_sync_seconds(maildir, each) for each in (WITH_KINDS, WITHOUT_KINDS)] for _ in range(SYNCS)]
    full, bare = map(min, zip(*runs, strict=True))
    print(f"{len(files)} messages: {full:.2f} s of CPU with kinds, {bare:.2f} s without, {full / bare - 1:.1%} more")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--labelled", action="store_true", help="the directories name the true kinds")
    parser.add_argument("--adverts", action="store_true", help="count the promotions in a file of labelled lines")
    parser.add_argument("--waiting", action="store_true", help="count what waits in a file of JSON lines")
    parser.add_argument("--sync", action="store_true", help="time a first sync with and without kinds")
    parser.add_argument("--senders", default="", help="only these directories of a labelled corpus")
    parser.add_argument("--misses", action="store_true", help="list the mistakes or, without labels, what would wait")
    arguments = parser.parse_args()
    for corpus in arguments.corpora:
        if arguments.sync:
            measure_sync(corpus)
        elif arguments.adverts:
            measure_adverts(corpus)
        elif arguments.waiting:
            measure_waiting(corpus, arguments.misses)
        elif arguments.labelled:
            measure_labelled(corpus, arguments.senders.replace(",", " ").split(), arguments.misses)
        else:
            measure_shares(corpus, arguments.misses)


if __name__ == "__main__":
    main()

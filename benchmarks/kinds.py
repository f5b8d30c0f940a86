"""Measures how well kinds are told, and how long that takes.

python benchmarks/kinds.py --labelled CORPUS [--senders A,B] [--misses]   # CORPUS/<sender>/<kind>/*.eml
python benchmarks/kinds.py CORPUS...                                      # any mail: the share of each kind
"""

from __future__ import annotations

import argparse
import time
from collections import Counter
from pathlib import Path

from itmd.kinds import WAITING_KINDS, Kind
from itmd.message.kinds.recognise import kind_of
from itmd.message.parse import parse
from itmd.message.verdicts import warnings_of

NAMED = (Kind.RECEIPT, Kind.SHIPPING, Kind.BOOKING, Kind.NOTIFICATION)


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


def measure_shares(corpus: Path, show_misses: bool) -> None:
    messages = [parse(path.read_bytes()) for path in files_in(corpus)]
    start = time.process_time()
    kinds = [kind_of(message) for message in messages]
    marked = sum(bool(warnings_of(message)) for message in messages)
    microseconds = (time.process_time() - start) / len(messages) * 1e6
    print(f"{corpus.name}: {len(messages)} messages, {microseconds:.0f} µs of CPU each, {marked} marked by a server")
    print(", ".join(f"{kind} {count / len(kinds):.2%}" for kind, count in Counter(kinds).most_common()))
    for message, kind in zip(messages, kinds, strict=True):
        if show_misses and kind in WAITING_KINDS:
            print(f"{kind}: {message.sender}: {message.subject}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--labelled", action="store_true", help="the directories name the true kinds")
    parser.add_argument("--senders", default="", help="only these directories of a labelled corpus")
    parser.add_argument("--misses", action="store_true", help="list the mistakes or, without labels, what would wait")
    arguments = parser.parse_args()
    for corpus in arguments.corpora:
        if arguments.labelled:
            measure_labelled(corpus, arguments.senders.replace(",", " ").split(), arguments.misses)
        else:
            measure_shares(corpus, arguments.misses)


if __name__ == "__main__":
    main()

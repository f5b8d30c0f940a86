"""Where files would be filed. Nothing is stored or moved."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from itmd.errors import ItmdError
from itmd.folders import INBOX, Role
from itmd.message.batch import in_parallel
from itmd.message.counting import count_terms
from itmd.message.documents import read_document
from itmd.message.parse import parse
from itmd.sorting.account import Account
from itmd.sorting.filing.candidates import as_if_new
from itmd.sorting.filing.decide import Decision
from itmd.sorting.filing.judge import judge
from itmd.sorting.filing.rules import tested_headers
from itmd.sorting.sync.extract import extract
from itmd.store.folders import Folder
from itmd.store.messages import Parsed, Summary
from itmd.terms import Documents

if TYPE_CHECKING:
    from itmd.sorting.models import Model

FILES_PER_CHUNK = 250
CHUNKS_AHEAD = 16


class Classified(NamedTuple):
    decision: Decision | None = None
    error: str | None = None


class _File(NamedTuple):
    parsed: Parsed | None = None
    error: str | None = None


def classify(account: Account, tree: str, paths: Iterable[str]) -> Iterator[Classified]:
    """What the daemon would decide if they arrived now, in the order of the paths."""
    remaining = iter(paths)
    chunks = iter(lambda: list(islice(remaining, FILES_PER_CHUNK)), [])
    files = chain.from_iterable(
        in_parallel(partial(_read, tested_headers(account), account.now()), chunks, CHUNKS_AHEAD)
    )
    first = list(islice(files, 1))
    # Only now, so that the children read on while scipy and the model load.
    from itmd.sorting.models import PREDICT_TOGETHER, current_model

    model, files = current_model(account, tree), chain(first, files)
    while batch := list(islice(files, PREDICT_TOGETHER)):
        yield from _judge(model, batch)


def _read(tested: Collection[str], now: float, paths: list[str]) -> list[_File]:
    files = []
    for path in paths:
        try:
            message = parse(read_document(Path(path)))
            files.append(_File(extract(message, count_terms(message), now, tested)))
        except ItmdError as error:
            files.append(_File(error=str(error)))
    return files


def _judge(model: Model, files: Sequence[_File]) -> Iterator[Classified]:
    account, tree = model.account, model.scope.tree
    inbox = account.folders.inboxes.get(tree) or Folder(0, INBOX, Role.INBOX, tree)
    read = [file.parsed for file in files if file.parsed]
    candidates = as_if_new(account, [Summary.of(parsed, account.now()) for parsed in read])
    decisions: Iterator[Decision] = iter([])
    if read:
        made = model.learner.predict(Documents.unpack([parsed.terms for parsed in read]))
        decisions = iter(judge(account, inbox, candidates, made, model.gate))
    return (Classified(next(decisions)) if file.parsed else Classified(error=file.error) for file in files)

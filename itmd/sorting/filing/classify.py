"""Where files would be filed. Nothing is stored or moved."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from itmd.errors import ItmdError
from itmd.message.batch import in_parallel
from itmd.message.counting import count_terms
from itmd.message.documents import read_document
from itmd.message.parse import parse
from itmd.model.data import NO_FOLDER
from itmd.sorting.account import Account
from itmd.sorting.filing.rules import pins_of
from itmd.terms import Documents, pack

if TYPE_CHECKING:
    from itmd.sorting.models import Model

FILES_PER_CHUNK = 250
CHUNKS_AHEAD = 16


class Guess(NamedTuple):
    folder: str | None = None
    confidence: float = 0.0
    sure: bool = False
    error: str | None = None


class _File(NamedTuple):
    terms: bytes = b""
    sender: str = ""
    list_id: str = ""
    error: str | None = None


def classify(account: Account, tree: str, paths: Iterable[str]) -> Iterator[Guess]:
    """In the order of the paths."""
    remaining = iter(paths)
    chunks = iter(lambda: list(islice(remaining, FILES_PER_CHUNK)), [])
    files = chain.from_iterable(in_parallel(_read, chunks, CHUNKS_AHEAD))
    first = list(islice(files, 1))
    # Only now, so that the children read on while scipy and the model load.
    from itmd.sorting.models import PREDICT_TOGETHER, current_model

    model, files = current_model(account, tree), chain(first, files)
    while batch := list(islice(files, PREDICT_TOGETHER)):
        yield from _guess(model, batch)


def _read(paths: list[str]) -> list[_File]:
    files = []
    for path in paths:
        try:
            message = parse(read_document(Path(path)))
            files.append(_File(pack(count_terms(message)), message.sender, message.list_id))
        except ItmdError as error:
            files.append(_File(error=str(error)))
    return files


def _guess(model: Model, files: Sequence[_File]) -> Iterator[Guess]:
    account, gate = model.account, model.gate
    every, pins = account.folders.by_id, pins_of(account, model.scope.tree)
    fillable = {folder.id for folder in every.values() if account.fills(folder)}
    made = model.learner.predict(Documents.unpack([file.terms for file in files]))
    guesses = zip(made.folders[:, 0].tolist(), gate.confidence(made).tolist(), gate.sure(made).tolist(), strict=True)
    for file, (folder, confidence, is_sure) in zip(files, guesses, strict=True):
        pin = next((pin for pin in pins if pin.covers(file.sender, file.list_id)), None)
        if file.error:
            yield Guess(error=file.error)
        elif pin and pin.folder:
            yield Guess(pin.folder.name, 1.0, pin.folder.id in fillable)
        elif folder == NO_FOLDER:
            yield Guess()
        else:
            yield Guess(every[folder].name, confidence, is_sure and folder in fillable and not pin)

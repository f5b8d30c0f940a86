"""Reading many messages on every core."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from itmd.errors import InputError, ItmdError
from itmd.kinds import Kind
from itmd.message.counting import CountedTerms
from itmd.message.documents import read_document
from itmd.message.parse import try_parse
from itmd.message.parsed import Message

Item = TypeVar("Item")
Chunk = TypeVar("Chunk")
Result = TypeVar("Result")

CHUNK_MESSAGES = 300
CHUNK_BYTES = 4 * 1024 * 1024
_INLINE_CHUNKS = 2  # up to here, starting processes costs more than it saves
_NICENESS = 4  # enough for the parent, which all results wait for, to keep a core to itself
_MAX_WORKERS = 8  # one parent can't feed more, and each holds memory


class Counted(NamedTuple):
    message: Message
    kind: Kind
    terms: bytes  # packed


def read_messages(raws: Iterable[bytes | str], spellings: dict[int, str] | None = None) -> list[Counted | str]:
    """Parse and count a chunk of messages. A string, given or returned, says why that one can't be read.

    The spelling of each term is added to `spellings`, under its key.
    """
    parsed = [raw if isinstance(raw, str) else try_parse(raw) for raw in raws]
    counted = CountedTerms([each for each in parsed if isinstance(each, Message)])
    if spellings is not None:
        spellings.update(counted.spellings())
    counts = zip(counted.kinds, counted.packed, strict=True)
    return [each if isinstance(each, str) else Counted(each, *next(counts)) for each in parsed]


def in_chunks(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Cut the items into chunks that are small enough to be read and counted together."""
    chunk: list[Item] = []
    size = 0
    for item in items:
        chunk.append(item)
        size += size_of(item)
        if len(chunk) >= CHUNK_MESSAGES or size >= CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


@contextmanager
def in_parallel(
    function: Callable[[Chunk], Result], chunks: Iterable[Chunk], ahead: int = 2
) -> Iterator[Iterator[Result]]:
    """`map` over child processes, which start at once and end with the block. Each gets so many chunks `ahead`.

    `function` must be importable by its name. `chunks` is read in the calling thread.
    """
    remaining = iter(chunks)
    first = list(islice(remaining, _INLINE_CHUNKS + 1))
    if len(first) <= _INLINE_CHUNKS or cores() == 1:
        yield map(function, chain(first, remaining))
        return
    # A fork starts at once, but would inherit the locks that other threads hold.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    workers = min(cores(), _MAX_WORKERS)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork" if can_fork else "spawn"), _start_reader)
    try:
        futures = (_submit(pool, function, chunk) for chunk in chain(first, remaining))
        yield _results(deque(islice(futures, ahead * workers)), futures)
    except BrokenExecutor as error:
        raise ItmdError("A process that was reading messages was killed, perhaps for memory. Try again.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _submit(pool: ProcessPoolExecutor, function: Callable[[Chunk], Result], chunk: Chunk) -> Future[Result]:
    # Children start within `submit` and inherit the mask, so Ctrl-C can't reach one that is still starting.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        return pool.submit(function, chunk)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _results(started: deque[Future[Result]], later: Iterator[Future[Result]]) -> Iterator[Result]:
    while started:
        started.extend(islice(later, 1))
        yield started.popleft().result()


def _start_reader() -> None:
    start_child()
    os.nice(_NICENESS)


def start_child() -> None:
    """Make this child process leave Ctrl-C to its parent, and end with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def read_terms(paths: Iterable[Path]) -> Iterator[bytes | ItmdError]:
    """The packed terms of each file, in order, or why it can't be read."""
    names = map(os.fspath, paths)  # strings are much quicker to send
    with in_parallel(_terms_of_files, in_chunks(names, len)) as results:
        yield from chain.from_iterable(results)


def _terms_of_files(names: list[str]) -> list[bytes | ItmdError]:
    read = chain.from_iterable(map(read_messages, in_chunks(map(_read_file, names), len)))
    return [InputError(each) if isinstance(each, str) else each.terms for each in read]


def _read_file(name: str) -> bytes | str:
    try:
        return read_document(Path(name))
    except ItmdError as error:
        return str(error)

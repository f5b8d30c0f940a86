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
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from itmd.errors import ItmdError
from itmd.message.counting import CountedTerms
from itmd.message.documents import read_document
from itmd.message.parse import parse
from itmd.message.parsed import Message

Item = TypeVar("Item")
Chunk = TypeVar("Chunk")
Result = TypeVar("Result")

CHUNK_MESSAGES = 300
CHUNK_BYTES = 4 * 1024 * 1024
_INLINE_CHUNKS = 2  # up to here, starting processes costs more than it saves
_NICENESS = 4  # enough for the parent, which all results wait for, to keep a core to itself
_MAX_WORKERS = 8  # one parent can't feed more, and each holds memory


def in_chunks(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """As many messages at a time as may be read and counted together."""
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


def in_parallel(function: Callable[[Chunk], Result], chunks: Iterable[Chunk], ahead: int = 2) -> Iterator[Result]:
    """`map` over child processes, which end with the iterator. For each, only so many chunks are taken `ahead`.

    `function` must be importable by its name. `chunks` is read in the calling thread.
    """
    remaining = iter(chunks)
    first = list(islice(remaining, _INLINE_CHUNKS + 1))
    if len(first) <= _INLINE_CHUNKS or cores() == 1:
        yield from map(function, chain(first, remaining))
    else:
        yield from _in_children(function, chain(first, remaining), min(cores(), _MAX_WORKERS), ahead)


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _in_children(
    function: Callable[[Chunk], Result], chunks: Iterable[Chunk], workers: int, ahead: int
) -> Iterator[Result]:
    # A fork starts at once, but would inherit the locks that other threads hold.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork" if can_fork else "spawn"), _start_reader)
    pending: deque[Future[Result]] = deque()
    try:
        for chunk in chunks:
            # Children start within `submit` and inherit the mask, so Ctrl-C can't reach one that is still starting.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                pending.append(pool.submit(function, chunk))
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            if len(pending) > ahead * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenExecutor as error:
        raise ItmdError("A process that was reading messages was killed, perhaps for memory. Try again.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_reader() -> None:
    start_child()
    os.nice(_NICENESS)


def start_child() -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""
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
    for results in in_parallel(_read_files, in_chunks(names, len)):
        yield from results


def _read_files(names: list[str]) -> list[bytes | ItmdError]:
    results: list[bytes | ItmdError] = []
    for chunk in in_chunks(map(_read_file, names), lambda read: len(read.text) if isinstance(read, Message) else 0):
        packed = iter(CountedTerms([read for read in chunk if isinstance(read, Message)]).packed)
        results += [next(packed) if isinstance(read, Message) else read for read in chunk]
    return results


def _read_file(name: str) -> Message | ItmdError:
    try:
        return parse(read_document(Path(name)))
    except ItmdError as error:
        return error

"""Slow work is done beside the requests and kept, so that a view never waits long for it."""

from __future__ import annotations

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

T = TypeVar("T")

SLOW_SECONDS = 1  # whoever offers to wait longer than this is let wait


@dataclass(frozen=True)
class Result(Generic[T]):
    value: T | None  # the latest that there is
    is_current: bool


@dataclass
class _Work:
    version: Hashable
    future: Future[Any]
    earlier: Any = None
    took: float = 0


class Lane:
    """One piece of work at a time, and the last few results."""

    def __init__(self, kept: int) -> None:
        self._kept = kept
        self._thread = ThreadPoolExecutor(1, "page")
        self._works: OrderedDict[Hashable, _Work] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, version: Hashable, work: Callable[[], T], patience: float) -> Result[T]:
        """Start the work unless this version of it is done or under way. Its error is raised once."""
        with self._lock:
            known = self._works.get(key)
            if known is None or known.version != version:
                if known:
                    known.future.cancel()
                future = self._thread.submit(self._run, key, work)
                known = replace(known, version=version, future=future) if known else _Work(version, future)
                self._works[key] = known
            self._works.move_to_end(key)
            while len(self._works) > self._kept:
                self._works.popitem(last=False)[1].future.cancel()
        is_hopeless = known.earlier is not None and known.took >= patience
        if not wait([known.future], 0 if is_hopeless else max(patience, 0)).done or known.future.cancelled():
            return Result(known.earlier, False)
        if known.future.exception():
            self.forget(key)
        return Result(known.future.result(), True)

    def _run(self, key: Hashable, work: Callable[[], T]) -> T:
        start = time.monotonic()
        value = work()
        with self._lock, suppress(KeyError):
            self._works[key].earlier, self._works[key].took = value, min(time.monotonic() - start, SLOW_SECONDS)
        return value

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._works.pop(key, None)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

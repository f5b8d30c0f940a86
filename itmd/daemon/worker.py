"""The one thread that owns an account's or a feed's connections. Everyone else only wakes it."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable

from itmd.config.schema import Config
from itmd.daemon.threads import release_memory
from itmd.errors import LoginError, describe
from itmd.sorting.account import Account

log = logging.getLogger(__name__)

GATHER_SECONDS = 0.1  # a delivery or a client's move is several events
FIRST_RETRY_SECONDS = 2
LAST_RETRY_SECONDS = 600
LOGIN_RETRY_SECONDS = 300  # providers lock an account after many wrong passwords
LONGEST_SLEEP_SECONDS = 1800  # the schedule follows the wall clock, and stalls if that is set back


class _StoppedError(BaseException):
    """Unwinds long work at a point where it can resume."""


class Worker(threading.Thread):
    def __init__(
        self, name: str, config: Config, account: str, job: Callable[[Account], object], stop: threading.Event
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._account = Account(config, account, progress=self._leave_if_stopped)
        self._job = job
        self._stopping = stop
        self._woken = threading.Event()

    def wake(self) -> None:
        self._woken.set()

    def run(self) -> None:
        retry, complaint = FIRST_RETRY_SECONDS, None
        with self._account:
            while not self._stopping.is_set():
                self._woken.clear()
                try:
                    self._job(self._account)
                except _StoppedError:
                    return
                except Exception as error:
                    if complaint != (complaint := describe(error)):
                        log.error("%s: %s", self.name, complaint)
                        log.debug("where it happened", exc_info=True)
                    self._account.close()
                    self._woken.wait(retry)
                    retry = min(2 * retry, LAST_RETRY_SECONDS)
                    self._stopping.wait(LOGIN_RETRY_SECONDS if isinstance(error, LoginError) else FIRST_RETRY_SECONDS)
                else:
                    if complaint:
                        log.info("%s: working again", self.name)
                    retry, complaint = FIRST_RETRY_SECONDS, None
                    release_memory()
                    self._woken.wait(LONGEST_SLEEP_SECONDS)
                    self._stopping.wait(GATHER_SECONDS)

    def _leave_if_stopped(self, task: str, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise _StoppedError

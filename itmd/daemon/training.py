"""Builds models in child processes, which give their memory back when they end."""

from __future__ import annotations

import logging
import multiprocessing
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, wait

from itmd.config.schema import Config
from itmd.errors import ItmdError, describe
from itmd.message.batch import start_child
from itmd.model.learner import signature
from itmd.sorting import models
from itmd.sorting.account import Account

log = logging.getLogger(__name__)


class BackgroundTrainer:
    """A `Trainer` for one account's worker. Sorting goes on with the old snapshot until the new one is there."""

    def __init__(self) -> None:
        self._running: dict[str, Future[None]] = {}

    def __call__(self, account: Account, tree: str, must_wait: bool) -> None:
        if tree in self._running and (must_wait or self._running[tree].done()):
            self._finish(account, tree, must_succeed=False)
        if tree not in self._running:
            pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), start_child)
            self._running[tree] = pool.submit(_train, account.config, account.name, tree, _signature(account.config))
            pool.shutdown(wait=False)
        if must_wait:
            self._finish(account, tree, must_succeed=True)

    def _finish(self, account: Account, tree: str, must_succeed: bool) -> None:
        running = self._running.pop(tree)
        while not wait([running], timeout=0.2).done:
            account.progress("Learning", 0, 0)
        error = running.exception()
        if isinstance(error, BrokenExecutor):
            error = ItmdError("The process that was learning was killed, perhaps for memory.")
        if error and must_succeed:
            raise error
        if error:
            log.warning("%s: %s", account.name, describe(error))


def _signature(config: Config) -> str:
    return signature(models.settings_of(config))


def _train(config: Config, name: str, tree: str, parents_signature: str) -> None:
    if _signature(config) != parents_signature:  # a child runs the code that is installed now
        raise ItmdError("itmd has been upgraded while it was running. Restart it, so that it can go on learning.")
    with Account(config, name) as account:
        models.train(account, tree)

"""The page beside the daemon's workers, or on its own."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from itmd.config.schema import Config
from itmd.daemon.stopping import stop_on_signals, stop_workers
from itmd.daemon.threads import prepare_for_threads
from itmd.daemon.training import BackgroundTrainer
from itmd.daemon.worker import Worker
from itmd.errors import ItmdError, describe
from itmd.sorting.account import Account
from itmd.sorting.filing.new_mail import Trainer, fresh_model, note_gate_summary
from itmd.sorting.health import watched
from itmd.sorting.passes import sync_then_move
from itmd.web.address import Address
from itmd.web.server import serving

log = logging.getLogger(__name__)


@contextmanager
def page_beside(config: Config, sorters: Mapping[str, Worker], dry_run: bool) -> Iterator[None]:
    """Sorting goes on without a page that can't start."""
    with ExitStack() as stack:
        if config.page.enabled:
            try:
                stack.enter_context(serving(config, {name: sorter.wake for name, sorter in sorters.items()}, dry_run))
            except (ItmdError, OSError) as error:
                log.warning("%s Sorting goes on.", describe(error))
        yield


def serve_page(config: Config, accounts: Sequence[str], announce: Callable[[Address], None]) -> None:
    """Until a signal. It makes the moves that are asked for, but files no new mail."""
    prepare_for_threads()
    stop = stop_on_signals()
    workers = {name: _helper(config, name, stop) for name in accounts}
    with ExitStack() as stack:
        address = stack.enter_context(serving(config, {name: worker.wake for name, worker in workers.items()}))
        for worker in workers.values():
            worker.start()
        stack.callback(stop_workers, list(workers.values()), stop)
        announce(address)
        stop.wait()


def _helper(config: Config, name: str, stop: threading.Event) -> Worker:
    trainer = BackgroundTrainer()
    return Worker(name, config, name, lambda account: _catch_up(account, trainer), stop)


def _catch_up(account: Account, trainer: Trainer) -> None:
    with watched(account, account.name) as problems:
        with sync_then_move(account) as report:
            pass
        problems += report.refusals
    for tree in account.folders.inboxes:
        note_gate_summary(fresh_model(account, tree, trainer))

"""Starts the workers and what wakes them, and stops them on a signal."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import UTC
from functools import partial
from itertools import product

from apscheduler.schedulers.background import BackgroundScheduler

from itmd.config.schedule import parse_schedule, zone_of
from itmd.config.schema import Config
from itmd.connectors.opening import open_mailbox
from itmd.daemon import jobs, systemd
from itmd.daemon.page import page_beside
from itmd.daemon.stopping import stop_on_signals, stop_workers
from itmd.daemon.threads import prepare_for_threads
from itmd.daemon.training import BackgroundTrainer
from itmd.daemon.worker import Worker
from itmd.digest.replies.listener import listen_for_replies
from itmd.errors import ConnectorError, ItmdError
from itmd.locks import locked
from itmd.sorting.account import Account
from itmd.sorting.passes import Report

log = logging.getLogger(__name__)

POLL_MINUTES = 5  # the safety net under the watchers; it also finds delayed filing and digests that are due
LOCK_PATIENCE_SECONDS = 1  # `itmd status` takes the lock for an instant


def run_daemon(config: Config, accounts: Sequence[str], dry_run: bool, show: Callable[[Account, Report], None]) -> None:
    prepare_for_threads()
    stop = stop_on_signals()
    config.paths.account(accounts[0]).make()
    with ExitStack() as stack:
        stack.enter_context(locked(config.paths.daemon_lock, partial(_refuse_second_daemon, config, time.monotonic())))
        sorters = {name: _sorter(config, name, dry_run, show, stop) for name in accounts}
        pullers = {
            feed: Worker(feed, config, name, partial(_pull, feed, sorters[name]), stop)
            for name in ([] if dry_run else accounts)
            for feed in config.feeds_of(name)
        }
        workers = [*sorters.values(), *pullers.values()]
        stack.callback(stop_workers, workers, stop)
        for worker in workers:
            worker.start()
        for name, sorter in sorters.items():
            mailbox = open_mailbox(name, config.accounts[name], config.paths.account(name).path)
            threading.Thread(target=mailbox.watch, args=(sorter.wake, stop), name=f"watch {name}", daemon=True).start()
        if not dry_run:
            _listen(stack, config, sorters)
        stack.callback(_schedule(config, sorters, pullers).shutdown, wait=False)
        stack.enter_context(page_beside(config, sorters, dry_run))
        log.info("Watching %s", ", ".join([*sorters, *pullers]))
        _wait_for(stop, workers)
    log.info("Stopped")


def _refuse_second_daemon(config: Config, since: float) -> None:
    if time.monotonic() - since > LOCK_PATIENCE_SECONDS:
        raise ItmdError(f"itmd is already running on {config.data_dir}. Stop it first, or use `itmd run --once`.")


def _sorter(
    config: Config, name: str, dry_run: bool, show: Callable[[Account, Report], None], stop: threading.Event
) -> Worker:
    trainer = BackgroundTrainer()
    return Worker(name, config, name, lambda account: show(account, jobs.sort_account(account, dry_run, trainer)), stop)


def _pull(feed: str, sorter: Worker, account: Account) -> None:
    try:
        if jobs.pull(account, feed):
            sorter.wake()
    finally:
        account.close()  # servers drop a connection that idles until the next pull


def _listen(stack: ExitStack, config: Config, sorters: dict[str, Worker]) -> None:
    if settings := config.digest.listen:
        try:
            stack.enter_context(listen_for_replies(config, settings, {n: s.wake for n, s in sorters.items()}))
        except ConnectorError as error:
            log.error("%s Replies in the inbox and in Sent still count.", error)


def _schedule(config: Config, sorters: dict[str, Worker], pullers: dict[str, Worker]) -> BackgroundScheduler:
    # Without misfire_grace_time=None, a job that a sleeping laptop missed would be dropped.
    scheduler = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
    for sorter in sorters.values():
        scheduler.add_job(sorter.wake, "interval", minutes=1 if config.filing.when == "delay" else POLL_MINUTES)
    for feed, puller in pullers.items():
        scheduler.add_job(puller.wake, "interval", minutes=config.feeds[feed].poll_minutes)
    if digests := parse_schedule(config.digest.schedule):
        days, zone = ",".join(map(str, digests.days)), zone_of(config.digest.timezone)  # 0 is Monday in both
        for sorter, at in product(sorters.values(), digests.times):
            scheduler.add_job(sorter.wake, "cron", day_of_week=days, hour=at.hour, minute=at.minute, timezone=zone)
    scheduler.start()
    return scheduler


def _wait_for(stop: threading.Event, workers: Sequence[Worker]) -> None:
    systemd.notify("READY=1")
    while not stop.wait(systemd.watchdog_seconds()):
        if all(worker.is_alive() for worker in workers):
            systemd.notify("WATCHDOG=1")
    systemd.notify("STOPPING=1")

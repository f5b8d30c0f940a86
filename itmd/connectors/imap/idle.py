"""Hearing of new mail at once (IDLE, RFC 2177), on a connection of its own."""

from __future__ import annotations

import logging
import selectors
import threading
import time
from collections.abc import Callable
from pathlib import Path

from imapclient import IMAPClient

from itmd.config.schema import ImapAccount
from itmd.connectors.failures import quote
from itmd.connectors.imap import compat, login
from itmd.errors import ConnectorError, ItmdError, LoginError
from itmd.folders import INBOX

log = logging.getLogger(__name__)

RENEW_SECONDS = 240.0  # finds a connection that died silently, and keeps a router from forgetting a live one
POLL_SECONDS = 60.0  # where there is no IDLE
FIRST_RETRY_SECONDS = 1.0
LAST_RETRY_SECONDS = 300.0
LOGIN_RETRY_SECONDS = 900.0  # providers lock an account after many wrong passwords
_STOP_CHECK_SECONDS = 0.25


def watch(name: str, settings: ImapAccount, state_dir: Path, wake: Callable[[], None], stop: threading.Event) -> None:
    delay = FIRST_RETRY_SECONDS
    while not stop.is_set():
        started = time.monotonic()
        try:
            _listen(login.connect(settings, state_dir), wake, stop)
        except (ItmdError, *login.FAILURES) as error:
            if time.monotonic() - started > RENEW_SECONDS:
                delay = FIRST_RETRY_SECONDS
            pause = LOGIN_RETRY_SECONDS if isinstance(error, LoginError) else delay
            log.debug("%s: not watching for %.0f s: %s", name, pause, quote(error))
            stop.wait(pause)
            delay = min(2 * delay, LAST_RETRY_SECONDS)


def _listen(client: IMAPClient, wake: Callable[[], None], stop: threading.Event) -> None:
    try:
        if client.has_capability("IDLE"):
            client.select_folder(INBOX, readonly=True)
            while not stop.is_set():
                _idle(client, wake, stop)
    finally:
        login.hang_up(client)
    while not stop.wait(POLL_SECONDS):
        wake()


def _idle(client: IMAPClient, wake: Callable[[], None], stop: threading.Event) -> None:
    client.idle()
    wake()  # what came just before is not announced
    renewal = time.time() + RENEW_SECONDS  # the wall clock counts a laptop's sleep
    with selectors.DefaultSelector() as selector:
        selector.register(client.socket(), selectors.EVENT_READ)
        while time.time() < renewal:
            if stop.is_set():
                return
            if not selector.select(_STOP_CHECK_SECONDS):
                continue
            news = client.idle_check(timeout=0)
            if not news:  # how idle_check reports a closed connection
                break
            if any(response[0] == b"BYE" for response in news):
                raise ConnectorError("The server said goodbye.")
            if any(response[0] != b"OK" for response in news):
                wake()
    client.idle_done()
    compat.forget_answers(client)

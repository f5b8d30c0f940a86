"""Replies that a mail server on this machine hands over. They are only stored here: the next pass reads them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial

from itmd.config.schema import Config, Listener
from itmd.connectors.base import FETCH_LIMIT
from itmd.connectors.smtp_listener import listening
from itmd.digest.addresses import route_of
from itmd.errors import InputError, UnreadableMessageError
from itmd.message.marks import token_in
from itmd.message.parse import parse
from itmd.sorting.account import Account
from itmd.store import digests

Wakers = Mapping[str, Callable[[], None]]  # by account


def listen_for_replies(config: Config, settings: Listener, wakers: Wakers) -> AbstractContextManager[None]:
    addresses = {route.reply_to for name in wakers if (route := route_of(config, name))}
    return listening(settings, addresses, partial(_receive, config, wakers))


def _receive(config: Config, wakers: Wakers, raw: bytes) -> None:
    raw = raw[:FETCH_LIMIT]
    try:
        token = token_in(parse(raw))
    except UnreadableMessageError:
        raise InputError("This mail is past itmd's limits, so answer in plain text") from None
    for name, wake in wakers.items() if token else ():
        with Account(config, name) as account:
            if digests.find(account.store, token or ""):
                digests.post(account.store, raw, account.now())
                wake()
                return
    raise InputError("This is no reply to a recent digest, so answer the latest one and keep its subject")

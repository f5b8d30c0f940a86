"""An empty account on a real server: the connector, the user's own client, and a proxy between them and the server."""

from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cache

import pytest

from itmd.config.schema import AccountSettings
from itmd.connectors.base import Mailbox
from itmd.connectors.opening import open_mailbox
from tests.support.courier import courier
from tests.support.cyrus import NAMESPACES, cyrus
from tests.support.dovecot import KINDS, Dovecot, dovecot
from tests.support.mail_clients import ImapUser, MaildirUser
from tests.support.proxy import Proxy, proxy_to

SERVERS = [*KINDS, *NAMESPACES, "courier"]  # the first are kinds of Dovecot
_SLASHES, _PREFIXED = {"separator": "/"}, {"prefix": "INBOX."}
_SPELLINGS = {
    "full": _SLASHES,
    "cyrus": _SLASHES,
    "prefixed": _PREFIXED,
    "cyrus-prefixed": _PREFIXED,
    "courier": _PREFIXED,
}


@dataclass
class Account:
    settings: AccountSettings
    mailbox: Mailbox
    user: ImapUser | MaildirUser
    proxy: Proxy | None = None
    server: Dovecot | None = None

    def keys(self, folder="INBOX"):
        return list(self.mailbox.changes(folder, None).flags)


@contextmanager
def imap_account(server, state_dir, kind="full", **overrides):
    with proxy_to(server.plain_port) as proxy:
        settings = server.new_account(port=proxy.port, security="none", **overrides)
        with server.client(settings) as client, closing(open_mailbox("home", settings, state_dir)) as mailbox:
            yield Account(settings, mailbox, ImapUser(client, **_SPELLINGS.get(kind, {})), proxy, server)


def _start(kind):
    return dovecot(KINDS[kind]) if kind in KINDS else cyrus(kind) if kind in NAMESPACES else courier()


@pytest.fixture(scope="session")
def shared_dovecot():
    """The server of a kind, started when first asked for."""
    with ExitStack() as stack:
        yield cache(lambda kind: stack.enter_context(_start(kind)))


@pytest.fixture
def new_account(shared_dovecot, tmp_path):
    with ExitStack() as stack:
        yield lambda kind="full", **overrides: stack.enter_context(
            imap_account(shared_dovecot(kind), tmp_path, kind, **overrides)
        )

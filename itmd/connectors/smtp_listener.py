"""Takes mail over SMTP or LMTP from this machine alone. It hands each message to one function and relays nothing."""

from __future__ import annotations

import asyncio
import logging
import socket
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from aiosmtpd.lmtp import LMTP
from aiosmtpd.smtp import SMTP, Envelope, Session

from itmd.config.schema import Listener
from itmd.errors import ConnectorError, InputError, describe

log = logging.getLogger(__name__)

MAX_BYTES = 5 * 1024 * 1024

# Returns once the message is stored durably. `InputError` refuses it for good, any other error for now.
Receiver = Callable[[bytes], None]


class _Smtp(SMTP):
    line_length_limit = MAX_BYTES  # clients write a whole HTML page on one line, whatever RFC 5321 §4.5.3.1.6 says


class _Lmtp(_Smtp, LMTP):
    """RFC 2033 §4.2: the end of the data gets a status for each recipient, also when aiosmtpd refuses it itself."""

    _recipients = 1

    async def push(self, status: str | bytes) -> None:
        times, self._recipients = self._recipients, 1
        if isinstance(status, str) and status.startswith("354") and self.envelope:
            self._recipients = len(self.envelope.rcpt_tos)
        for _ in range(times):
            await super().push(status)  # type: ignore[type-var]


class _Handler:
    def __init__(self, addresses: Collection[str], receive: Receiver) -> None:
        self._addresses = addresses
        self._receive = receive

    async def handle_RCPT(self, _: SMTP, __: Session, envelope: Envelope, address: str, options: list[str]) -> str:
        if address.lower() not in self._addresses:
            return "550 5.7.1 Only replies to itmd's digests are taken here"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _: SMTP, __: Session, envelope: Envelope) -> str:
        if envelope.mail_from == "<>":  # a bounce or an automatic reply (RFC 5321 §4.5.5)
            return "250 OK"
        try:
            await asyncio.to_thread(self._receive, envelope.original_content or b"")
        except InputError as error:
            return f"550 5.7.1 {error}"
        except Exception as error:
            log.error("A reply could not be stored: %s", describe(error))
            return "451 4.3.0 The reply could not be stored, so try again later"
        return "250 OK"


@contextmanager
def listening(settings: Listener, addresses: Collection[str], receive: Receiver) -> Iterator[None]:
    """Take mail for these addresses, given in lower case, in a thread of its own."""
    logging.getLogger("mail.log").setLevel(logging.ERROR)  # aiosmtpd warns of each wrong command, and quotes it
    protocol, handler = _Lmtp if settings.protocol == "lmtp" else _Smtp, _Handler(addresses, receive)
    stop = asyncio.Event()

    async def serve(listener: socket.socket) -> None:
        def session() -> SMTP:
            return protocol(handler, data_size_limit=MAX_BYTES, enable_SMTPUTF8=True, hostname="localhost", loop=loop)

        server = await loop.create_server(session, sock=listener)
        await stop.wait()
        server.close()

    def run(listener: socket.socket) -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(serve(listener))

    with _bound(settings) as listener:
        loop = asyncio.new_event_loop()
        thread = threading.Thread(target=run, args=(listener,), name="listener", daemon=True)
        thread.start()
        try:
            yield
        finally:
            loop.call_soon_threadsafe(stop.set)
            thread.join()


@contextmanager
def _bound(settings: Listener) -> Iterator[socket.socket]:
    with ExitStack() as stack:
        try:
            if path := settings.socket:
                listener = stack.enter_context(socket.socket(socket.AF_UNIX))
                if _is_abandoned(path):
                    path.unlink()
                listener.bind(str(path))
                stack.callback(path.unlink, missing_ok=True)
                path.chmod(0o600)  # nobody can connect before `listen`
                listener.listen()
            else:
                listener = stack.enter_context(socket.create_server(("127.0.0.1", settings.port)))
        except OSError as error:
            where, key = (settings.socket, "socket") if settings.socket else (f"port {settings.port}", "port")
            cause = str(error.strerror or error).partition(" (")[0]
            raise ConnectorError(f"Can't listen on {where}: {cause}. Set another {key} in [digest.listen].") from None
        yield listener


def _is_abandoned(path: Path) -> bool:
    """A socket that a killed process has left behind."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(str(path))
        except OSError as error:
            return isinstance(error, ConnectionRefusedError) and path.is_socket()
    return False

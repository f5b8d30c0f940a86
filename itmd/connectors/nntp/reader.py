"""One connection to a news server, with only the commands that read."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from itmd.config.schema import NntpFeed
from itmd.connectors import secrets, tls
from itmd.connectors.failures import explain, quote
from itmd.connectors.nntp import compat
from itmd.connectors.nntp.compat import nntplib
from itmd.errors import ConnectorError, LoginError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

MAX_ARTICLE_BYTES = 2 * 1024 * 1024
compat.allow_lines_of(MAX_ARTICLE_BYTES)

_ABSENT = ("411", "420", "423", "430")  # no such group, range or article


@dataclass(frozen=True, slots=True)
class OverviewLine:
    """A line of a group's overview."""

    number: int
    message_id: str
    size: int


class _BoundedBuffer(io.BytesIO):
    def write(self, data: ReadableBuffer, /) -> int:
        if self.tell() > MAX_ARTICLE_BYTES:
            raise nntplib.NNTPDataError("article too long")
        return super().write(data)


class Reader:
    def __init__(self, settings: NntpFeed) -> None:
        self._settings = settings
        self._port = settings.port or (563 if settings.security == "tls" else 119)
        self._server: nntplib.NNTP | None = None
        self._group: str | None = None

    def groups(self, pattern: str) -> list[str]:
        with self._talking() as server:
            return [row[0] for row in server.list(pattern)[1]]  # §7.6.3
        return []

    def enter(self, group: str) -> range:
        """The numbers that the group's articles may have (§6.1.1.2)."""
        with self._talking() as server:
            _, count, first, last, _ = server.group(group)
            self._group = group
            return range(first, last + 1) if count else range(0)
        return range(0)

    def overview(self, numbers: range) -> list[OverviewLine]:
        with self._talking() as server:
            rows = server.over((numbers[0], numbers[-1]))[1]  # §8.3
            entries = [_entry(number, fields) for number, fields in rows if number in numbers]
            return sorted((entry for entry in entries if entry.message_id), key=lambda entry: entry.number)
        return []

    def articles(self, entries: Sequence[OverviewLine]) -> tuple[dict[OverviewLine, bytes], list[OverviewLine]]:
        """Those that have not been cancelled or expired, and apart from them those that are too large."""
        found = {}
        too_large = [entry for entry in entries if entry.size > MAX_ARTICLE_BYTES]
        waiting = [entry for entry in entries if entry not in too_large]
        while waiting:
            with self._talking() as server:
                compat.send_at_once(server, (f"ARTICLE {entry.number}" for entry in waiting))  # saves round trips
                while waiting and self._server:
                    entry = waiting.pop(0)
                    try:
                        if raw := _next_article(server):
                            found[entry] = raw
                    except nntplib.NNTPDataError:
                        too_large.append(entry)
                        self._hang_up()  # the only way to stop the rest of it
        return found, too_large

    def close(self) -> None:
        self._hang_up()
        self._group = None

    def _hang_up(self) -> None:
        if self._server:
            with suppress(OSError):
                compat.hang_up(self._server)
        self._server = None

    @contextmanager
    def _talking(self) -> Iterator[nntplib.NNTP]:
        """Leaves the block quietly if what was asked for is not there."""
        host = self._settings.host
        try:
            server = self._server or self._connect()
            try:
                yield server
            except nntplib.NNTPTemporaryError as error:
                if not error.response.startswith(_ABSENT):
                    raise
        except (nntplib.NNTPTemporaryError, nntplib.NNTPPermanentError) as error:
            self.close()
            said = quote(error.response)
            if said.startswith("480"):  # §3.2.1
                raise LoginError(f"{host} wants a login: {said}. Set user and password_command.") from error
            step = 'Set security = "tls".' if said.startswith("483") else "Check that you may read news there."
            raise ConnectorError(f"{host} answered {said}. {step}") from error
        except (nntplib.NNTPError, OSError, EOFError, ValueError, TypeError) as error:
            self.close()
            raise explain(error, self._settings, self._port) from error

    def _connect(self) -> nntplib.NNTP:
        settings = self._settings
        password = secrets.password(settings) if settings.user else ""
        context, timeout = tls.context_for(settings), settings.timeout_seconds
        server: nntplib.NNTP
        if settings.security == "tls":
            server = nntplib.NNTP_SSL(settings.host, self._port, ssl_context=context, readermode=True, timeout=timeout)
        else:
            server = nntplib.NNTP(settings.host, self._port, readermode=True, timeout=timeout)
        self._server = server
        try:
            if settings.security == "starttls":
                self._start_tls(server)
            if settings.user:
                self._log_in(server, password)
        except ConnectorError:
            self.close()
            raise
        if self._group:
            server.group(self._group)
        return server

    def _start_tls(self, server: nntplib.NNTP) -> None:
        try:
            server.starttls(tls.context_for(self._settings))  # RFC 4642 §2.2
        except nntplib.NNTPError as error:
            raise ConnectorError(
                f'{self._settings.host} does not offer STARTTLS. Try security = "tls", usually on port 563.'
            ) from error

    def _log_in(self, server: nntplib.NNTP, password: str) -> None:
        try:
            server.login(self._settings.user, password, usenetrc=False)  # RFC 4643 §2.3
        except nntplib.NNTPError as error:
            raise LoginError(
                f"{self._settings.host} refused the login of {self._settings.user}: "
                f"{quote(error.response, password)}. Check the user name and the password."
            ) from None


def _next_article(server: nntplib.NNTP) -> bytes | None:
    buffer = _BoundedBuffer()
    try:
        compat.read_article(server, buffer)
    except nntplib.NNTPTemporaryError as error:
        if error.response.startswith(_ABSENT):
            return None
        raise
    return buffer.getvalue().replace(b"\r\n", b"\n").replace(b"\0", b"")  # IMAP takes no NUL


def _entry(number: int, fields: dict[str, str]) -> OverviewLine:
    size = fields.get(":bytes", "").strip()
    message_id = fields.get("message-id", "").strip().encode("ascii", "backslashreplace").decode()
    return OverviewLine(number, message_id, int(size) if size.isdecimal() else 0)

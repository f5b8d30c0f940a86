"""What every private test server needs: a home, a port, a certificate, a start and an end."""

import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from imapclient import IMAPClient

from itmd.config.schema import ImapAccount
from tests.support.needs import need

AS_ROOT = os.geteuid() == 0
UNPACKED = Path("/usr/local/lib/itmd-tests")  # by .ci/install-servers

_serial = itertools.count()


@dataclass
class PlainServer:
    """An IMAP server without TLS that takes any password."""

    plain_port: int
    home: Path | None = None

    def new_account(self, **overrides):
        """Settings for an empty mailbox."""
        return ImapAccount(host="127.0.0.1", user=f"user{next(_serial)}", password_command="echo any", **overrides)

    def client(self, account):
        """The user's own mail client."""
        client = IMAPClient("127.0.0.1", self.plain_port, ssl=False, timeout=60)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.login(account.user, "any")
        return client


def unpacked(name):
    """The root of a server's unpacked packages, and the environment in which its programs find their libraries."""
    root = UNPACKED / name
    need(root.is_dir(), name.title())
    libraries = sorted({str(path.parent) for path in root.rglob("lib*.so*")})
    return root, {"LD_LIBRARY_PATH": os.pathsep.join(libraries)}


@contextmanager
def server_home():
    """Unlike pytest's tmp_path it is open to the server's own user, and short enough for a socket's name."""
    home = Path(tempfile.mkdtemp(prefix="itmd-test-"))
    home.chmod(0o755)
    try:
        yield home
    finally:
        shutil.rmtree(home, ignore_errors=True)


@contextmanager
def reserved_port():
    """Bound but not listening: the system hands it to nobody else, and a server with SO_REUSEADDR can take it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@cache
def _key_and_certificate(names):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test -keyout -"
    return subprocess.run([*command.split(), "-addext", f"subjectAltName={names}"], check=True, capture_output=True)


def write_certificate(home, names="IP:127.0.0.1"):
    """Write key.pem and a self-signed cert.pem."""
    key, marker, certificate = _key_and_certificate(names).stdout.partition(b"-----BEGIN CERTIFICATE-----")
    (home / "key.pem").write_bytes(key)
    (home / "key.pem").chmod(0o600)
    (home / "cert.pem").write_bytes(marker + certificate)


def wait_until(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.02)


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, port, **options):
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True, **options)
    try:
        wait_until(lambda: process.poll() is not None or is_listening(port), command[0])
        assert process.poll() is None, f"{command[0]} did not start"
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # an orderly end takes Dovecot seconds
        process.wait()

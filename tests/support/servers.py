"""What every private test server needs: a home, a port, a certificate, a start and an end."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

AS_ROOT = os.geteuid() == 0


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

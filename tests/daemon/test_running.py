"""The real daemon, in a process of its own."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

NO_PAGE = "[page]\nenabled = false"


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def command(world, *arguments):
    return [sys.executable, "-m", "itmd", "--config", world.config_path, *arguments]


@contextmanager
def daemon(world, *arguments, **environment):
    log = world.home / "log"
    with log.open("w") as file:
        process = subprocess.Popen(
            command(world, "run", *arguments), stdout=file, stderr=file, env=os.environ | environment
        )
    try:
        eventually(lambda: "Watching" in log.read_text() or process.poll() is not None)
        yield log
        process.terminate()
        assert process.wait(60) == 0
        assert "Traceback" not in log.read_text()
    finally:
        process.kill()
        process.wait()


def test_it_learns_files_admits_no_second_daemon_and_stops_cleanly(world):
    world.with_history().configure(NO_PAGE)
    with daemon(world) as log:
        eventually(lambda: world.rows("status")[0]["sources"][0]["last_ok"])
        raw = world.deliver("Travel", Subject="flight to a secret place")
        eventually(lambda: "to Travel" in log.read_text())
        assert world.where(raw) == "Travel"
        second = subprocess.run(command(world, "run"), capture_output=True, text=True, timeout=120)
        assert (second.returncode, "already running" in second.stderr) == (1, True)
        world.itmd("undo")
        assert world.where(raw) == "INBOX"
        assert world.rows("status")[0]["running"]
    assert "secret" not in log.read_text()
    assert not world.rows("status")[0]["running"]


def test_it_outlasts_an_unmounted_mailbox(filer):
    filer.configure(NO_PAGE)
    raw = filer.deliver("Travel")
    away = filer.root.rename(filer.home / "away")
    with daemon(filer) as log:
        eventually(lambda: "error: home" in log.read_text())
        away.rename(filer.root)
        eventually(lambda: "working again" in log.read_text())
    assert filer.where(raw) == "Travel"


def test_a_dry_daemon_only_tells(filer):
    filer.configure(NO_PAGE)
    raw = filer.deliver("Travel")
    with daemon(filer, "--dry-run") as log:
        eventually(lambda: "would go to Travel" in log.read_text())
    assert filer.where(raw) == "INBOX"


@pytest.mark.skipif(sys.platform != "linux", reason="systemd's abstract sockets need Linux")
def test_it_tells_systemd_that_it_is_ready_and_alive(world):
    world.configure(NO_PAGE)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0itmd-test-{os.getpid()}")
        systemd.settimeout(120)
        with daemon(world, NOTIFY_SOCKET=f"@itmd-test-{os.getpid()}", WATCHDOG_USEC="1000000"):
            assert [systemd.recv(100), systemd.recv(100)] == [b"READY=1", b"WATCHDOG=1"]

"""Real Chromium, kept off the network, and a real daemon for it to talk to."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

from itmd.config.loading import load_config
from itmd.web.address import current_address
from tests.support.needs import need
from tests.support.servers import wait_until

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    need(program, "Chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
        yield browser


@contextmanager
def daemon(world, *options):
    """`itmd run`. Its log is daemon.log in the world's home."""
    command = [sys.executable, "-m", "itmd", "--verbose", "--config", world.config_path, "run", *options]
    log = world.home / "daemon.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            wait_until(lambda: process.poll() is not None or "Watching" in log.read_text(), "the daemon")
            assert process.poll() is None, log.read_text()
            yield current_address(load_config(world.config_path))
        finally:
            process.terminate()
    assert process.returncode == 0, log.read_text()

import logging
import os
import pty
import re
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from itmd.config.loading import load_config
from itmd.errors import ItmdError
from itmd.web.address import current_address
from itmd.web.server import serving
from tests.support.browser import daemon
from tests.support.servers import is_listening, wait_until


def status_of(url, form=None):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    connection.request("POST" if form else "GET", parts.path, form, headers)
    with connection.getresponse() as response:
        connection.close()
        return response.status


def serve(world):
    world.run()
    return serving(load_config(world.config_path), {"home": lambda: None})


def test_each_start_has_its_own_secret_in_private_files(world):
    with serve(world) as first:
        directory = first.launcher.parent
        assert not any(path.stat().st_mode & 0o077 for path in [directory, *directory.iterdir()])
        assert world.itmd("page").stdout == f"{first.url}\n"
        with pytest.raises(ItmdError, match="already"), serve(world):
            pass
        assert status_of(f"{first.url}in/home/sources") == 200
    assert not is_listening(urlsplit(first.url).port)
    assert [path.name for path in directory.iterdir()] == ["lock"]
    with serve(world) as second:
        assert status_of(f"http://{urlsplit(second.url).netloc}{urlsplit(first.url).path}") == 403


def test_a_reload_keeps_the_address(world):
    with serve(world) as first:
        assert status_of(f"{first.url}in/home/sources") == 200
    with serving(load_config(world.config_path), {"home": lambda: None}, previous=first) as second:
        assert second.url == first.url
        assert status_of(f"{first.url}in/home/sources") == 200


def test_the_address_of_a_killed_daemon_is_not_handed_out(world):
    with serve(world) as address:
        pass
    address.launcher.with_name("address").write_text(address.url)
    assert "Start `itmd run`" in world.itmd("page", status=1).stderr


def test_the_secret_is_kept_out_of_the_servers_log(world, caplog):
    with serve(world) as address:
        logging.getLogger("waitress").error("Exception while serving %s", urlsplit(address.url).path)
    assert caplog.messages[-1] == "Exception while serving /…/"


def test_over_ssh_the_tunnel_is_given(world, monkeypatch):
    monkeypatch.setenv("SSH_CONNECTION", "192.0.2.1 50000 192.0.2.7 2222")
    with serve(world) as address:
        result, port = world.itmd("page"), urlsplit(address.url).port
    assert re.search(rf"ssh -N .*-L 127.0.0.1:{port}:127.0.0.1:{port} -p 2222 \S+@192.0.2.7", result.stderr)
    assert result.stdout == f"{address.url}\n"


def test_a_taken_port_is_explained_and_sorting_goes_on(filer):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        filer.configure(f"[page]\nport = {port}")
        raw = filer.deliver("Travel")
        with daemon(filer) as address:
            wait_until(lambda: "moved message" in (filer.home / "daemon.log").read_text(), "the filing")
    assert address is None
    assert filer.where(raw) == "Travel"
    assert f"can't have port {port}: Address already in use. Change port" in (filer.home / "daemon.log").read_text()


def test_a_dry_run_shows_the_page_but_takes_no_orders(world):
    raw = world.deliver("Chess")
    world.run()
    with daemon(world, "--dry-run") as address:
        assert status_of(f"{address.url}in/home/ask") == 200
        assert status_of(f"{address.url}in/home/messages/1/answer", "new=Games") == 400
    world.run()
    assert (world.where(raw), world.labels(raw)) == ("INBOX", {})
    assert address.url.split("/")[3] not in (world.home / "daemon.log").read_text()


def test_without_a_daemon_the_command_serves_the_page_and_files_nothing(filer):
    answered, other = filer.deliver("Chess"), filer.deliver("Travel")
    config, (near, far) = load_config(filer.config_path), pty.openpty()
    command = [sys.executable, "-m", "itmd", "--config", filer.config_path, "page", "--print"]
    with subprocess.Popen(command, stdin=far, stdout=far) as process:
        try:
            wait_until(lambda: current_address(config) and filer.id_of(answered), "the page")
            answer = f"{current_address(config).url}in/home/messages/{filer.id_of(answered)}/answer"
            wait_until(lambda: status_of(answer, "new=Games") == 303, "the answer")
            wait_until(lambda: filer.rows("log"), "the move")
            assert current_address(config).url.encode() in os.read(near, 1000)
        finally:
            process.send_signal(signal.SIGTERM)
    os.close(near)
    os.close(far)
    assert (process.returncode, filer.where(answered), filer.where(other)) == (0, "Games", "INBOX")

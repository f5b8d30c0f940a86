"""Courier's own imapd on loopback. Its login wants a system-wide daemon, so a stand-in does that part."""

import shlex
import subprocess
from contextlib import contextmanager
from functools import partial

from tests.support.proxy import serving
from tests.support.servers import PlainServer, server_home, unpacked

CAPABILITIES = "IMAP4rev1 UIDPLUS CHILDREN NAMESPACE QUOTA IDLE"


def _log_in(home, program, environment, connection):
    connection.sendall(b"* OK Ready\r\n")  # as behind a proxy: the greeting does not say what it is
    with connection.makefile("rb", buffering=0) as lines:
        for line in lines:
            tag, command, *arguments = shlex.split(line.decode())
            if command == "LOGIN":
                maildir = home / arguments[0]
                for part in ("cur", "new", "tmp"):
                    (maildir / part).mkdir(parents=True, exist_ok=True)
                login = {"AUTHENTICATED": arguments[0], "IMAPLOGINTAG": tag}
                streams = {"stdin": connection, "stdout": connection, "stderr": subprocess.DEVNULL}
                subprocess.run([program, maildir], env=environment | login, **streams)
                return
            connection.sendall(f"* CAPABILITY {CAPABILITIES}\r\n{tag} OK Done\r\n".encode())


@contextmanager
def courier():
    root, environment = unpacked("courier")
    with server_home() as home:
        environment |= {
            "IMAP_CAPABILITY": CAPABILITIES,
            "IMAP_KEYWORDS": "1",
            "IMAP_USELOCKS": "1",
            "IMAP_ENHANCEDIDLE": "1",
            "TCPREMOTEIP": "127.0.0.1",
            "TCPREMOTEPORT": "1",
            "GAM_CLIENT_ID": home.name,
        }
        # Without a monitor of files, Courier waits for seconds at each folder.
        command = [next(root.rglob("gam_server")), "--notimeout", home.name]
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as monitor:
            try:
                with serving(partial(_log_in, home, root / "usr/bin/imapd", environment)) as port:
                    yield PlainServer(port, home)
            finally:
                monitor.kill()

"""A private INN on loopback: innd takes articles, and nnrpd serves them to readers."""

import getpass
import grp
import os
import shutil
import socket
import subprocess
import warnings
from collections import Counter
from contextlib import ExitStack, contextmanager
from email.utils import formatdate
from pathlib import Path

from itmd.config.schema import NntpFeed
from itmd.connectors.nntp.reader import nntplib
from tests.support.needs import need
from tests.support.servers import AS_ROOT, reserved_port, running, server_home, write_certificate

_PLACES = (Path("/usr/lib/news"), Path("/usr/local/lib/itmd-tests/inn/usr/lib/news"))  # see .ci/install-servers
INN = next((place for place in _PLACES if (place / "bin/innd").exists()), None)
HOST = "news.example.org"
USER, PASSWORD = "reader", "open-sesame"

_DIRECTORIES = ("articles", "db", "etc", "filter", "incoming", "log", "outgoing", "overview", "run", "tmp")
_FILES = {
    "etc/inn.conf": """
        domain: example.org
        pathhost: {host}
        mta: "/bin/false %s"
        runasuser: {user}
        runasgroup: {group}
        bindaddress: 127.0.0.1
        port: {feed_port}
        hismethod: hisv6
        ovmethod: tradindexed
        artcutoff: 0
        maxartsize: 0
        xrefslave: true
        nnrpdposthost: 127.0.0.1
        nnrpdpostport: {feed_port}
        nnrpdloadlimit: 0
        tlscertfile: {home}/cert.pem
        tlskeyfile: {home}/key.pem
        tlscapath: {home}/etc
        pathnews: {home}
        pathbin: {inn}/bin
        pathspool: {home}
        {paths}
    """,
    "etc/incoming.conf": 'peer tests {{\n hostname: "127.0.0.1"\n}}',
    "etc/newsfeeds": "ME:::",
    "etc/storage.conf": "method timehash {{\n newsgroups: *\n class: 0\n}}",
    "etc/readers.conf": """
        auth anyone {{
            hosts: *
            auth: {home}/check-password
            {default}
        }}
        access readers {{
            users: *
            read: *
        }}
    """,
    "db/history": "",
    "db/newsgroups": "",
    "db/active": "\n".join(f"{group} 0000000000 0000000001 n" for group in ("control", "control.cancel", "junk")),
    "check-password": f"""#!/bin/sh
        tr -d '\\r' | sed '/^\\.$/q' | grep -qx 'ClientPassword: {PASSWORD}' && printf 'User:{USER}\\r\\n'
    """,
}


class NewsServer:
    def __init__(self, home, environment, feed_port, plain_port, tls_port):
        self.home, self._environment = home, environment
        self.feed_port, self.plain_port, self.tls_port = feed_port, plain_port, tls_port
        self._highest = Counter()

    def settings(self, *groups, **overrides):
        settings = {"host": "127.0.0.1", "port": self.plain_port, "security": "none", "ca_file": self.home / "cert.pem"}
        return NntpFeed(groups=groups, deliver_to="home", **settings | overrides)

    def skip_numbers(self, group, count):
        self._highest[group] += count

    def post(self, *articles, carried=None):
        """Each is (groups, message_id, the other headers and the body). Unless told, every group is carried."""
        carried = carried or {group for groups, _, _ in articles for group in groups.split(",")}
        for group in carried - self._groups():
            self._control("newgroup", group)
        with nntplib.NNTP("127.0.0.1", self.feed_port, timeout=60) as peer:
            peer.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for groups, message_id, rest in articles:
                homes = sorted(carried.intersection(groups.split(",")))
                self._highest.update(homes)
                places = " ".join(f"{group}:{self._highest[group]}" for group in homes)
                head = f"Path: not-for-mail\nNewsgroups: {groups}\nMessage-ID: {message_id}\nXref: {HOST} {places}\n"
                try:
                    peer.ihave(message_id, head.encode() + rest)
                except nntplib.NNTPTemporaryError as error:
                    warnings.warn(f"INN refused {message_id}: {error}", stacklevel=2)

    def cancel(self, message_id):
        self._control("cancel", message_id)

    def _groups(self):
        return {line.split()[0] for line in (self.home / "db/active").read_text().splitlines()}

    def _control(self, *words):
        subprocess.run([INN / "bin/ctlinnd", "-s", "-t", "60", *words], check=True, **self._environment)


def article(groups, name, body=b"Some words.\n", subject=b"A subject", headers=b""):
    head = b"From: writer@example.org\nDate: %b\nSubject: %b\n%b" % (formatdate().encode(), subject, headers)
    return groups, f"<{name}@example.org>", head + b"\n" + body


@contextmanager
def news_server(login=False):
    need(INN, "INN (.ci/install-servers)")
    user, group = ("news", "news") if AS_ROOT else (getpass.getuser(), grp.getgrgid(os.getegid()).gr_name)
    with ExitStack() as stack:
        home = stack.enter_context(server_home())
        feed_port, plain_port, tls_port = (stack.enter_context(reserved_port()) for _ in range(3))
        _write_files(home, user=user, group=group, feed_port=feed_port, default="" if login else "default: guest")
        variables = {"INNCONF": f"{home}/etc/inn.conf", "INN_HOSTNAME": HOST, "LD_LIBRARY_PATH": str(INN)}
        environment = {"env": {"PATH": os.defpath, **variables}, "cwd": home}
        if AS_ROOT:
            environment |= {"user": user, "group": group}
        subprocess.run([INN / "bin/makedbz", "-i", "-o", "-s", "50000"], check=True, **environment)
        stack.enter_context(running([INN / "bin/innd", "-f"], feed_port, **environment))
        for port, options in ((plain_port, []), (tls_port, ["-S"])):
            command = [INN / "bin/nnrpd", "-D", "-f", "-4", "127.0.0.1", "-p", str(port), *options]
            stack.enter_context(running(command, port, **environment))
        yield NewsServer(home, environment, feed_port, plain_port, tls_port)


def _write_files(home, **values):
    for name in _DIRECTORIES:
        (home / name).mkdir()
    paths = "\n".join(f"path{name}: {home}/{name}" for name in _DIRECTORIES)
    for name, text in _FILES.items():
        lines = text.format(home=home, host=HOST, inn=INN, paths=paths, **values).strip().splitlines()
        (home / name).write_text("".join(f"{line.strip()}\n" for line in lines))
    (home / "check-password").chmod(0o755)
    (home / "password").write_text(PASSWORD)
    write_certificate(home)
    for path in (home, *home.rglob("*")):
        shutil.chown(path, values["user"], values["group"])

"""A private Dovecot on loopback. Any user name logs in to a mailbox of its own, so tests can share a server."""

import getpass
import grp
import itertools
import os
import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from imapclient import IMAPClient

from itmd.config.schema import ImapAccount
from tests.support.needs import need
from tests.support.servers import AS_ROOT, reserved_port, running, server_home, write_certificate

PROGRAM = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
PASSWORD = "open-sesame"

KINDS = {
    "full": "namespace inbox {\n inbox = yes\n separator = /\n}",
    "prefixed": "namespace inbox {\n inbox = yes\n separator = .\n prefix = INBOX.\n}",
    "no-move": "imap_capability = IMAP4rev1 LITERAL+ IDLE NAMESPACE UIDPLUS",
    "bare": "imap_capability = IMAP4rev1",
}

CONFIG = """
base_dir = {home}/run
state_dir = {home}/state
log_path = {home}/log
protocols = imap
listen = 127.0.0.1
ssl_cert = <{home}/cert.pem
ssl_key = <{home}/key.pem
mail_location = maildir:~/Maildir
mail_fsync = never
mail_max_userip_connections = 100
first_valid_uid = 1
auth_failure_delay = 0
default_login_user = {login_user}
default_internal_user = {user}
default_internal_group = {group}
{extra}
passdb {{
  driver = static
  args = password={password}
  mechanisms = plain login
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={home}/users/%u allow_all_users=yes
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {plain_port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
"""

_serial = itertools.count()


@dataclass
class Dovecot:
    home: Path
    plain_port: int
    tls_port: int

    def new_account(self, **overrides):
        """Settings for an empty mailbox."""
        settings = {
            "host": "127.0.0.1",
            "port": self.tls_port,
            "ca_file": self.home / "cert.pem",
            "user": f"user{next(_serial)}",
            "password_file": self.home / "password",
        }
        return ImapAccount(**settings | overrides)

    def client(self, account):
        """The user's own mail client."""
        context = ssl.create_default_context(cafile=self.home / "cert.pem")
        client = IMAPClient("127.0.0.1", self.tls_port, ssl_context=context, timeout=60)
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.plain_login(account.user, (self.home / "password").read_text())
        return client

    def maildir(self, account):
        return self.home / "users" / account.user / "Maildir"

    def set_uid_validity(self, account, path, validity):
        command = ["mailbox", "update", "-u", account.user, "--uid-validity", str(validity), path]
        subprocess.run(["doveadm", "-c", self.home / "dovecot.conf", *command], check=True)


@contextmanager
def dovecot(extra=KINDS["full"], password=PASSWORD):
    need(PROGRAM, "Dovecot")
    if AS_ROOT:
        user, group, login_user = "dovecot", "dovecot", "dovenull"
    else:
        user, group, login_user = getpass.getuser(), grp.getgrgid(os.getegid()).gr_name, getpass.getuser()
    with ExitStack() as stack:
        home = stack.enter_context(server_home())
        server = Dovecot(home, stack.enter_context(reserved_port()), stack.enter_context(reserved_port()))
        write_certificate(home)
        (home / "password").write_text(password)
        (home / "password").chmod(0o600)
        (home / "users").mkdir()
        shutil.chown(home / "users", user, group)
        names = {"user": user, "group": group, "login_user": login_user}
        (home / "dovecot.conf").write_text(CONFIG.format(**vars(server), **names, extra=extra, password=password))
        stack.enter_context(running([PROGRAM, "-F", "-c", home / "dovecot.conf"], server.tls_port))
        yield server

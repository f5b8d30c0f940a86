"""A private Cyrus on loopback. Any user name and password log in, to a mailbox that is made then."""

import getpass
import shutil
from contextlib import contextmanager

from tests.support.servers import AS_ROOT, PlainServer, reserved_port, running, server_home, unpacked

# Cyrus's two ways to spell folders: `Lists/python`, and the older `INBOX.Lists.python`.
NAMESPACES = {"cyrus": "yes", "cyrus-prefixed": "no"}

CONFIG = """
configdirectory: {home}
defaultpartition: default
partition-default: {home}/mail
sievedir: {home}/sieve
cyrus_user: {user}
servername: localhost
altnamespace: {is_modern}
unixhierarchysep: {is_modern}
allowplaintext: yes
sasl_mech_list: PLAIN
sasl_pwcheck_method: alwaystrue
autocreate_quota: 0
imapidlepoll: 1
skiplist_unsafe: yes
"""

SERVICES = """
START {{
  recover cmd="{programs}/ctl_cyrusdb -C {home}/imapd.conf -r"
}}
SERVICES {{
  imap cmd="{programs}/imapd -C {home}/imapd.conf" listen="127.0.0.1:{port}" proto="tcp4" prefork=2
}}
"""


@contextmanager
def cyrus(kind):
    root, environment = unpacked("cyrus")
    programs, user = root / "usr/lib/cyrus/bin", "nobody" if AS_ROOT else getpass.getuser()
    with server_home() as home, reserved_port() as port:
        (home / "imapd.conf").write_text(CONFIG.format(home=home, user=user, is_modern=NAMESPACES[kind]))
        (home / "cyrus.conf").write_text(SERVICES.format(home=home, programs=programs, port=port))
        for name in ("", "db", "lock", "mail", "proc", "sieve", "socket"):
            (home / name).mkdir(exist_ok=True)
            shutil.chown(home / name, user)
        files = ["-C", home / "imapd.conf", "-M", home / "cyrus.conf", "-p", home / "pid"]
        with running([programs / "master", "-D", *files], port, env=environment):
            yield PlainServer(port)

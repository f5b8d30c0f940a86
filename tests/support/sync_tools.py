"""The real mbsync and offlineimap between a private Dovecot and a Maildir, in the ways that people set them up."""

import shutil
import subprocess

from itmd.connectors.maildir.mailbox import Maildir
from tests.support.dovecot import PASSWORD
from tests.support.needs import need

MBSYNC = """
FSync no

IMAPStore server
Host 127.0.0.1
Port {port}
User {user}
Pass {password}
AuthMechs LOGIN
SSLType None

MaildirStore local
{local}

Channel home
Far :server:
Near :local:
Patterns *
Create Both
Expunge Both
SyncState *
"""

OFFLINEIMAP = """
[general]
accounts = home
metadata = {home}/offlineimap
fsync = no
[Account home]
localrepository = local
remoterepository = server
{account}
[Repository local]
type = Maildir
localfolders = {home}/Mail
{local}
[Repository server]
type = IMAP
remotehost = 127.0.0.1
remoteport = {port}
remoteuser = {user}
remotepass = {password}
ssl = no
starttls = no
"""

_STORE = "Path {home}/Mail/\nInbox {home}/Mail/INBOX\n"
SETUPS = {  # what each adds to the local store's section, and to the account's
    "mbsync": (_STORE + "SubFolders Verbatim", ""),
    "mbsync legacy": (_STORE + "SubFolders Legacy", ""),
    "mbsync maildir++": ("Inbox {home}/Mail\nSubFolders Maildir++", ""),
    "offlineimap": ("", ""),
    "offlineimap nested utf-8 windows": ("sep = /", "utf8foldernames = yes\nmaildir-windows-compatible = yes"),
}


def synced(home, server, account, setup, check=True):
    """Sync once into `home`/Mail. Returns that Maildir, and a function that syncs again."""
    program, config = setup.split()[0], home / "sync.conf"
    need(shutil.which(program), program)
    local, extra = SETUPS[setup]
    login = {"port": server.plain_port, "user": account.user, "password": PASSWORD}
    template = MBSYNC if program == "mbsync" else OFFLINEIMAP
    config.write_text(template.format(home=home, local=local.format(home=home), account=extra, **login))
    options = ["-q", "home"] if program == "mbsync" else ["-o", "-1", "-u", "quiet"]
    (home / "Mail").mkdir()

    def sync():
        subprocess.run([program, "-c", config, *options], check=check, timeout=120)

    sync()
    return Maildir(home / "Mail"), sync

"""From settings to a connector. Imports are late, so that a command loads only the protocols it uses."""

from __future__ import annotations

from pathlib import Path

from itmd.config.schema import AccountSettings, FeedSettings, FilesFeed, MaildirAccount
from itmd.connectors.base import Feed, Mailbox


def open_mailbox(name: str, settings: AccountSettings, state_dir: Path) -> Mailbox:
    if isinstance(settings, MaildirAccount):
        from itmd.connectors.maildir.mailbox import Maildir

        return Maildir(settings.path)
    from itmd.connectors.imap.mailbox import ImapMailbox

    return ImapMailbox(name, settings, state_dir)


def open_feed(name: str, settings: FeedSettings) -> Feed:
    if isinstance(settings, FilesFeed):
        from itmd.connectors.files import FilesSource

        return FilesSource(settings)
    from itmd.connectors.nntp.feed import NewsSource

    return NewsSource(name, settings)

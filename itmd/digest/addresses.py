"""Where an account's digest goes, and where replies to it are sent."""

from __future__ import annotations

from dataclasses import dataclass

from itmd.config.loading import bare_address
from itmd.config.schema import Config, Smtp


@dataclass(frozen=True)
class Route:
    sender: str
    to: str
    reply_to: str
    smtp: Smtp | None  # None to append to the inbox

    @property
    def reply_addresses(self) -> set[str]:
        """Where a reply may go. Some clients answer mail from oneself to its To or From, whatever Reply-To says."""
        return {self.reply_to, self.to, self.sender}


def route_of(config: Config, account: str) -> Route | None:
    """How an account's digest is addressed and sent, or None if no address of the user's is known.

    Replies go to the user's own address by default, which always exists and is never a stranger's.
    """
    own = _own_address(config, account)
    to = own or next(iter(config.me), "")
    if not to:
        return None
    # A mere guess that may be another account's address would mail this one's subjects there.
    others = (_own_address(config, other) or to for other in config.accounts if other != account)
    smtp = config.digest.smtp if own or to not in others else None
    sender = bare_address(smtp.sender) if smtp and smtp.sender else to
    return Route(sender, to, bare_address(config.digest.reply_address or to), smtp)


def _own_address(config: Config, account: str) -> str:
    settings = config.accounts[account]
    login = (settings.server.user or "").lower() if settings.server else ""
    return bare_address(settings.address or "") or (login if login in config.me else "")

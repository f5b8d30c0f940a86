"""Whether a mail is the user's own reply to a digest that can still be answered."""

from __future__ import annotations

import re

from itmd.digest.addresses import route_of
from itmd.digest.timing import VALID_DAYS
from itmd.errors import InputError
from itmd.message import marks
from itmd.message.parsed import Message
from itmd.sorting.account import Account
from itmd.store import digests, folders
from itmd.store.digests import Digest
from itmd.text import DAY

# A forward to oneself has the right sender and recipient, so only its subject tells. "VS" is left out: it is a
# forward in Danish and a reply in Finnish.
_FORWARD = re.compile(
    r"(?<!\w)(fwd?|wg|tr|rv|enc|i|inoltro|vb|vl|pd|doorst|fs|továbbítás|[iİ]lt|πρθ|пересл|转发|轉寄|転送|전달)\s*[:：]",
    re.IGNORECASE,
)
# For responders that set no header.
_AUTOMATIC = re.compile(
    r"(?<!\w)(auto|out of (the )?office|away\b|abwesen|absen|afwezig|fuera de|fuori sede|r[ée]s?p\w+ autom|undeliver"
    r"|unzustellbar|returned mail|delivery|read:|автоответ|自动|自動)",
    re.IGNORECASE,
)


class UnusableReplyError(InputError):
    """A reply that does not count, though the user may have meant it as an answer. They must be told."""


def admit(account: Account, message: Message) -> Digest:
    """The digest that it answers. Raises `InputError`, with why, if it is not to count."""
    token, fields = marks.token_in(message) or "", message.fields
    route, digest = route_of(account.config, account.name), digests.find(account.store, token)
    subject = message.subject.replace(token, "")
    is_report = fields.get(b"content-type", b"").lower().startswith(b"multipart/report")  # RFC 6522
    if not message.personal or is_report or _AUTOMATIC.search(subject):
        raise InputError("a program sent it.")
    is_from_user = route is not None and message.sender in (*account.config.me, route.to)
    is_news = (message.date or account.now()) > (folders.first_sync(account.store) or 0)
    if route is None or (digest is None and not (is_from_user and is_news)):
        raise InputError("it answers no digest of this account.")
    if digest is None or account.now() - digest.created > VALID_DAYS * DAY:
        raise UnusableReplyError(
            f"its digest is over {VALID_DAYS} days old, or not this account's. Answer a newer one."
        )
    if not is_from_user:
        raise UnusableReplyError(f"itmd does not know that address as yours. Reply again from {route.to}.")
    if not message.recipients or not route.reply_addresses.issuperset(message.recipients) or fields.get(b"resent-to"):
        raise UnusableReplyError(f"it was not sent to {route.reply_to} alone. Reply again, to nobody else.")
    if _FORWARD.search(subject):
        raise UnusableReplyError("it is a forward. Use Reply instead.")
    return digest

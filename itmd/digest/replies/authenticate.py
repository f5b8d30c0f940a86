"""Whether a mail is the user's own reply to a digest that can still be answered."""

from __future__ import annotations

import re

from itmd.digest.addresses import route_of
from itmd.digest.timing import VALID_DAYS
from itmd.errors import InputError
from itmd.message import marks
from itmd.message.entity import split_message
from itmd.message.parsed import Message
from itmd.sorting.account import Account
from itmd.store import digests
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


def admit(account: Account, message: Message, raw: bytes) -> Digest:
    """The digest that it answers. Raises `InputError`, with why, if it is not to count."""
    token = marks.token_in(message) or ""
    route, digest = route_of(account.config, account.name), digests.find(account.store, token)
    fields, subject = split_message(raw).fields, message.subject.replace(token, "")
    is_report = fields.get(b"content-type", b"").lower().startswith(b"multipart/report")  # RFC 6522
    if not message.personal or is_report or _AUTOMATIC.search(subject):
        raise InputError("a program sent it")
    if route is None or digest is None:
        raise InputError("it answers no digest of this account")
    if account.now() - digest.created > VALID_DAYS * DAY:
        raise InputError(f"its digest is over {VALID_DAYS} days old")
    if message.sender not in (*account.config.me, route.to):
        raise InputError("its sender is not among the addresses in `me`")
    if not message.recipients or not route.reply_addresses.issuperset(message.recipients) or fields.get(b"resent-to"):
        raise InputError("it was not sent to the digest's reply address alone")
    if _FORWARD.search(subject):
        raise InputError("it is a forward")
    return digest

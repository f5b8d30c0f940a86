"""Gets itmd's own letters to the user, once each, and clears away those that a new digest replaces."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from email import policy
from email.message import EmailMessage
from email.utils import format_datetime

from itmd.config.schedule import zone_of
from itmd.connectors.base import Flag
from itmd.digest.addresses import Route
from itmd.errors import ConnectorError, RefusedError, UnreadableMessageError
from itmd.folders import INBOX
from itmd.message import marks
from itmd.message.parse import parse
from itmd.sorting.account import Account
from itmd.sorting.sync.mirror import mirror
from itmd.store import digests, messages
from itmd.store.digests import Delivery, Digest, Letter, Offered, Reply
from itmd.store.folders import OWN_TREE


def new_letter(account: Account, route: Route, token: str, title: str, text: str, is_reply: bool) -> EmailMessage:
    is_ascii = "".join(route.reply_addresses).isascii()
    mail = EmailMessage(policy.default.clone(utf8=not is_ascii, cte_type="7bit"))
    mail["From"] = f"itmd <{route.sender}>"
    mail["To"] = route.to
    mail["Reply-To"] = f"itmd <{route.reply_to}>"
    mail["Subject"] = f"{title} {marks.subject_tag(token)}"
    mail["Date"] = format_datetime(datetime.fromtimestamp(account.now(), zone_of(account.config.digest.timezone)))
    mail["Message-ID"] = marks.new_message_id(token)
    mail["Auto-Submitted"] = "auto-replied" if is_reply else "auto-generated"  # RFC 3834 §5
    mail["X-Auto-Response-Suppress"] = "All"  # Exchange's word for the same
    mail.set_content(text, cte="quoted-printable")
    return mail


def deliver(
    account: Account, route: Route, mail: EmailMessage, plain: str, about: Digest | Reply, offer: Sequence[Offered] = ()
) -> None:
    """Send a digest or a note, under the lock. It is noted first, and forgotten only if it certainly did not leave."""
    store, raw = account.store, bytes(mail)
    parsed, reply = parse(raw), None if isinstance(about, Digest) else about.id
    letter = Letter(parsed.identity, about.token, reply, parsed.subject, plain, parsed.text, Delivery.APPENDING)
    is_noted = False

    def note(fate: Delivery) -> None:
        nonlocal is_noted
        with store.write():
            if isinstance(about, Digest):
                digests.add(store, about, offer)
            digests.add_letter(store, replace(letter, fate=fate))
        is_noted = True

    try:
        if route.smtp:
            from itmd.connectors import smtp

            smtp.send(route.smtp, route.sender, route.to, raw, lambda: note(Delivery.IN_DOUBT))
        else:
            note(Delivery.APPENDING)
            account.mailbox.append(INBOX, raw)
    except RefusedError:
        digests.remove_letter(store, letter)
        raise
    except ConnectorError as error:
        if not (route.smtp and is_noted):
            raise
        raise ConnectorError(f"The mail may have gone out, so it is not sent again. {error}") from error
    digests.mark_sent(store, letter)


def reconcile(account: Account) -> None:
    """Settle the appends that were cut short: one has happened if the mailbox holds its message. Needs the lock."""
    store = account.store
    if unfinished := digests.unfinished_appends(store):
        mirror(account)
    for letter in unfinished:
        (digests.mark_sent if messages.id_of(store, letter.identity) else digests.remove_letter)(store, letter)


def clear_older(account: Account, token: str) -> None:
    """Delete earlier digests and notes from the inbox, if they read word for word as stored. Needs the lock."""
    inbox = account.folders.inboxes[OWN_TREE]
    older = [(key, letter) for key, _, letter in digests.lookalikes(account.store, inbox.id) if letter.token != token]
    fetched = {found.key: found.raw for found in account.mailbox.fetch(INBOX, list(dict(older)))} if older else {}
    if own := [key for key, letter in older if key in fetched and _is_copy(fetched[key], letter)]:
        flags = account.mailbox.flags(INBOX, own)
        account.mailbox.delete(INBOX, [key for key in flags if not flags[key] & Flag.FLAGGED])


def _is_copy(raw: bytes, letter: Letter) -> bool:
    """By its text, since a server that it was sent through may have given it another id and encoding."""
    try:
        message = parse(raw)
    except UnreadableMessageError:
        return False
    return message.text.split() == letter.shown.split() and not message.attachments

"""Bytes to a `Message`."""

from __future__ import annotations

import re

from itmd.errors import UnreadableMessageError
from itmd.message.charsets import as_utf8
from itmd.message.entity import split_message
from itmd.message.headers import addresses_of, date_of, ids_of, line_of, sender_of, text_of
from itmd.message.identity import identity_of_entity
from itmd.message.limits import MAX_RECIPIENTS, MAX_REFERENCES
from itmd.message.mime import read_content
from itmd.message.parsed import Message

# RFC 2369, RFC 2919, RFC 5536 §3.1.4, and what autoresponders and bulk senders write.
_IMPERSONAL_FIELDS = frozenset(
    b"list-id list-post list-unsubscribe mailing-list x-mailing-list newsgroups x-autoreply x-autorespond".split()
)
_IMPERSONAL_PRECEDENCE = (b"bulk", b"list", b"junk", b"auto_reply")
_PROGRAM = re.compile(r"(?<![a-z])(no|do[-_.]?not|don'?t)[-_.]?reply|mailer-daemon|^(postmaster|bounces?)[@+-]")


def parse(raw: bytes) -> Message:
    """Read what can be read of a message, or of its start. Past a limit, raises `UnreadableMessageError`."""
    entity = split_message(raw)
    content = read_content(entity)
    fields, head = entity.fields, entity.head
    if not head.isascii() or b"\x1b" in head:
        fields = {name: as_utf8(value, content.charset) for name, value in fields.items()}
        head = b"\n".join([as_utf8(line, content.charset) for line in head.split(b"\n")])
    sender, sender_name = sender_of(fields.get(b"from", b""))
    message_id = fields.get(b"message-id", b"")
    return Message(
        identity=identity_of_entity(entity),
        message_id=next(iter(ids_of(message_id)), "") or line_of(message_id),
        date=date_of(fields.get(b"date", b"")),
        sender=sender,
        sender_name=sender_name,
        recipients=_recipients(fields),
        subject=text_of(fields.get(b"subject", b"")),
        list_id=_list_id(fields),
        groups=tuple(line_of(fields.get(b"newsgroups", b"")).lower().replace(",", " ").split()[:MAX_RECIPIENTS]),
        references=_references(fields),
        personal=_is_personal(fields, sender),
        text=content.text,
        unseen=content.unseen,
        tagged=content.tagged,
        attachments=content.attachments,
        media_types=content.media_types,
        calendar_method=content.calendar_method,
        fields=fields,
        head=head,
    )


def try_parse(raw: bytes) -> Message | str:
    """The message, or why it can't be read."""
    try:
        return parse(raw)
    except UnreadableMessageError as error:
        return str(error)


def _recipients(fields: dict[bytes, bytes]) -> tuple[str, ...]:
    addresses = [address for name in (b"to", b"cc") if name in fields for address in addresses_of(fields[name])]
    return tuple(dict.fromkeys(addresses))[:MAX_RECIPIENTS]


def _list_id(fields: dict[bytes, bytes]) -> str:
    """The list's id (RFC 2919 §3), or else its address, spelled as an id would be."""
    if value := fields.get(b"list-id"):
        return line_of(value.rpartition(b"<")[2].partition(b">")[0]).lower()
    for name in (b"list-post", b"x-mailing-list"):
        if name in fields and (addresses := addresses_of(fields[name])):
            return addresses[0].partition("?")[0].replace("@", ".")
    return ""


def _references(fields: dict[bytes, bytes]) -> tuple[str, ...]:
    if b"references" not in fields and b"in-reply-to" not in fields:
        return ()
    ids = list(dict.fromkeys(ids_of(fields.get(b"references", b""))))
    # Old clients name the parent's author here too, so an id that References confirms comes first.
    replied = ids_of(fields.get(b"in-reply-to", b""))
    if parent := next((known for known in replied if known in ids), replied[0] if replied else None):
        ids = [*(other for other in ids if other != parent), parent]
    return tuple(ids if len(ids) <= MAX_REFERENCES else [ids[0], *ids[1 - MAX_REFERENCES :]])


def _is_personal(fields: dict[bytes, bytes], sender: str) -> bool:
    return (
        _IMPERSONAL_FIELDS.isdisjoint(fields)
        and fields.get(b"precedence", b"").lower() not in _IMPERSONAL_PRECEDENCE
        and fields.get(b"auto-submitted", b"no").lower().startswith(b"no")  # RFC 3834 §5
        and fields.get(b"return-path") != b"<>"  # RFC 5321 §4.5.5
        and not _PROGRAM.search(sender or line_of(fields.get(b"from", b"")).lower())
    )

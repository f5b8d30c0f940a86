"""A message as the rest of itmd sees it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain, islice

from itmd.message.entity import values_in
from itmd.message.headers import addresses_of, mailboxes_of, text_of
from itmd.message.limits import MAX_FIELD_BYTES, MAX_RECIPIENTS, MAX_TESTED_FIELDS

_ADDRESS_FIELDS = ("from", "sender", "reply-to", "to", "cc", "bcc", "resent-from", "resent-to")


@dataclass(frozen=True, slots=True)
class Message:
    """A parsed message. Its strings are valid Unicode, and single lines if from headers, but not safe to show raw."""

    identity: bytes  # the same for every copy, whatever tools add and however much of its end is missing
    message_id: str  # as in the header, with its angle brackets; empty if it has none
    date: float | None  # seconds since the epoch; None if missing or unreadable
    sender: str  # a bare address in lower case, as are the recipients
    sender_name: str
    recipients: tuple[str, ...]  # To and Cc
    subject: str
    list_id: str  # bare and in lower case: dev.example.org
    groups: tuple[str, ...]  # Newsgroups
    references: tuple[str, ...]  # References and In-Reply-To, with brackets; the parent comes last
    personal: bool  # not from a list, a bulk sender or a program
    text: str
    unseen: str  # the start of the text that an HTML page doesn't show: its title and a hidden preheader
    tagged: Mapping[str, str]  # the part of an HTML text that stands in "title", "h1", "h2" and "a"
    attachments: tuple[str, ...]  # file names
    media_types: frozenset[bytes]  # of its parts, without those of enclosed messages
    calendar_method: str  # of its calendar part, in lower case: request, reply, cancel (RFC 5546 §1.4)
    # Sync tools and clients add fields to a copy, so these two don't count when messages are compared.
    fields: Mapping[bytes, bytes] = field(compare=False)  # the first header field of each name, in lower case
    head: bytes = field(compare=False)  # every field, each on one line. Both are UTF-8, with encoded words unread

    def header(self, name: str) -> list[str]:
        """The text of every field of that name, from the top."""
        if name.lower().encode() not in self.fields:
            return []
        return [text_of(value[:MAX_FIELD_BYTES]) for value in values_in(self.head, name)]

    def tested_values(self, name: str) -> list[str]:
        """What a rule on that header is tried on: each field's text, and each address and name in a list of those."""
        values = self.header(name)[:MAX_TESTED_FIELDS]
        if name.lower() in _ADDRESS_FIELDS:
            fields = (value[:MAX_FIELD_BYTES] for value in values_in(self.head, name))
            values += chain.from_iterable(islice(chain.from_iterable(map(mailboxes_of, fields)), MAX_RECIPIENTS))
        return list(dict.fromkeys(filter(None, values)))

    def addresses(self, *names: str) -> list[str]:
        """Every address in the fields of these names, however many."""
        values = (
            value for name in names if name.lower().encode() in self.fields for value in values_in(self.head, name)
        )
        return list(dict.fromkeys(address for value in values for address in addresses_of(value)))

"""What makes two copies the same message. The signature is a stored format: a change needs a new version."""

from __future__ import annotations

from hashlib import blake2b

from itmd.message.entity import Entity, split_message

_VERSION = b"itmd identity 1"
_FIELDS = (b"message-id", b"date", b"from", b"to", b"subject")
_BODY_BYTES = 4096


def identity_of(raw: bytes) -> bytes:
    """Sixteen bytes that survive moves, partial fetches, other line ends and added headers. Never raises."""
    return identity_of_entity(split_message(raw))


def identity_of_entity(message: Entity) -> bytes:
    # Servers fold header lines anew, so their white space counts for nothing.
    values = b"\n".join([message.fields.get(name, b"") for name in _FIELDS]).translate(None, b" \t\r")
    start = message.body[:_BODY_BYTES].rstrip()
    return blake2b(values + b"\n" + start, digest_size=16, person=_VERSION).digest()

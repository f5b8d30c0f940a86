"""A message or a MIME part, cut into header fields and body.

The standard library's parser has no limits and takes several times as long as all of our reading together.
"""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from typing import NamedTuple

from itmd.message.limits import MAX_FIELD_BYTES, MAX_MESSAGE_BYTES


class Entity(NamedTuple):
    fields: dict[bytes, bytes]  # unfolded, by name in lower case; the first of each name
    body: bytes
    header_size: int
    head: bytes = b""  # every field, each on one line


def split_message(raw: bytes) -> Entity:
    """The start of a whole message, without what storing it may have added or changed."""
    data = raw[:MAX_MESSAGE_BYTES].removeprefix(BOM_UTF8)
    if b"\r" in data:
        # Twice, for files that were converted to CRLF twice.
        data = data.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n") if b"\n" in data else data.replace(b"\r", b"\n")
    data = data.lstrip()
    if data.startswith((b"From ", b">From ")) and not data[5:].lstrip(b" ").startswith(b":"):  # RFC 4155
        data = data.partition(b"\n")[2]
    return split_entity(data)


def split_entity(data: bytes) -> Entity:
    """Cut the header from the body (RFC 5322 §2.2). Lines that are no fields count as text, so none is lost."""
    if data.startswith(b"\n"):
        return Entity({}, data[1:], 0)
    header, _, body = data.partition(b"\n\n")
    fields: dict[bytes, bytes] = {}
    strays = []
    head = header.replace(b"\n\t", b" ").replace(b"\n ", b" ")
    for line in head.split(b"\n"):
        name, colon, value = line.partition(b":")
        name = name.rstrip()  # §4.5
        if colon and ord(" ") not in name:
            fields.setdefault(name.lower(), value.strip()[:MAX_FIELD_BYTES])
        elif line:
            strays.append(line)
    if not fields:
        return Entity({}, data, 0)
    return Entity(fields, b"\n".join([*strays, body]), len(header), head)


def values_in(head: bytes, name: str) -> list[bytes]:
    """The whole value of every field of that name, from the top."""
    found = re.findall(rb"(?im)^%s[ \t]*:(.*)" % re.escape(name.encode()), head)
    return [value.strip() for value in found]

"""A message's kind."""

from __future__ import annotations

from itmd.kinds import Kind
from itmd.message.parsed import Message


def kind_of(message: Message) -> Kind:
    if message.list_id or message.groups:
        return Kind.LIST
    return Kind.PERSONAL if message.personal else Kind.OTHER

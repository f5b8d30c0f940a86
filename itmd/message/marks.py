"""How itmd knows its own mail, and answers to it, from any other.

A digest's token stands in its Message-ID, which replies refer to, and in its subject, since `mailto:` answers refer to
nothing and some providers rewrite ids. Anyone can write such marks: only the store says whether a token is real.
"""

from __future__ import annotations

import re
import secrets

from itmd.message.parsed import Message

_ALPHABET = "abcdefghijkmnpqrstuvwxyz23456789"
_TOKEN_LENGTH = 20  # 100 bits
_OWN_ID = re.compile(r"<itmd\.([a-z0-9]{20})\.", re.IGNORECASE | re.ASCII)
_SUBJECT_TAG = re.compile(r"\[itmd[ +]?([a-z0-9]{20})\]", re.IGNORECASE | re.ASCII)  # some clients spell a space +


def new_token() -> str:
    return "".join(secrets.choice(_ALPHABET) for _ in range(_TOKEN_LENGTH))


def new_message_id(token: str) -> str:
    return f"<itmd.{token}.{secrets.token_hex(4)}@itmd.invalid>"


def subject_tag(token: str) -> str:
    return f"[itmd {token}]"


def is_own(message: Message) -> bool:
    return bool(_OWN_ID.match(message.message_id))


def token_in(message: Message) -> str | None:
    """The token of the digest that this message claims to answer."""
    matches = [_SUBJECT_TAG.search(message.subject), *map(_OWN_ID.match, reversed(message.references))]
    return next((match[1].lower() for match in matches if match), None)

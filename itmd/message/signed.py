"""The content of signed mail. No signature is checked: itmd only needs the words."""

from __future__ import annotations

import re

_SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")  # object identifiers in BER (RFC 5652 §5.1, §4)
_DATA = bytes.fromhex("06092a864886f70d010701")
_OCTETS = 0x04
_WRAPPERS = (0xA0, 0x24)  # the explicit tag around the content, and a string that comes in pieces
_NEAR_THE_TOP = 200  # characters; looking through all of every message would slow a first sync
_CLEAR_START = re.compile(r"^-----BEGIN PGP SIGNED MESSAGE-----\s*\n(?:\w+: .*\n)*", re.MULTILINE)
_CLEAR_END = re.compile(
    r"^-----BEGIN PGP SIGNATURE-----.*?(?:^-----END PGP SIGNATURE-----|\Z)", re.MULTILINE | re.DOTALL
)


def smime_content(data: bytes) -> bytes:
    """What opaque S/MIME has signed (RFC 8551 §3.5.2), or nothing if it is encrypted.

    ASN.1 libraries need the whole structure, and of a big message only the start is fetched.
    """
    if _SIGNED_DATA not in data[:32] or (position := data.find(_DATA, 0, 1024)) < 0:
        return b""
    position += len(_DATA)
    pieces = []
    while position + 1 < len(data) and (tag := data[position]) in (_OCTETS, *_WRAPPERS):
        length, position = data[position + 1], position + 2
        if length & 0x80:  # the count of the bytes that hold the length (X.690 §8.1.3.5)
            end = position + (length & 0x7F)
            length, position = int.from_bytes(data[position:end]), end
        if tag == _OCTETS:
            pieces.append(data[position : position + length])
            position += length
    return b"".join(pieces)


def without_pgp_armour(text: str) -> str:
    """Text that OpenPGP has signed in the clear (RFC 9580 §7), as it was typed."""
    if "PGP SIGNED" not in text[:_NEAR_THE_TOP] or not (start := _CLEAR_START.search(text)):
        return text
    signed = _CLEAR_END.sub("", text[start.end() :])
    return text[: start.start()] + signed.replace("\n- ", "\n")

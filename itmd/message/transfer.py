"""Transfer encodings (RFC 2045 §6), read leniently: they may be damaged or cut off."""

from __future__ import annotations

import binascii
import string

_NOT_BASE64 = bytes(set(range(256)) - set(f"{string.ascii_letters}{string.digits}+/=".encode()))


def decode_transfer(body: bytes, encoding: bytes) -> bytes:
    encoding = encoding.strip(b'"').lower()
    if encoding.startswith(b"base64"):
        return decode_base64(body.partition(b"\n-- \n")[0].partition(b"\n__")[0])  # lists append a plain footer
    if encoding.startswith(b"quoted-printable"):
        return binascii.a2b_qp(body)
    return body


def decode_base64(data: bytes) -> bytes:
    # Some senders pad every line, and a last lone character holds no whole byte.
    runs = data.translate(None, _NOT_BASE64).split(b"=")
    return b"".join([binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs if run])

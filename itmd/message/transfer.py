"""Transfer encodings (RFC 2045 §6), read leniently: they may be damaged or cut off."""

from __future__ import annotations

import binascii
import re
import string

_NOT_BASE64 = bytes(set(range(256)) - set(f"{string.ascii_letters}{string.digits}+/".encode()))
_PADDED_BREAK = re.compile(rb"= +\n")  # spaces that were added on the way (§6.7)
_UUENCODED = re.compile(r"^begin [0-7]{3,4} (.+)\n(?:[ -`]{1,63}(?:\n|\Z))+\n?(?:end$)?", re.MULTILINE)


def decode_transfer(body: bytes, encoding: bytes) -> bytes:
    encoding = encoding.strip(b'"').lower()
    if encoding.startswith(b"base64"):
        return decode_base64(body.partition(b"\n-- \n")[0].partition(b"\n__")[0])  # lists append a plain footer
    if encoding.startswith(b"quoted-printable"):
        return binascii.a2b_qp(_PADDED_BREAK.sub(b"=\n", body) if b"= " in body else body)
    return body


def decode_base64(data: bytes) -> bytes:
    # Some senders pad every line, and a last lone character holds no whole byte.
    runs = [run.partition(b"=")[0].translate(None, _NOT_BASE64) for run in data.split(b"=\n")]
    return b"".join([binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs if run])


def cut_uuencoded(text: str) -> tuple[str, list[str]]:
    """The text without the files that are pasted into it, as was usual before MIME, and their names."""
    if "begin " not in text:
        return text, []
    pieces = _UUENCODED.split(text)
    return "".join(pieces[::2]), pieces[1::2]

"""A file of mail, news, plain text or HTML as a mail message. Its content says which it is."""

from __future__ import annotations

import binascii
import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from itmd.errors import InputError, UnreadableMessageError
from itmd.message.charsets import decode
from itmd.message.entity import split_message
from itmd.message.limits import MAX_MESSAGE_BYTES
from itmd.message.markup import read_html

_SNIFFED_BYTES = 1024
_MAIL_FIELDS = frozenset(
    b"from to cc subject date message-id received return-path newsgroups path mime-version content-type".split()
)
_STARTS_WITH_FIELD = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:>?From .*\s+)?[A-Za-z][\w.-]*[ \t]*:")
_PAGE = re.compile(r"^\s*<(?:[!?]|[a-z][a-z0-9]*[\s>])|<(?:html|head|title|body)[\s>]", re.IGNORECASE)
_BINARY = re.compile(r"\x00|\A%PDF-|[\x01-\x06\x10-\x19].{0,64}[\x01-\x06\x10-\x19].{0,64}[\x01-\x06\x10-\x19]")
_SUBJECT_CHARACTERS = 100
_WORD_CHARACTERS = 11  # of four bytes each, within the 75 characters of an encoded word (RFC 2047 §2)


def read_document(path: Path, limit: int = MAX_MESSAGE_BYTES) -> bytes:
    """The first `limit` bytes of a file, as a message. Mail and articles are returned as they are.

    The result depends on the content alone, not on the file's name or time.
    """
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (callers read thousands)
            size = os.fstat(file.fileno()).st_size
            data = file.read(min(size, limit)) if size else b""
            while len(data) < limit and not size and (more := file.read(limit - len(data))):  # a pipe has no size
                data += more
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check its name and permissions.") from error
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = decode(data).encode()
    if _is_mail(data, path):
        return data
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    if _BINARY.search(text, 0, _SNIFFED_BYTES):
        raise UnreadableMessageError(f"{path} is not mail, text or HTML. Save it as one of those.")
    if not text.strip():
        raise UnreadableMessageError(f"{path} is empty. Give a file with a message or text in it.")
    if path.suffix.lower() in (".html", ".htm", ".xhtml") or _PAGE.search(text, 0, _SNIFFED_BYTES):
        visible, tagged = read_html(text)
        return _as_message(tagged.get("title", visible), "html", text)
    return _as_message(text, "plain", text)


def _is_mail(data: bytes, path: Path) -> bool:
    if not _STARTS_WITH_FIELD.match(data):
        return False
    fields = split_message(data).fields
    known = _MAIL_FIELDS.intersection(fields)
    # A note may well start with "Date:" or "To:".
    return len(known) > 1 or not known <= {b"date", b"to", b"cc", b"path"} or path.suffix.lower() == ".eml"


def _as_message(heading: str, subtype: str, text: str) -> bytes:
    subject = " ".join(heading.strip().partition("\n")[0].split())[:_SUBJECT_CHARACTERS]
    header = (
        f"Subject: {_encode_subject(subject)}\nMIME-Version: 1.0\nContent-Type: text/{subtype}; charset=utf-8\n"
        "Content-Transfer-Encoding: quoted-printable\n\n"
    )
    return header.encode() + binascii.b2a_qp(text.rstrip().encode() + b"\n")


def _encode_subject(subject: str) -> str:
    if subject.isascii() and subject.isprintable() and "=?" not in subject:
        return subject
    pieces = (subject[start : start + _WORD_CHARACTERS] for start in range(0, len(subject), _WORD_CHARACTERS))
    return "\n ".join(f"=?utf-8?b?{binascii.b2a_base64(piece.encode(), newline=False).decode()}?=" for piece in pieces)

"""A file of mail, news, plain text or HTML as a mail message. Its content says which it is."""

from __future__ import annotations

import binascii
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from itmd.errors import InputError, UnreadableMessageError
from itmd.message.charsets import decode
from itmd.message.compression import read_start
from itmd.message.entity import split_message
from itmd.message.limits import MAX_MESSAGE_BYTES
from itmd.message.markup import read_html

_SNIFFED_BYTES = 1024
_MAIL_FIELDS = frozenset(
    b"from to cc subject date message-id received return-path newsgroups path mime-version content-type".split()
)
_STARTS_WITH_FIELD = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:>?From [^\r\n]*[\r\n]+)?[A-Za-z][\w.-]*[ \t]*:")
_PAGE = re.compile(r"^\s*<(?:[!?]|[a-z][a-z0-9]*[\s>])|<(?:html|head|title|body)[\s>]", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x06\x10-\x19]")
_STRAY_CONTROLS = 2  # more make a file binary
_SUBJECT_CHARACTERS = 100
_WORD_CHARACTERS = 11  # of four bytes each, within the 75 characters of an encoded word (RFC 2047 §2)


def read_document(path: Path) -> bytes:
    """As much of a file as is ever parsed, as a message."""
    try:
        with path.open("rb") as file:
            data = read_start(file, MAX_MESSAGE_BYTES)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check its name and permissions.") from error
    return as_message(data, path)


def as_message(data: bytes, path: Path) -> bytes:
    """Mail and articles are returned as they are. Other text gets its title or first line for a subject."""
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = decode(data).encode()
    if _is_mail(data, path):
        return data
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    if text.startswith("%PDF-") or len(_CONTROL.findall(text, 0, _SNIFFED_BYTES)) > _STRAY_CONTROLS:
        raise UnreadableMessageError(f"{path} is not mail, text or HTML. Save it as one of those.")
    if not text.strip():
        raise UnreadableMessageError(f"{path} is empty. Give a file with a message or text in it.")
    if path.suffix.lower() in (".html", ".htm", ".xhtml") or _PAGE.search(text, 0, _SNIFFED_BYTES):
        visible, tagged = read_html(text[:MAX_MESSAGE_BYTES])
        return _wrap(tagged.get("title", visible), "html", text)
    return _wrap(text, "plain", text)


def _is_mail(data: bytes, path: Path) -> bool:
    if not _STARTS_WITH_FIELD.match(data):
        return False
    fields = split_message(data).fields
    known = _MAIL_FIELDS.intersection(fields)
    # A note may well start with "Date:" or "To:".
    return len(known) > 1 or not known <= {b"date", b"to", b"cc", b"path"} or path.suffix.lower() == ".eml"


def _wrap(heading: str, subtype: str, text: str) -> bytes:
    subject = " ".join(heading.strip().partition("\n")[0].split())[:_SUBJECT_CHARACTERS]
    if not (subject.isascii() and subject.isprintable()) or "=?" in subject:
        subject = encoded_words(subject)
    header = (
        f"Subject: {subject}\nMIME-Version: 1.0\nContent-Type: text/{subtype}; charset=utf-8\n"
        "Content-Transfer-Encoding: quoted-printable\n\n"
    )
    return header.encode() + binascii.b2a_qp(text.rstrip().encode() + b"\n")


def encoded_words(text: str) -> str:
    """Any text, safe for a header field."""
    pieces = (text[start : start + _WORD_CHARACTERS] for start in range(0, len(text), _WORD_CHARACTERS))
    return "\n ".join(f"=?utf-8?b?{binascii.b2a_base64(piece.encode(), newline=False).decode()}?=" for piece in pieces)

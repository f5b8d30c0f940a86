"""A file of mail, news, plain text or HTML as a mail message. Its content says which it is."""

from __future__ import annotations

import binascii
import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from itmd.errors import InputError, UnreadableMessageError
from itmd.message.charsets import decode
from itmd.message.compression import read_start
from itmd.message.entity import split_message
from itmd.message.limits import MAX_MESSAGE_BYTES
from itmd.message.markup import read_html
from itmd.text import printable

_SNIFFED_BYTES = 1024
_ONLY_IN_MAIL = frozenset(b"from subject message-id received return-path newsgroups mime-version content-type".split())
_ALSO_IN_NOTES = frozenset(b"date to cc path".split())  # a note may well start with one of these fields
_STARTS_WITH_FIELD = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:>?From [^\r\n]*[\r\n]+)?(?P<field>[A-Za-z][\w.-]*)[ \t]*:")
_PAGE = re.compile(r"^\s*<(?:[!?]|[a-z][a-z0-9]*[\s>])|<(?:html|head|title|body)[\s>]", re.IGNORECASE)
_CONTROL = re.compile(r"[\x00-\x06\x10-\x19]")
_FRONT_MATTER = re.compile(  # YAML between lines of ---, or TOML between lines of +++
    r"(?P<fence>---|\+\+\+)[ \t]*\n(?P<fields>|\s*(?:#|\[|[^\n:=]{1,60}[:=]).*?\n)(?:(?P=fence)|\.\.\.)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_TITLE = re.compile(r"^title[ \t]*[:=](.*)", re.IGNORECASE | re.MULTILINE)
_HEADING_MARK = re.compile(r"^#{1,6}(?= |$)| #+$")
_STRAY_CONTROLS = 2  # more make a file binary
_SUBJECT_CHARACTERS = 100
_FIELD_CHARACTERS = 900  # a line may have 998 (RFC 5322 §2.1.1)
_WORD_CHARACTERS = 11  # of four bytes each, within the 75 characters of an encoded word (RFC 2047 §2)


def read_document(path: Path) -> bytes:
    """As much of a file as is ever parsed, as a message."""
    try:
        with path.open("rb") as file:
            data = read_start(file, MAX_MESSAGE_BYTES)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check its name and permissions.") from error
    return as_message(data, str(path))


def as_message(data: bytes, file_name: str) -> bytes:
    """A file's content as a message. Text that is not mail or news gets its title or first line for a subject."""
    return data if _is_mail(data, file_name) else Document.of(data, Path(file_name)).message


@dataclass(frozen=True, slots=True)
class Document:
    message: bytes
    is_mail: bool  # it came with a header of its own
    key: str  # the same for the same content. Feeds have stored it, so it must never change

    @classmethod
    def of(cls, data: bytes, path: Path) -> Document:
        if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            data = decode(data).encode()
        if _is_mail(data, path.name):
            return cls(data, True, _key_of(data))
        text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
        if text.startswith("%PDF-") or len(_CONTROL.findall(text, 0, _SNIFFED_BYTES)) > _STRAY_CONTROLS:
            raise UnreadableMessageError(f"{path} is not mail, text or HTML. Save it as one of those.")
        if not text.strip():
            raise UnreadableMessageError(f"{path} is empty. Give a file with a message or text in it.")
        subtype, start = "plain", text
        if path.suffix.lower() in (".html", ".htm", ".xhtml") or _PAGE.search(text, 0, _SNIFFED_BYTES):
            visible, tagged, _ = read_html(text[:MAX_MESSAGE_BYTES])
            subtype, start = "html", tagged.get("title", visible)
        rest = (
            f"MIME-Version: 1.0\nContent-Type: text/{subtype}; charset=utf-8\n"
            "Content-Transfer-Encoding: quoted-printable\n\n"
        ).encode() + binascii.b2a_qp(text.rstrip().encode() + b"\n")
        heading = _markdown_title(text, path) or start
        return cls(_subject_field(heading) + rest, False, _key_of(_subject_field(start) + rest))


def with_fields(message: bytes, fields: Mapping[str, str]) -> bytes:
    """The message with more header fields before its own, but after the From line of an mbox."""
    message = message.removeprefix(BOM_UTF8)
    first = _STARTS_WITH_FIELD.match(message)
    at = first.start("field") if first else 0
    added = "".join(f"{name}: {value}\n" for name, value in fields.items()).encode()
    if message[at:].partition(b"\n")[0].endswith(b"\r"):
        added = added.replace(b"\n", b"\r\n")
    return message[:at] + added + message[at:]


def _key_of(message: bytes) -> str:
    return blake2b(message, digest_size=16).hexdigest()


def _is_mail(data: bytes, file_name: str) -> bool:
    if not (first := _STARTS_WITH_FIELD.match(data)):
        return False
    if first["field"].lower() in _ONLY_IN_MAIL:
        return True
    known = (_ONLY_IN_MAIL | _ALSO_IN_NOTES).intersection(split_message(data).fields)
    return len(known) > 1 or not known <= _ALSO_IN_NOTES or file_name.lower().endswith(".eml")


def _markdown_title(text: str, path: Path) -> str | None:
    """The title in the front matter, else the first line after it. None if the text is not Markdown."""
    text = text[:MAX_MESSAGE_BYTES].lstrip()
    if front := _FRONT_MATTER.match(text):
        title = _TITLE.search(front["fields"])
        if title and (value := title[1].strip()).strip("\"'>|+- "):
            return value[1:-1] if value[0] == value[-1] and value[0] in "\"'" else value
        text = text[front.end() :].lstrip()
    elif path.suffix.lower() not in (".md", ".markdown") or text.startswith("<"):
        return None
    line = text.partition("\n")[0]
    if line.startswith("<"):
        return read_html(text)[0] or printable(path.stem)
    return _HEADING_MARK.sub("", line[:_FIELD_CHARACTERS]).strip() or printable(path.stem)


def _subject_field(heading: str) -> bytes:
    subject = " ".join(heading.strip().partition("\n")[0].split())[:_SUBJECT_CHARACTERS]
    return f"Subject: {field_text(subject)}\n".encode()


def field_text(text: str) -> str:
    """Any text as the value of an unstructured header field: as it is if that is safe, else encoded."""
    is_safe = text.isascii() and text.isprintable() and "=?" not in text and len(text) <= _FIELD_CHARACTERS
    return text if is_safe else encoded_words(text)


def encoded_words(text: str) -> str:
    """Any text, safe for a header field."""
    pieces = (text[start : start + _WORD_CHARACTERS] for start in range(0, len(text), _WORD_CHARACTERS))
    return "\n ".join(f"=?utf-8?b?{binascii.b2a_base64(piece.encode(), newline=False).decode()}?=" for piece in pieces)

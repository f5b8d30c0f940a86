"""The values of header fields. No pattern here backtracks far, and nothing raises."""

from __future__ import annotations

import binascii
import re
from datetime import UTC
from email.utils import parsedate_to_datetime
from itertools import groupby
from operator import itemgetter
from urllib.parse import unquote_to_bytes

from itmd.message.charsets import decode
from itmd.message.limits import MAX_LINE_CHARACTERS
from itmd.message.transfer import decode_base64

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_ENCODED_WORD = re.compile(rb"=\?([\w.:-]+)(?:\*[\w-]*)?\?([bq])\?([^?]*)\?=", re.IGNORECASE)
_QUOTED = rb'"(?:[^"\\]|\\.)*"?'
_COMMENT = rb"\((?:[^()\\]|\\.|\([^()]*\))*\)?"
_MAILBOX = re.compile(rb'(?:[^,;"(<=]+|%b|%b|<[^<>]*>?|=\?[^?\s]*\?.\?[^?]*\?=|=)+' % (_QUOTED, _COMMENT))
_ASIDE = re.compile(rb"%b|%b" % (_QUOTED, _COMMENT))
_ANGLED = re.compile(rb"<([^<>]*)>")
_ESCAPED = re.compile(rb"\\(.)")
_PARAMETER = re.compile(rb'[;\s]([\w-]+)(?:\*(\d{1,3}))?(\*)?\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^;]*))')


def line_of(value: bytes) -> str:
    """A value as it stands, on one line. It may be in UTF-8 (RFC 6532), or against the rules in any charset."""
    return _one_line(decode(value)) if value else ""


def text_of(value: bytes) -> str:
    """A value with its encoded words read (RFC 2047)."""
    if b"=?" not in value:
        return line_of(value)
    pieces: list[tuple[str, bytes]] = []
    position = 0
    for word in _ENCODED_WORD.finditer(value):
        if (between := value[position : word.start()]).strip():  # §6.2
            pieces.append(("", between))
        data = decode_base64(word[3]) if word[2] in b"bB" else binascii.a2b_qp(word[3], header=True)
        pieces.append((word[1].decode().lower(), data))
        position = word.end()
    pieces.append(("", value[position:]))
    return _one_line(
        "".join(_decode_run(charset, [*map(itemgetter(1), run)]) for charset, run in groupby(pieces, itemgetter(0)))
    )


def _decode_run(charset: str, words: list[bytes]) -> str:
    if "2022" in charset:  # each word shifts in and out by itself
        return "".join(decode(word, charset) for word in words)
    return decode(b"".join(words), charset)  # senders cut between the bytes of one character


def _one_line(text: str) -> str:
    if not text.isprintable():
        text = _CONTROLS.sub(" ", text)
    return " ".join(text.split())[:MAX_LINE_CHARACTERS]


def addresses_of(value: bytes) -> list[str]:
    """The bare addresses of a list, in lower case (RFC 5322 §3.4)."""
    found = (_address(mailbox[0]) for mailbox in _MAILBOX.finditer(value))
    return list(filter(None, found))


def sender_of(value: bytes) -> tuple[str, str]:
    """The address and the name of the first mailbox. A name may hold a comma that should have been quoted."""
    for mailbox in _MAILBOX.finditer(value):
        if address := _address(mailbox[0]):
            return address, _name(value[: mailbox.end()])
    return "", _name(value)


def _address(mailbox: bytes) -> str:
    # What looks like an address within a name or a comment is not the address, unless its quote never closes.
    bare = _ASIDE.sub(b" ", mailbox) if mailbox.count(b'"') != 1 else mailbox
    angled = _ANGLED.findall(bare)
    for word in (angled[-1] if angled else bare).split():
        address = word.rpartition(b":")[2].strip(b"<>'\"")  # after a group's name, or a route (§4.4)
        if b"@" in address[1:-1]:
            return line_of(address).lower()
    return ""


def _name(mailbox: bytes) -> str:
    name, bracket, _ = mailbox.rpartition(b"<")
    if not bracket or not name.strip():
        _, parenthesis, comment = mailbox.partition(b"(")
        name = comment.rstrip().removesuffix(b")") if parenthesis or b"@" in mailbox else mailbox
    name = name.strip()
    if name.startswith(b'"'):
        name = _ESCAPED.sub(rb"\1", name[1:].removesuffix(b'"'))
    return text_of(name)


def ids_of(value: bytes) -> list[str]:
    """What stands in angle brackets, with them (RFC 5322 §3.6.4)."""
    return [f"<{line_of(found)}>" for found in _ANGLED.findall(value.translate(None, b" \t")) if found]


def date_of(value: bytes) -> float | None:
    if not value:
        return None
    try:
        date = parsedate_to_datetime(value.decode("latin-1"))
        return (date if date.tzinfo else date.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError, IndexError):
        return None


def parameters_of(value: bytes) -> dict[str, bytes]:
    """The parameters of a MIME field (RFC 2045 §5.1), with continued and encoded ones joined, in UTF-8 (RFC 2231)."""
    plain: dict[str, bytes] = {}
    extended: dict[str, dict[int, tuple[bytes, bytes]]] = {}
    for name, number, star, quoted, token in _PARAMETER.findall(value):
        content = quoted.replace(b'\\"', b'"') or token.strip()
        if number or star:
            extended.setdefault(name.decode().lower(), {})[int(number or 0)] = star, content
        else:
            plain.setdefault(name.decode().lower(), content)
    return plain | {name: _join_sections(sections) for name, sections in extended.items()}


def _join_sections(sections: dict[int, tuple[bytes, bytes]]) -> bytes:
    charset, data = b"", b""
    for number, (star, content) in sorted(sections.items()):
        if star and number == 0 and content.count(b"'") >= 2:
            charset, _language, content = content.split(b"'", 2)
        data += unquote_to_bytes(content) if star else content
    return decode(data, charset.decode("latin-1")).encode()

"""The values of header fields. No pattern here backtracks far, and nothing raises."""

from __future__ import annotations

import binascii
import re
from collections.abc import Iterator
from datetime import UTC
from email.utils import parsedate_to_datetime
from itertools import groupby, zip_longest
from operator import itemgetter
from urllib.parse import unquote_to_bytes

from itmd.message.charsets import decode
from itmd.message.limits import MAX_LINE_CHARACTERS
from itmd.message.markup import without_padding
from itmd.message.transfer import decode_base64

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# Against the rules, its text may hold spaces and question marks.
_ENCODED_WORD = re.compile(rb"=\?([\w.:-]*)(?:\*[\w-]*)?\?([bq])\?((?:[^?]|(?<!=)\?(?!=))*)\?=", re.IGNORECASE)
_CUT_ESCAPE = re.compile(rb"=[0-9A-F]?\Z")
_QUOTED = rb'"(?:[^"\\]|\\.)*"?'
_COMMENT = rb"\((?:[^()\\]|\\.|\([^()]*\))*\)?"
_MAILBOX = re.compile(rb'(?:[^,;"(<=]+|%b|%b|<[^<>]*>?|=\?[^?\s]*\?.\?[^?]*\?=|=)+' % (_QUOTED, _COMMENT))
_ASIDE = re.compile(rb"%b|%b" % (_QUOTED, _COMMENT))
_USUAL_MAILBOX = re.compile(
    rb'\s*(?:([\w.+-]++@[\w.-]++)(?: +\([\w .,-]*+\))?|(?:"[^"\\=]*+"\s*|[\w .-]*+)<([\w.+-]++@[\w.-]++)>)\s*'
)
_ANGLED = re.compile(rb"<([^<>]*)>")
_QUOTING = re.compile(rb'\\(.)|"')
_PARAMETER = re.compile(rb'[;\s]([\w-]+)(?:\*(\d{1,3}))?(\*)?\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^;]*))')


def line_of(value: bytes) -> str:
    """A value as it stands, on one line. It may be in UTF-8 (RFC 6532), or against the rules in any charset."""
    return _one_line(decode(value)) if value else ""


def text_of(value: bytes) -> str:
    """A value with its encoded words read (RFC 2047)."""
    if b"=?" not in value:
        return line_of(value)
    pieces: list[tuple[str, bytes]] = []
    position, cut = 0, b""
    words = list(_ENCODED_WORD.finditer(value))
    for word, following in zip_longest(words, words[1:]):
        if (between := value[position : word.start()]).strip():  # §6.2
            pieces.append(("", between))
        position, encoded, is_base64 = word.end(), cut + word[3], word[2] in b"bB"
        goes_on = following and following[2] == word[2] and not value[position : following.start()].strip()
        cut = encoded if goes_on and _is_cut_short(encoded, is_base64) else b""
        if not cut:
            data = decode_base64(encoded) if is_base64 else binascii.a2b_qp(encoded, header=True)
            pieces.append((word[1].decode().lower(), data))
    pieces.append(("", value[position:]))
    # Words of one charset are read together, since senders cut between the bytes of a character.
    runs = groupby(pieces, itemgetter(0))
    return _one_line("".join(decode(b"".join(map(itemgetter(1), run)), charset) for charset, run in runs))


def _is_cut_short(encoded: bytes, is_base64: bool) -> bool:
    """Whether an encoded word ends in the middle of a byte, which the next word completes."""
    if not is_base64:
        return bool(_CUT_ESCAPE.search(encoded[-2:]))
    tail = encoded[len(encoded) // 4 * 4 :]
    return bool(tail) and b"=" not in tail and not binascii.b2a_base64(decode_base64(tail)).startswith(tail)


def _one_line(text: str) -> str:
    if not text.isprintable():
        text = without_padding(_CONTROLS.sub(" ", text))
    return " ".join(text.split())[:MAX_LINE_CHARACTERS]


def addresses_of(value: bytes) -> list[str]:
    """The bare addresses of a list, in lower case (RFC 5322 §3.4)."""
    found = (_address(mailbox[0]) for mailbox in _MAILBOX.finditer(value))
    return list(filter(None, found))


def mailboxes_of(value: bytes) -> Iterator[tuple[str, str]]:
    """Each address of a list, with its name. A name may hold a comma that should have been quoted."""
    start = 0
    for mailbox in _MAILBOX.finditer(value):
        if address := _address(mailbox[0]):
            yield address, _name(value[start : mailbox.end()])
            start = mailbox.end() + 1


def sender_of(value: bytes) -> tuple[str, str]:
    """The address and the name of the first mailbox, however badly it is written."""
    if first := next(mailboxes_of(value), None):
        return first
    if b"=?" in value and b"=?" not in (decoded := text_of(value).encode()):  # the address was encoded with the name
        return sender_of(decoded)
    angled = _ANGLED.findall(value)  # behind a bracket or a quote that never closes
    return _address(angled[-1]) if angled else "", _name(value)


def _address(mailbox: bytes) -> str:
    if len(mailbox) < 200 and (usual := _USUAL_MAILBOX.fullmatch(mailbox)):  # only for speed
        return (usual[1] or usual[2]).decode().lower()
    # What looks like an address within a name or a comment is not the address, unless its quote never closes.
    mailbox = _ENCODED_WORD.sub(_unless_in_address, mailbox)
    bare = _ASIDE.sub(b" ", mailbox) if mailbox.count(b'"') != 1 else mailbox
    angled = _ANGLED.findall(bare)
    for word in (angled[-1] if angled else bare).split():
        address = word.rpartition(b":")[2].strip(b"<>'\"")  # after a group's name, or a route (§4.4)
        if b"@" in address[1:-1]:
            return text_of(address).lower().replace(" ", "")
    return ""


def _unless_in_address(word: re.Match[bytes]) -> bytes:
    is_beside_at = b"@" in (word.string[word.start() - 1 : word.start()], word.string[word.end() : word.end() + 1])
    return word[0] if is_beside_at else b" "


def _name(mailbox: bytes) -> str:
    name, bracket, _ = mailbox.rpartition(b"<")
    if not bracket or not name.strip():
        _, parenthesis, comment = mailbox.partition(b"(")
        name = comment.rstrip().removesuffix(b")") if parenthesis or b"@" in mailbox else mailbox
    name = name.strip()
    if name.startswith(b'"'):
        name = _QUOTING.sub(rb"\1", name)
    text = text_of(name)
    is_quoted_again = len(text) > 2 and text[0] == text[-1] and text[0] in "'\"" and text[0] not in text[1:-1]
    return text[1:-1].strip() if is_quoted_again else text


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

"""Whether a person's own words ask the reader something."""

from __future__ import annotations

import re

from itmd.message.kinds.wording import SUBJECT_CHARACTERS, bits_of, opening_of, wording_of
from itmd.message.parsed import Message
from itmd.message.subjects import is_reply

_SEARCHED_CHARACTERS = 6000  # an answer may stand under a long quote
_READ_CHARACTERS = 1500

_ASKS = bits_of(("question", "ask"))
_COURTESY, _DISCLAIMER = bits_of(("courtesy",)), bits_of(("disclaimer",))

# Where the writer's words end: at a signature, a rule, or the head of an earlier message.
_END = re.compile(
    r"^[ \t]*(?:--[ \t]*\r?$|[-_=*~]{10}|-{2,} ?\w[^\n]{3,80}--|-{4,} ?Forwarded|Begin forwarded"
    r"|(?:From|To|Von|De|Da|Van|Od|От|差出人|发件人|寄件者) ?[:：][^\n]*\n[^\n]{0,200}?\w ?[:：])",
    re.MULTILINE,
)
_QUOTED = re.compile(r"^[ \t]*[>|].*\n?", re.MULTILINE)
# A mark in an address, or in place of a character that was lost, as in "don?t" and " ?s".
_STRAY_MARK = re.compile(r"www\.\S+|\?+(?=[A-Za-z0-9=])|^[ \t]*\?+", re.MULTILINE)


def asks_something(message: Message) -> bool:
    """Whether it has a question or a request, outside quotes, signature, disclaimer and stock phrases."""
    subject = "" if is_reply(message.subject) else message.subject[:SUBJECT_CHARACTERS]
    words = _STRAY_MARK.sub(" ", f"{subject}\n\n{_own_words(message.text)}")
    for sentence in wording_of("", words.replace("？", "?\n").replace("؟", "?")).sentences:
        if sentence.mentioned & _DISCLAIMER:
            break
        if sentence.mentioned & _ASKS and not sentence.mentioned & _COURTESY:
            return True
    return False


def _own_words(text: str) -> str:
    text = _QUOTED.sub("", text[:_SEARCHED_CHARACTERS])
    end = _END.search(text, 0, 2 * _READ_CHARACTERS)
    return opening_of(text[: end.start()] if end else text, _READ_CHARACTERS)

"""Whether a person's own words ask the reader something."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from itmd.kinds import Ask
from itmd.message.kinds.actions import with_times_as_cues
from itmd.message.kinds.wording import SUBJECT_CHARACTERS, Wording, bits_of, opening_of, wording_of
from itmd.message.parsed import Message
from itmd.message.subjects import is_reply

_SEARCHED_CHARACTERS = 6000  # an answer may stand under a long quote
_READ_CHARACTERS = 1500

_ASKS, _SOON = bits_of(("question", "ask")), bits_of(("soon",))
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


def ask_of(message: Message) -> Ask:
    """Whether it has a question or a request, and names a near time beside that or in its subject.

    Quotes, the signature, a disclaimer and stock phrases don't count.
    """
    subject = message.subject[:SUBJECT_CHARACTERS]
    text = _STRAY_MARK.sub(" ", f"{'' if is_reply(subject) else subject}\n\n{_own_words(message.text)}")
    text = text.replace("？", "?\n").replace("؟", "?")
    if not any(map(_is_ask, _sentences(wording_of("", text)))):
        return Ask.NOTHING
    wording = wording_of(with_times_as_cues(subject, message), with_times_as_cues(text, message))
    groups = [0, *_sentences(wording), 0]
    around = (
        before | own | after for before, own, after in zip(groups, groups[1:], groups[2:], strict=False) if _is_ask(own)
    )
    return Ask.SOON if any((wording.subject | each) & _SOON for each in around) else Ask.SOMETHING


def _sentences(wording: Wording) -> Iterator[int]:
    """The groups of cues in each, up to a disclaimer."""
    return takewhile(lambda groups: not groups & _DISCLAIMER, (each.mentioned for each in wording.sentences))


def _is_ask(groups: int) -> bool:
    return bool(groups & _ASKS and not groups & _COURTESY)


def _own_words(text: str) -> str:
    text = _QUOTED.sub("", text[:_SEARCHED_CHARACTERS])
    end = _END.search(text, 0, 2 * _READ_CHARACTERS)
    return opening_of(text[: end.start()] if end else text, _READ_CHARACTERS)

"""How much a person's mail asks of its reader."""

from __future__ import annotations

from itmd.kinds import Ask
from itmd.message.kinds.actions import _prepared
from itmd.message.kinds.asking import _ASKS, _own_words, asks_something
from itmd.message.kinds.wording import SUBJECT_CHARACTERS, bits_of, wording_of
from itmd.message.parsed import Message

_SOON = bits_of(("soon",))


def ask_of(message: Message) -> Ask:
    if not asks_something(message):
        return Ask.NOTHING
    wording = wording_of(
        *(_prepared(part, message) for part in (message.subject[:SUBJECT_CHARACTERS], _own_words(message.text)))
    )
    groups = [0, *(sentence.mentioned for sentence in wording.sentences), 0]
    for before, own, after in zip(groups, groups[1:], groups[2:], strict=False):
        if own & _ASKS and (wording.subject | before | own | after) & _SOON:
            return Ask.SOON
    return Ask.SOMETHING

"""The Re: and Fw: that mail clients put before a subject, in many languages."""

from __future__ import annotations

import re
import unicodedata

_REPLY_WORDS = (
    "re|fwd?|aw|wg|antw|antwort|sv|vs|vb|vl|tr|rv|res|enc|rif|r|i|odp|pd|doorst|ynt|ilt|vá|απ|σχετ|πρθ|отв|ответ|пересл"
    "|回复|回覆|答复|转发|轉寄|轉發|返信|転送|답장|회신|전달|השב|הועבר|رد"
)
_REPLY_PREFIX = re.compile(rf"((?:\[[^\[\]]*\] ?)*)(?:{_REPLY_WORDS}) ?(?:[\[(^]\d+[\])]?)? ?[:：] ?")


def is_reply(subject: str) -> bool:
    """Whether it is that of a reply or a forward."""
    return bool(_REPLY_PREFIX.match(subject.casefold()))


def bare_subject(subject: str) -> str:
    """What the messages of one conversation have in common: the subject without Re: and Fw:."""
    rest, tags = subject.casefold(), ""
    while prefix := _REPLY_PREFIX.match(rest):
        tags, rest = tags or prefix[1], rest[prefix.end() :]
    topic = rest if rest.startswith(tags.strip()) else tags + rest
    return unicodedata.normalize("NFKC", topic.removesuffix("(fwd)").strip())

"""Which of a message's terms mean something to a person, as a reason or as a folder's name.

This decides only what is shown. The model learns from every word.
"""

from __future__ import annotations

import unicodedata
from functools import cache

from itmd.message.kinds.cues import languages

# What any mail may have, whatever it is about, and the lists of stop words lack.
_STOP_WORDS_OF_MAIL = """fwd https mailto writes wrote tomorrow yesterday monday tuesday wednesday thursday friday
    saturday sunday bitte danke geehrte geehrter grüsse grüssen hallo liebe bonjour gracias hola ciao olá bedankt beste
    groet dzień dziękujemy państwa twojego została zostało вашего вашей вашем вашу здравствуйте привет"""
# What those lists have, in one language or another, although it can well be what a folder is about.
_TOPICAL_WORDS = """bill buy call car case computer dell fire font help home homepage interest invention logo mayor
    member members microsoft novel order ordered orders press problem research room sea site state system test usa web
    website word work recht retour acuerdo cuenta trabajo registrazione obra trabalho viagem вода война город деньги дом
    книга машина москва работа ребенок россия"""
# A pair of characters that has one of these spans two words. The lists' own single characters also stand within words.
_PARTICLES = frozenset("的了您你我他她们們这這那是在有和与與为為已请請吗嗎不也就都于於")


def is_telling(term: str) -> bool:
    """Whether it is a word with a meaning of its own: no number, no header's value, and no stop word."""
    if len(term) == 2 and all(unicodedata.name(each, "").startswith("CJK") for each in term):
        return _PARTICLES.isdisjoint(term) and term not in _stop_words()
    return len(term) > 2 and term.isalpha() and term not in _stop_words()


@cache
def _stop_words() -> set[str]:
    from stopwordsiso import stopwords  # reads the lists of all its languages

    listed = {word.casefold() for word in stopwords(languages())}
    return listed.union(_STOP_WORDS_OF_MAIL.split()).difference(_TOPICAL_WORDS.split())

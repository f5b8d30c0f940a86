import re

import pytest

from itmd.message.kinds.cues import Lexicon, group_bits, languages, lexicon_for, read_data, tokens_of

FILE = {
    "sign_in": "sign/log in",
    "cancelled": "storn*\n取消",
    "code": "código, 验/驗证/證",
    "ignore": "código postal",
    "hedge": "if",
    "hedge_after": "場合",
}


def stated(text, lexicon=None):
    sentences = (lexicon or Lexicon([FILE])).sentences(tokens_of(text))
    return [{name for name, bit in group_bits().items() if sentence.stated & bit} for sentence in sentences]


@pytest.mark.parametrize("language", languages())
def test_a_language_uses_the_groups_that_english_explains(language):
    assert read_data(f"languages/{language}").keys() <= group_bits().keys()


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("LOG-IN", [{"sign_in"}]),
        ("log. in", []),
        ("Storniert! «CODIGO»", [{"cancelled"}, {"code"}]),
        ("co\u0301di\u00adgo", [{"code"}]),
        ("已取消。您的驗證碼", [{"cancelled"}, {"code"}]),
        ("código postal", []),
        ("Sign in if storniert. Storno", [{"sign_in"}, {"cancelled"}]),
        ("取消の場合", [set()]),
    ],
)
def test_the_notation(text, groups):
    assert stated(text) == groups


def test_a_word_counts_only_in_its_language():
    spanish, italian = "Hola, su vuelo se ha cancelado", "Ciao, se il tuo volo è cancellato"
    assert "cancelled" in stated(spanish, lexicon_for(tokens_of(spanish)))[0]
    assert "cancelled" not in stated(italian, lexicon_for(tokens_of(italian)))[0]


@pytest.mark.parametrize("language", languages())
def test_stems_are_long_enough(language):
    assert re.findall(r"(?<!\w)\w{0,2}\*", " ".join(read_data(f"languages/{language}").values())) == []

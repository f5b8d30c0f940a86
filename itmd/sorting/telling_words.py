"""Which of a message's terms mean something to a person, as a reason or as a folder's name."""

from __future__ import annotations

import unicodedata

# Words that any text may have, whatever it is about. Shorter ones need no listing.
_EMPTY_WORDS_BY_LANGUAGE = {
    "addresses": "com edu fwd gov html http https mailto net org www",
    "en": """about after again all also and any are aren because been before being best both but can cannot could dear
        did didn does doesn don each even few for from get got had has have hello her here hers him his how into isn
        its just know let like many may might more most much must need new not now off once one only other our out over
        own please regards said same see shall she should since some still such than thank thanks that the their them
        then there these they think this those through too under until very via want was wasn way well were what when
        where which while who whom why will with without won would wrote writes yes yet you your yours
        three four five six seven eight nine ten today tomorrow yesterday monday tuesday wednesday thursday friday
        saturday sunday""",
    "de": """aber alle als also auch auf aus bei beim bin bis bitte danke dann das dass dein deine deinen dem den der
        des dich die dies diese diesem diesen dieser dir doch durch ein eine einem einen einer eines euch für geehrte
        geehrter grüsse grüssen hab habe haben hallo hast hat hier ich ihnen ihr ihre ihrem ihren ihrer ist kann kein
        keine können liebe lieber man mein meine mich mir mit nach nicht noch nur oder schon sehr sein sich sie sind
        über und uns unser unsere vom von vor war warum was wenn wer werden wie wir wird wurde zum zur""",
    "fr": """aux avec avez avons bien bonjour ces cet cette chez comme dans des donc elle elles est été être ils les
        leur lui mais merci mes moi mon nos notre nous ont par pas peut plus pour pourquoi quand que quel qui quoi sans
        ses son sont sous suis sur tes toi ton tous tout très une vos votre vous""",
    "es": """como cómo con cuando del desde donde ella ellos entre esa ese eso esta está estas este esto fue gracias han
        has hay hola las les los más mis muy nos nuestra nuestro para pero por porque que qué ser sido sin sobre son sus
        también tiene todo todos tus una uno usted""",
    "it": """agli alla alle anche che chi ciao come con cosa dal dalla degli dei del della delle dello gli grazie hai
        hanno lei loro mia mio nel nella noi non nostra nostro per perché più quando questa questo sei sia sono stata
        stato sua sul sulla suo tua tuo tutti tutto una uno voi vostra vostro""",
    "pt": """aos até com como das dos ela ele eles essa esse esta está este foi isso mais mas meu minha muito não nas
        nos nossa nosso obrigada obrigado olá para pela pelo por porque quando que são sem ser seu seus sua suas tem uma
        você""",
    "nl": """aan als bedankt ben bent beste bij dan dat deze die dit door een geen groet haar heb hebben hebt heeft het
        hij hoe hun jij jou jouw kan kun kunt maar meer met mij mijn naar niet nog onze ons ook over tot uit van voor
        waarom was wat wel werd wij wordt zijn""",
    "pl": """aby ale bardzo będzie był była było cię czy dla dlaczego dziękujemy dzień gdy jak jako jest jeśli już która
        które który lub nas nasz nie oraz pan pani państwa pod przez przy się tak także tego ten też twoja twoje twojego
        twój tylko tym został została zostało""",
    "ru": """без будет был была были было вам вас ваш ваша ваше вашего вашей вашем ваши вашу вот все всё где для его
        если есть еще ещё здравствуйте или как когда меня мне нам нас наш нет она они почему привет при спасибо так
        также тебе тебя только уже чем что чтобы эта эти это этот""",
    "zh": "的 了 您 你 我 他 她 们 們 这 這 那 是 在 有 和 与 與 为 為 已 请 請 吗 嗎 不 也 就 都 于 於",
}
_EMPTY_WORDS = frozenset(" ".join(_EMPTY_WORDS_BY_LANGUAGE.values()).split())


def is_telling(term: str) -> bool:
    """A word with a meaning of its own: no number, no header's value, and no function word of any language."""
    if len(term) == 2 and all(unicodedata.name(each, "").startswith("CJK") for each in term):
        return _EMPTY_WORDS.isdisjoint(term)
    return len(term) > 2 and term.isalpha() and term not in _EMPTY_WORDS

"""Folder names and what they say of a folder's role.

A name is plain Unicode with `/` between its levels, whatever the server or the disk uses.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from enum import StrEnum

from itmd.errors import InputError

INBOX = "INBOX"
MAX_NAME_BYTES = 200  # leaves room for a prefix within a file name's 255


class Role(StrEnum):
    INBOX = "inbox"
    TOPIC = "topic"
    ARCHIVE = "archive"
    TRASH = "trash"
    JUNK = "junk"
    SENT = "sent"
    OTHER = "other"  # drafts, snoozed and the like: watched, so that mail coming back from there is not new
    IGNORE = "ignore"  # never read: shared and virtual folders


_USUAL_NAMES = {
    Role.TRASH: """trash, bin, recycle bin, wastebasket, deleted, deleted items, deleted messages, papierkorb, gelöscht,
        gelöschte elemente, gelöschte objekte, corbeille, éléments supprimés, papelera, elementos eliminados, cestino,
        posta eliminata, lixeira, lixo, itens excluídos, itens eliminados, prullenbak, prullenmand, verwijderde items,
        papperskorg, papperskorgen, borttaget, papirkurv, slettet post, slettede elementer, roskakori, poistetut, kosz,
        elementy usunięte, koš, odstraněná pošta, kuka, törölt elemek, çöp kutusu, silinmiş öğeler, корзина, удаленные,
        удалённые, кошик, ゴミ箱, ごみ箱, 削除済みアイテム, 已删除, 已删除邮件, 废纸篓, 垃圾桶, 휴지통, 지운 편지함""",
    Role.JUNK: """junk, spam, junk mail, junk email, junk e-mail, junk-e-mail, bulk mail, spamverdacht, indésirables,
        courrier indésirable, pourriel, correo no deseado, posta indesiderata, indesiderata, lixo eletrônico,
        lixo eletrónico, ongewenste e-mail, ongewenst, skräppost, uønsket mail, søppelpost, roskaposti,
        wiadomości-śmieci, nevyžádaná pošta, levélszemét, gereksiz e-posta, спам, нежелательная почта, 迷惑メール,
        垃圾邮件, 垃圾郵件, 스팸함, 정크 메일""",
    Role.SENT: """sent, sent items, sent mail, sent-mail, sent messages, gesendet, gesendete elemente,
        gesendete objekte,
        envoyés, éléments envoyés, messages envoyés, enviados, elementos enviados, itens enviados, enviadas, inviata,
        inviati, posta inviata, verzonden, verzonden items, skickat, sendt, sendt post, sendte elementer, lähetetyt,
        wysłane, elementy wysłane, odeslaná pošta, odeslané, elküldött elemek, gönderilmiş öğeler, отправленные,
        надіслані, 送信済み, 送信済みアイテム, 送信済みメール, 已发送, 已发送邮件, 寄件備份, 보낸 편지함, 보낸편지함""",
    Role.ARCHIVE: """archive, archives, archiv, archivo, archivio, arquivo, arquivo morto, archief, arkiv, arkisto,
        archiwum, archívum, arşiv, архив, архів, アーカイブ, 存档, 归档, 封存, 보관함""",
    Role.OTHER: """drafts, draft, outbox, unsent messages, queue, templates, notes, snoozed, scheduled, postponed,
        entwürfe, postausgang, vorlagen, notizen, geplant, brouillons, boîte d'envoi, modèles, borradores,
        bandeja de salida, plantillas, notas, bozze, posta in uscita, modelli, rascunhos, caixa de saída, modelos,
        concepten, postvak uit, sjablonen, notities, utkast, utkorg, kladder, udbakke, luonnokset, wersje robocze,
        kopie robocze, koncepty, piszkozatok, taslaklar, черновики, исходящие, шаблоны, заметки, чернетки, 下書き,
        送信トレイ, 草稿, 草稿箱, 发件箱, 임시보관함, 임시 보관함""",
    Role.IGNORE: """all mail, alle nachrichten, tous les messages, starred, flagged, virtual, shared, shared folders,
        other users, public folders, sync issues, conversation history""",
}
_ROLE_BY_NAME = {name.strip().casefold(): role for role, names in _USUAL_NAMES.items() for name in names.split(",")}
_SPECIAL_AT_ANY_DEPTH = ("inbox", "drafts", "outbox", "all mail", "entwürfe", "brouillons", "borradores", "bozze")
_SMART_PUNCTUATION = str.maketrans("‘’“”„‐–—", '\'\'"""---')
_GMAIL_PREFIXES = ("[gmail]", "[google mail]")
_DATED = re.compile(r"(19|20)\d\d([-_. ]?(\d\d?|q[1-4]))?|\d\d?")


def fold(name: str) -> str:
    """The form in which two spellings of a name compare equal, also after a phone has curled its quotes."""
    return unicodedata.normalize("NFKC", name).casefold().translate(_SMART_PUNCTUATION)


def with_parents(names: Iterable[str]) -> set[str]:
    """The names, and every level above them, which need not be a folder itself."""
    return {name.rsplit("/", depth)[0] for name in names for depth in range(name.count("/") + 1)}


def role_of(name: str, known: Mapping[str, Role]) -> Role:
    """A folder's role: the one `known` from the config or the server, else what its parents and its name imply."""
    if name in known:
        return known[name]
    if name == INBOX:
        return Role.INBOX
    parent, _, last = name.rpartition("/")
    last = fold(last)
    if not parent or parent == INBOX:
        return _role_by_name(last)
    if fold(parent) in _GMAIL_PREFIXES:
        return _ROLE_BY_NAME.get(last, Role.IGNORE)
    above = role_of(parent, known)
    if above is Role.ARCHIVE:  # Archive/Taxes is a topic; Archives/2025 and all below it are not
        return above if _DATED.fullmatch(last) or "/" in parent.removeprefix(f"{INBOX}/") else Role.TOPIC
    if above not in (Role.TOPIC, Role.INBOX) and (parent in known or fold(parent).rpartition("/")[2] != "inbox"):
        return above
    # Another account's special folders, kept in this tree, are no place for new mail either.
    by_name = _role_by_name(last)
    if by_name in (Role.TRASH, Role.JUNK, Role.SENT):
        return by_name
    return Role.OTHER if by_name is Role.ARCHIVE or last in _SPECIAL_AT_ANY_DEPTH else Role.TOPIC


def _role_by_name(name: str) -> Role:
    stem = re.sub(r"([-_ ][a-z]{3}[-_ ]|[-_ ]*)(19|20)\d\d([-_ ]\d\d)?$", "", name)
    if _ROLE_BY_NAME.get(stem) in (Role.ARCHIVE, Role.SENT):  # Archive-2025, sent-mail-jan-2020
        return _ROLE_BY_NAME[stem]
    return _ROLE_BY_NAME.get(name, Role.TOPIC)


def tidy_name(typed: str) -> str:
    """A name for a new folder, as the user meant it."""
    parts = [" ".join(part.split()) for part in unicodedata.normalize("NFC", typed).strip().strip("/").split("/")]
    name = "/".join(parts)
    if len(name.encode(errors="replace")) > MAX_NAME_BYTES:
        raise InputError(f"A folder's name can have {MAX_NAME_BYTES} bytes at most. Choose a shorter one.")
    if any(not part or part.startswith(".") for part in parts):
        raise InputError(f"{typed!r} has a level that is empty or starts with a dot. Write it like Taxes/2027.")
    if any(unicodedata.category(character) in ("Cc", "Cs") or character in "*%\\" for character in name):
        raise InputError(f"{typed!r} holds *, %, \\ or a control character, which servers refuse. Leave it out.")
    return name

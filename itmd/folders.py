"""Folder names and what they say of a folder's role.

A name is plain Unicode with `/` between its levels, whatever the server or the disk uses.
"""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from functools import lru_cache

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


# Letter case, spaces and punctuation count for nothing in these names, and neither do accents in the longer ones.
_NAMES_AT_ANY_DEPTH = {
    Role.TRASH: """trash, trashcan, bin, recycle bin, wastebasket, wastebin, deleted, deleted items,
        deleted messages, deleted mail, expunged, sf_trash, papierkorb, mülleimer, gelöscht, geloescht,
        gelöschte elemente, geloeschte elemente, gelöschte objekte, gelöschte nachrichten, gelöschte e-mails,
        corbeille, éléments supprimés, messages supprimés, papelera, papelera de reciclaje, eliminados,
        elementos eliminados, mensajes eliminados, cestino, posta eliminata, elementi eliminati, messaggi eliminati,
        lixeira, lixo, caixote do lixo, itens excluídos, itens eliminados, mensagens apagadas, mensagens excluídas,
        prullenbak, prullenmand, verwijderde items, verwijderde berichten, papperskorg, papperskorgen, borttaget,
        borttagna objekt, papirkurv, slettet post, slettede elementer, roskakori, poistetut, kosz, usunięte,
        elementy usunięte, koš, odstraněná pošta, kuka, törölt elemek, çöp kutusu, silinmiş öğeler, корзина,
        удаленные, удаленные сообщения, кошик, видалені, ゴミ箱, ごみ箱, 削除済み, 削除済みアイテム, 削除済みメール,
        已删除, 已删除邮件, 已删除项目, 已刪除郵件, 刪除的郵件, 废纸篓, 废件箱, 垃圾桶, 垃圾筒, 回收站, 回收筒,
        휴지통, 지운 편지함, muelleimer, gelöschte mails, poubelle, correo eliminado""",
    Role.JUNK: """junk, spam, junk mail, junk e-mail, bulk mail, spambox, spam folder, caughtspam, probably spam,
        suspected spam, sf_junk, spamverdacht, unerwünscht, unerwünschte e-mails, indésirables, indésirable,
        courrier indésirable, courriers indésirables, pourriel, pourriels, no deseado, correo no deseado,
        correo electrónico no deseado, correo basura, posta indesiderata, indesiderata, lixo eletrônico,
        e-mail de lixo, correio não solicitado, ongewenste e-mail, ongewenste berichten, ongewenst, skräppost,
        uønsket mail, uønsket e-mail, uønsket post, søppelpost, roskaposti, wiadomości-śmieci, niechciane,
        nevyžádaná pošta, nevyžádaná, levélszemét, gereksiz e-posta, önemsiz e-posta, спам, нежелательная почта,
        небажана пошта, 迷惑メール, 迷惑メールフォルダ, 垃圾邮件, 垃圾郵件, 垃圾箱, 垃圾信件匣, 病毒文件夹, 스팸함,
        스팸메일함, 스팸편지함, 정크 메일, unerwuenscht, messages indésirables, 垃圾信, kéretlen, mēstule, mēstules,
        šlamštas, rämpspost, nevyžiadaná pošta, neželjena pošta, istenmeyen, ανεπιθύμητα, thư rác, דואר זבל,
        الرسائل العشوائية, هرزنامه, สแปม, 垃圾電郵""",
    Role.SENT: """sent, sent items, sent mail, sent messages, sentbox, sf_sent, gesendet, gesendete elemente,
        gesendete objekte, gesendete nachrichten, gesendete e-mails, envoyés, éléments envoyés, messages envoyés,
        enviados, elementos enviados, mensajes enviados, correo enviado, itens enviados, enviadas,
        mensagens enviadas, e-mails enviados, correio enviado, inviata, inviati, posta inviata, elementi inviati,
        messaggi inviati, verzonden, verzonden items, verzonden berichten, verstuurd, skickat, skickade objekt,
        sendt, sendt post, sendte elementer, lähetetyt, wysłane, elementy wysłane, odeslaná pošta, odeslané,
        elküldött elemek, elküldött üzenetek, gönderilmiş öğeler, gönderilmiş postalar, отправленные,
        отправленные сообщения, надіслані, 送信済み, 送信済みアイテム, 送信済みメール, 送信済みトレイ, 送信箱,
        已发送, 已发送邮件, 已发邮件, 已发送消息, 已傳送, 寄件備份, 寄件備份匣, 보낸 편지함, 보낸 메일함,
        gesendete mails, objets envoyés""",
    Role.ARCHIVE: """archive, archives, archiv, archivo, archivados, archivio, archivi, arquivo, arquivo morto,
        arquivados, archief, archieven, arkiv, arkisto, archiwum, archívum, arşiv, архив, архивы, архів, アーカイブ,
        存档, 归档, 封存, 보관함""",
    Role.OTHER: """drafts, sf_draft, outbox, unsent messages, snoozed, entwürfe, entwuerfe, postausgang, brouillons,
        boîte d'envoi, borradores, bandeja de salida, bozze, posta in uscita, rascunhos, caixa de saída,
        postvak uit, utkorg, utkorgen, udbakke, utboks, luonnokset, wersje robocze, kopie robocze,
        skrzynka nadawcza, piszkozatok, taslaklar, черновики, исходящие, чернетки, вихідні, 下書き, 送信トレイ,
        草稿, 草稿箱, 草稿夹, 草稿匣, 发件箱, 寄件匣, 임시 보관함, 보낼 편지함, concepten, utkast, kladder, robocze,
        szkice, koncepty""",
    Role.IGNORE: """all mail, almost all mail, all messages, all scheduled, alle nachrichten, alle e-mails,
        tous les messages, todos los mensajes, todos los correos, tutti i messaggi, tutta la posta,
        todos os e-mails, todo o correio, alle e-mail, alle berichten, wszystkie wiadomości, вся почта, уся пошта,
        すべてのメール, 所有邮件, 全部郵件, 所有郵件, 전체보관함, sync issues, synchronisierungsprobleme,
        problèmes de synchronisation, problemas de sincronización, problemi di sincronizzazione,
        problemas de sincronização, synchronisatieproblemen, problemy z synchronizacją, ошибки синхронизации,
        同期の問題, 同期の失敗, 同步问题, conversation history, verlauf der unterhaltung,
        aufgezeichnete unterhaltungen, historique des conversations, historial de conversaciones,
        cronologia conversazioni, histórico de conversa, gesprekgeschiedenis, historia konwersacji, журнал бесед,
        会話の履歴, 对话历史记录""",
}
# Further down, as in Work/Notes or Orders/Bulk, these are more likely a topic.
_NAMES_AT_THE_TOP = {
    Role.TRASH: """excluídos, eliminati, verwijderd""",
    Role.JUNK: """bulk, quarantine, quarantäne, quarantaine, cuarentena, quarantena, quarentena, kwarantanna,
        карантин""",
    Role.SENT: """envoyé, enviado, inviate""",
    Role.OTHER: """draft, unsent, queue, templates, notes, scheduled, send later, postponed, recovered messages,
        entwurf, vorlagen, notizen, geplant, zurückgestellt, brouillon, modèles, programmés, borrador, plantillas,
        notas, pospuestos, programados, modelli, posticipati, rascunho, modelos, adiados, sjablonen, notities,
        gesnoozed, kladde, szablony, notatki, odłożone, шаблоны, заметки, отложенные, テンプレート, スヌーズ中, 模板""",
    Role.IGNORE: """starred, flagged, virtual, shared, shared folders, other users, public folders, markiert,
        öffentliche ordner, dossiers publics, com estrela, met ster, oznaczone gwiazdką, помеченные,
        スター付き, 已加星标""",
}
_INBOX_NAMES = """inbox, posteingang, boîte de réception, bandeja de entrada, posta in arrivo, caixa de entrada,
    postvak in, skrzynka odbiorcza, входящие, 受信トレイ, 受信箱, 收件箱, 收件匣"""
_EXCHANGE_NOT_MAIL = {"calendar", "contacts", "journal", "tasks"}  # topics, unless all four are there
GMAIL_PREFIXES = ("[gmail]", "[google mail]")
_SHORT_NAME = 6  # letters; without its accent, Czech Koš would be the island of Kos
_SHORT_WORD = 4  # letters; by chance, such a word for Trash is also a firm, a place or a person
_SPAM = ("spam", "спам")  # the word that all languages have borrowed
_SMART_PUNCTUATION = str.maketrans("‘’“”„‐–—", '\'\'"""---')
_DATED = re.compile(r"(19|20)\d\d([-_. ]?(\d\d?|q[1-4]))?|\d\d?")
_YEAR_AT_END = re.compile(r"([-_ ][a-z]{3}[-_ ])?(19|20)\d\d([-_ ]\d\d)?$")  # as in sent-mail-jan-2020
_NUMBERING = re.compile(r"^\d\d?[-_. ]+|\d$|\(\d+\)$")  # as in 99 Spam, Sent Items 1 and Trash (2)
_LEVEL_DOT = re.compile(r"(?<=[^. ])\.(?=[^. ])")
_LAST_LEVEL = re.compile(r"(^|[/.])[^/.]*$")
_FLATTENED = re.compile(r"(INBOX|\[Gmail]|\[Google Mail])[-_+~^|=:\\]+(.+)")  # mbsync's Flatten takes any separator
_DOMAIN_END = re.compile(r"\.([a-z]{2,3}|info)$")


def to_utf7(name: str) -> str:
    """A name in IMAP's modified UTF-7 (RFC 3501 §5.1.3)."""
    if name.isascii() and "&" not in name:
        return name

    from imapclient import imap_utf7

    return str(imap_utf7.encode(name).decode())


def from_utf7(name: str) -> str:
    """Decode each level that is in modified UTF-7. Any other, such as R&D, stands for itself."""
    if "-" not in name.partition("&")[2]:
        return name
    if "/" in name:
        return "/".join(map(from_utf7, name.split("/")))

    from imapclient import imap_utf7

    try:
        decoded: str = imap_utf7.decode(name.encode("ascii"))
        decoded.encode()
    except UnicodeError:
        return name
    return decoded if to_utf7(decoded) == name else name


def fold(name: str) -> str:
    """The form in which two spellings of a name compare equal: in any case, encoded, or with a phone's curly quotes."""
    return unicodedata.normalize("NFKC", from_utf7(name)).casefold().translate(_SMART_PUNCTUATION)


def plain_spelling(name: str) -> str:
    """The form in which a name equals its spelling on a disk, such as INBOX.B&APw-cher. Letter case counts."""
    first, slash, rest = unicodedata.normalize("NFC", from_utf7(name.replace(".", "/"))).partition("/")
    return (INBOX if first.upper() == INBOX else first) + slash + rest


def loose_spelling(name: str) -> str:
    """The form in which a name from the config equals its folder's, in any letter case and any disk's spelling."""
    return fold(plain_spelling(name.strip().strip("/")))


def with_parents(names: Iterable[str]) -> set[str]:
    """The names, and every level above them, which need not be a folder itself."""
    return {name.rsplit("/", depth)[0] for name in names for depth in range(name.count("/") + 1)}


def is_domain(name: str) -> bool:
    """Whether it ends like Amazon.com, so that its dot is unlikely to separate levels."""
    return bool(_DOMAIN_END.search(name))


def roles_of(names: Collection[str], known: Mapping[str, Role]) -> dict[str, Role]:
    """The role of each of a mailbox's folders. Unlike `role_of`, this also goes by the folders beside each."""
    children = defaultdict(list)
    for name in names:
        children[name.rpartition("/")[0]].append(name)
    by_siblings: dict[str, Role] = {}
    for parent, siblings in children.items():
        lasts = {name: fold(name.rpartition("/")[2]) for name in siblings}
        special = {_role_by_name(last, at_top=False) for last in lasts.values()} & {Role.TRASH, Role.JUNK, Role.SENT}
        is_account = len(special) > 1 or not _INBOX_KEYS.isdisjoint(map(_key, lasts.values()))
        if parent and is_account and role_of(parent, known) is Role.TOPIC:  # another account, kept in this mailbox
            by_siblings |= {
                name: role
                for name, last in lasts.items()
                if (role := _role_by_name(last, at_top=True)) is not _role_by_name(last, at_top=False)
            }
        if _EXCHANGE_NOT_MAIL.issubset(lasts.values()):
            by_siblings |= {name: Role.IGNORE for name, last in lasts.items() if last in _EXCHANGE_NOT_MAIL}
    given = by_siblings | dict(known)
    roles = {name: role_of(name, given) for name in names}
    if settled := _settle_short_words(roles, known):
        roles = {name: role_of(name, given | settled) for name in names}
    return roles


def _settle_short_words(roles: Mapping[str, Role], known: Mapping[str, Role]) -> dict[str, Role]:
    """The roles of folders such as Bin or Kosz, where the rest of the mailbox overrules their place.

    Further down, one is Trash if it stands beside another special folder, or if the Trash at the top has its name. In
    capitals, as in KUKA, it is a topic even at the top, if the mailbox has a Trash that is not written so.
    """
    parents = {name: _LAST_LEVEL.sub("", name) for name in roles}
    lasts = {name: name[len(parents[name]) :].lstrip("/.") for name in roles}
    trashes = [
        lasts[name] for name in roles if roles[name] is Role.TRASH and roles.get(parents[name]) is not Role.TRASH
    ]
    trash_names, has_trash = set(map(fold, trashes)), not all(map(str.isupper, trashes))
    with_special = {
        parents[name]
        for name, last in lasts.items()
        if _role_by_name(fold(last), at_top=False) not in (Role.TOPIC, Role.ARCHIVE) or _key(fold(last)) in _INBOX_KEYS
    }
    settled = {}
    for name, last in lasts.items():
        if name in known or _key(fold(last)) not in _SHORT_TRASH_KEYS:
            continue
        if last.isupper() and has_trash:
            if parents[name] in ("", INBOX):
                settled[name] = Role.TOPIC
        elif roles[name] is Role.TOPIC and (parents[name] in with_special or fold(last) in trash_names):
            settled[name] = Role.TRASH
    return settled


def role_of(name: str, known: Mapping[str, Role]) -> Role:
    """A folder's role: the one `known` from the config or the server, else what its parents and its name imply."""
    if name in known:
        return known[name]
    if name == INBOX:
        return Role.INBOX
    role = _implied_role(name, known)
    joined = _role_by_joined_name(name.rpartition("/")[2]) if role in (Role.TOPIC, Role.OTHER) else Role.TOPIC
    return role if joined is Role.TOPIC else joined


def _role_by_joined_name(level: str) -> Role:
    """The role of a name into which a sync tool or a migration has joined levels, as in INBOX.Trash or [Gmail]_Spam."""
    if flattened := _FLATTENED.fullmatch(level):
        return role_of("/".join(flattened.groups()), {})
    first, *rest = _LEVEL_DOT.split(level)
    if not rest or is_domain(level):
        return Role.TOPIC
    # The dot may also be part of the name, so Shared.Photos is not taken for a shared folder.
    is_special = _role_by_name(fold(first), at_top=False) is not Role.TOPIC or _key(fold(first)) in _SHORT_TRASH_KEYS
    return role_of("/".join([first, *rest]), {} if is_special or first.upper() == INBOX else {first: Role.TOPIC})


def _implied_role(name: str, known: Mapping[str, Role]) -> Role:
    parent, _, last = name.rpartition("/")
    last, parents_last = fold(last), fold(parent.rpartition("/")[2])
    if not parent or (parent.upper() == INBOX and known.get(parent, Role.INBOX) is Role.INBOX):
        return Role.OTHER if _key(last) in _INBOX_KEYS else _role_by_name(last, at_top=True)
    above = role_of(parent, known)
    if above in (Role.TRASH, Role.JUNK) or (above is Role.IGNORE and "/" in parent):
        return above
    if parents_last in GMAIL_PREFIXES:
        role = _role_by_name(last, at_top=True)
        return Role.IGNORE if role is Role.TOPIC else role
    # Archive/Taxes is a topic, and so is Old/Inbox/Travel. Archives/2025 and all below it are not.
    if above is Role.ARCHIVE:
        if _DATED.fullmatch(last) or "/" in parent.removeprefix(f"{INBOX}/"):
            return above
    elif above not in (Role.TOPIC, Role.INBOX):
        is_another_inbox = above is Role.OTHER and parent not in known and _key(parents_last) in _INBOX_KEYS
        if not is_another_inbox:
            return above
    role = _role_by_name(last, at_top=False)
    return Role.OTHER if role is Role.ARCHIVE or _key(last) in _INBOX_KEYS else role


@lru_cache(maxsize=16384)
def _role_by_name(level: str, at_top: bool) -> Role:
    """What a folded level says by itself. One that only speaks of spam, as `Not spam` does too, is never filled."""
    if not at_top and _key(level) in _SHORT_TRASH_KEYS:
        return Role.TOPIC
    roles = _ROLES_AT_THE_TOP if at_top else _ROLES_AT_ANY_DEPTH
    if role := roles.get(_key(level)) or _ROLES_AT_ANY_DEPTH.get(_key(_NUMBERING.sub("", level))):
        return role
    role = _ROLES_AT_ANY_DEPTH.get(_key(_YEAR_AT_END.sub("", level)))
    if role in (Role.ARCHIVE, Role.SENT, Role.TRASH, Role.JUNK):
        return role
    return Role.OTHER if _speaks_of_spam(level, at_top) else Role.TOPIC


def _speaks_of_spam(level: str, at_top: bool) -> bool:
    """Whether it holds a name of Junk, as in `confirmed-spam`. Further down, only the word spam itself counts."""
    words = re.findall(r"[^\W\d_]+", level)
    if _LEVEL_DOT.search(level):  # a domain, or levels that are judged one by one
        return False
    if not at_top:
        return any(word in _SPAM for word in words)
    phrases = {_key("".join(words[start : start + count])) for start in range(len(words)) for count in (1, 2, 3)}
    return (
        (len(words) == 1 and (words[0].startswith(_SPAM) or words[0].endswith(_SPAM)))  # a compound
        or not phrases.isdisjoint(_JUNK_KEYS)
        or any(key in _key(level) for key in _JUNK_KEYS if unicodedata.category(key[0]) == "Lo")  # unspaced scripts
    )


@lru_cache(maxsize=16384)
def _key(level: str) -> str:
    """What counts of a folded name when it is looked up among the special ones."""
    letters = "".join(filter(str.isalnum, level))
    if len(letters) <= _SHORT_NAME:
        return letters
    return "".join(filter(str.isalnum, unicodedata.normalize("NFD", letters.replace("ł", "l"))))


def _keys(names: str) -> list[str]:
    return [_key(fold(name)) for name in names.split(",")]


_INBOX_KEYS = frozenset(_keys(_INBOX_NAMES))
_ROLES_AT_ANY_DEPTH = {key: role for role, names in _NAMES_AT_ANY_DEPTH.items() for key in _keys(names)}
_ROLES_AT_THE_TOP = {key: role for role, names in _NAMES_AT_THE_TOP.items() for key in _keys(names)}
_ROLES_AT_THE_TOP |= _ROLES_AT_ANY_DEPTH
_JUNK_KEYS = frozenset(_keys(_NAMES_AT_ANY_DEPTH[Role.JUNK]))
_SHORT_TRASH_KEYS = {key for key in _keys(_NAMES_AT_ANY_DEPTH[Role.TRASH]) if len(key) <= _SHORT_WORD and key.islower()}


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

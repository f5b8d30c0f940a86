"""Proposes a name for a new folder: a good one, or none."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from itmd.folders import Role, fold, role_of
from itmd.kinds import Kind
from itmd.message.kinds.cues import address_words
from itmd.sorting.account import Account
from itmd.sorting.filing.groups import FOLDER_OF_KIND, LISTS, name_for_list
from itmd.sorting.telling_words import is_telling
from itmd.store import messages
from itmd.store.folders import OWN_TREE, Folder
from itmd.store.messages import Summary
from itmd.terms import Documents, Field

PROPOSALS = 2
_WORD = re.compile(r"[^\W_]+")
_WORD_IN_A_SENTENCE = re.compile(r"(?<=[^\W\d_] )[^\W_]+")
_LONGEST_FIRM = 3  # words


def propose_names(
    account: Account, message: Summary, cluster_terms: Sequence[int], inbox: Folder
) -> tuple[list[str], list[str]]:
    """The names of the message's list, kind or firm; and failing any, a word that sets its like apart."""
    taken = {fold(folder.name).rpartition("/")[2] for folder in account.folders.by_name.values()}
    prefix = "" if inbox.tree == OWN_TREE else f"{inbox.name}/"

    def unused(names: Iterable[str | None]) -> list[str]:
        free = {fold(name): name for name in names if name and fold(name).rpartition("/")[2] not in taken}
        return [prefix + name for name in free.values() if role_of(name, {}) is Role.TOPIC][:PROPOSALS]

    if inbox.tree != OWN_TREE:
        names = [_newsgroup(account, message) or name_for_list(message.list_id, [message.subject])]
    elif message.kind is Kind.LIST:
        name = name_for_list(message.list_id, [message.subject])
        names = [name and f"{LISTS}/{name}"]
    else:
        names = [FOLDER_OF_KIND.get(message.kind), None if message.kind is Kind.PERSONAL else firm_of(message)]
    if any(names) and inbox.tree == OWN_TREE:
        return unused(names), []
    spelled = messages.words(account.store, cluster_terms)
    words = (as_proper_name(spelled[key], message) for key in cluster_terms if key in spelled)
    named = unused(names)
    return named, [word for word in unused(words) if fold(word) not in map(fold, named)][:1]


def firm_of(message: Summary) -> str | None:
    """The words of the sender's name that its domain confirms, such as Deutsche Bahn for `info@deutschebahn.co.uk`."""
    ours = {address.rpartition("@")[2] for address in message.recipients}
    domain, known = message.sender.rpartition("@")[2], address_words()
    # What comes before a firm's name, such as "news", is a word of addresses; what comes after it, "co", is short.
    labels = {label for label in domain.replace("-", "").split(".")[:-1] if len(label) > 2}
    labels = labels.difference(*known.values(), ("com", "org", "net", "gov", "edu"))
    if domain in ours:
        return None
    words = list(_WORD.finditer(message.sender_name)) if "@" not in message.sender_name else []
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST_FIRM, len(words)) + 1):
            parts = [word[0] for word in words[start:end]]
            if fold("".join(parts)) in labels:
                name = " ".join(parts)
                return name.title() if name.islower() else name
    if not words and len(labels) == 1 and not message.personal and (label := labels.pop()).isalpha():
        return next(part for part in domain.split(".") if part.replace("-", "") == label).title()
    return None


def as_proper_name(word: str, message: Summary) -> str | None:
    """A word of the subject, as the message spells it, if it has a capital even within a sentence.

    No language writes its function words like that.
    """
    if not is_telling(word) or word not in map(fold, _WORD.findall(message.subject)):
        return None
    if word in map(fold, _WORD.findall(message.sender_name)):
        return None
    # A subject in title case, or in capitals, shows nothing.
    subject = message.subject if any(len(w) > 3 and w.islower() for w in _WORD.findall(message.subject)) else ""
    spellings = [w for w in _WORD_IN_A_SENTENCE.findall(f"{subject}\n{message.snippet}") if fold(w) == word]
    return spellings[0] if spellings and all(spelling[0].isupper() for spelling in spellings) else None


def _newsgroup(account: Account, message: Summary) -> str | None:
    terms = Documents.unpack(messages.packed_terms(account.store, [message.id])).terms
    spelled = messages.words(account.store, terms["key"][terms["field"] == Field.LIST].tolist()).values()
    names = (term.rpartition(".")[2] for term in sorted(spelled) if term.startswith("group:"))
    return next((name.capitalize() for name in names if is_telling(name)), None)

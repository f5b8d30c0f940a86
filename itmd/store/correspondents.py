"""The addresses that the user has written to."""

from __future__ import annotations

import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress

from itmd.store.database import AMONG, Store, listed

# One mailbox answers to each of these domains.
_SAME_DOMAINS = {
    "googlemail.com": "gmail.com",
    "me.com": "icloud.com",
    "mac.com": "icloud.com",
    "protonmail.com": "proton.me",
    "protonmail.ch": "proton.me",
    "pm.me": "proton.me",
    "ya.ru": "yandex.ru",
    "yandex.com": "yandex.ru",
}
_IGNORES_DOTS = "gmail.com"
_PUNYCODE = "xn--"  # RFC 5890 §2.3.2.1


def add(store: Store, addresses: Iterable[str], own: Collection[str]) -> None:
    """Remember that the user has written to these addresses, leaving out their own."""
    others = set(map(one_spelling, addresses)).difference(map(one_spelling, own))
    store.execute_many("INSERT OR IGNORE INTO correspondents VALUES (?)", ([address] for address in others))


def among(store: Store, addresses: Iterable[str]) -> set[str]:
    """Those that the user has written to, in any spelling."""
    spellings = {address: one_spelling(address) for address in addresses}
    known = set(store.column(f"SELECT address FROM correspondents WHERE address {AMONG}", [listed(spellings.values())]))
    return {address for address, spelling in spellings.items() if spelling in known}


def count(store: Store) -> int:
    return int(store.value("SELECT count(*) FROM correspondents"))


def one_spelling(address: str) -> str:
    """The address without a +tag (RFC 5233), and with its domain in Unicode."""
    local, _, domain = address.rpartition("@")
    domain = ".".join(map(_in_unicode, domain.rstrip(".").split(".")))
    local, domain = local.partition("+")[0] or local, _SAME_DOMAINS.get(domain, domain)
    spelled = f"{local.replace('.', '') if domain == _IGNORES_DOTS else local}@{domain}"
    return unicodedata.normalize("NFKC", spelled).casefold()


def _in_unicode(label: str) -> str:
    if label.startswith(_PUNYCODE):
        with suppress(UnicodeError):  # the "idna" codec would refuse the newer standard's ß
            return label.removeprefix(_PUNYCODE).encode("ascii").decode("punycode").encode().decode()
    return label

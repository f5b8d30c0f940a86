"""The one spelling of an address that a mailbox answers to in many."""

from __future__ import annotations

import unicodedata

from itmd.message.domains import in_unicode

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


def one_spelling(address: str) -> str:
    """The address without a +tag (RFC 5233), and with its domain in Unicode."""
    local, _, domain = address.rpartition("@")
    domain = ".".join(map(in_unicode, domain.rstrip(".").split(".")))
    local, domain = local.partition("+")[0] or local, _SAME_DOMAINS.get(domain, domain)
    spelled = f"{local.replace('.', '') if domain == _IGNORES_DOTS else local}@{domain}"
    return unicodedata.normalize("NFKC", spelled).casefold()

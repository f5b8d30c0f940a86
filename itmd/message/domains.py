"""Which part of a host name someone has registered, by the Public Suffix List."""

from __future__ import annotations

from contextlib import suppress
from functools import cache

from publicsuffixlist import PublicSuffixList

_MAX_LABEL = 63  # RFC 1035 §2.3.4


def registrable_domain(host: str) -> str:
    """`example.co.uk` for `news.example.co.uk`, in Unicode. Two hosts are related if theirs is the same.

    A public suffix, or what is no host name, has none and gives "".
    """
    return _suffixes().privatesuffix(".".join(map(in_unicode, host.lower().split(".")))) or ""


def own_labels(host: str) -> list[str]:
    """The labels that the host's owner chose: `news` and `example` for `news.example.co.uk`."""
    return host.rstrip(".").split(".")[: -(registrable_domain(host).count(".") or 1)]


def in_unicode(label: str) -> str:
    """A label of a host name, decoded if it is in Punycode (RFC 3492)."""
    if label.startswith("xn--") and len(label) <= _MAX_LABEL:
        with suppress(UnicodeError):
            return label[4:].encode().decode("punycode").encode().decode()  # which refuses lone surrogates
    return label


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_encoded_idn=False)  # to encode the whole list would take most of the time to load it

"""What the headers say about who or what wrote a message."""

from __future__ import annotations

import re
from functools import cache, lru_cache

from itmd.message.domains import own_labels
from itmd.message.kinds.cues import address_words, tokens_of
from itmd.message.parsed import Message

_BULK_HEADERS = frozenset(b"list-id list-unsubscribe x-campaign x-campaignid x-campaign-id x-mailchimp-id".split())
_LIST_SERVER_HEADERS = frozenset(b"mailing-list x-mailing-list x-beenthere x-mailman-version x-ml-name".split())
# What services that send mail for programs add, and mail clients don't.
_SERVICE_HEADERS = frozenset(
    b"""x-ses-outgoing x-sg-eid x-sg-id x-mailgun-sid x-mailgun-sending-ip x-mandrill-user x-mc-user x-pm-mta-pool
    x-msfbl x-csa-complaints x-mj-mid x-mailin-eid x-sib-id x-sfmc-stack x-php-originating-script
    x-php-script x-cron-env""".split()
)
_LIBRARY = re.compile(rb"phpmailer|swiftmailer|nodemailer|^php|drupal|wordpress|mime::lite|codeigniter", re.IGNORECASE)
_LETTERS = re.compile(r"[^\W\d_]+")
_TWO_NAMES = re.compile(r"[a-z'-]+(?:[._]+[a-z'-]+)+\d*")
_AFFILIATION = re.compile(r"[(（|,/@]| [-–] ")
_CLIENT = re.compile(
    rb"thunderbird|apple mail|iphone mail|ipad mail|microsoft outlook|mutt|evolution|kmail|claws|roundcube|k-9"
    rb"|mail\.gmail\.com>",
    re.IGNORECASE,
)
_SHORTEST_NAME = 4  # letters of a word that counts within a domain
_SHORTEST_COMPOUND = 7  # letters of a word that counts within a longer one too, as in customerservice@


def is_discussion(message: Message) -> bool:
    """Whether it came through a list or newsgroup that takes posts. Newsletters have a List-Id too."""
    fields = message.fields
    if message.list_id and " via " in message.sender_name and message.sender in message.recipients:
        return True  # the list has put its own address in From, as DMARC makes it do
    return bool(message.groups) or b"@" in fields.get(b"list-post", b"") or not _lacks(message, _LIST_SERVER_HEADERS)


def is_bulk(message: Message) -> bool:
    return not _lacks(message, _BULK_HEADERS)


def is_from_program(message: Message) -> bool:
    """Whether the headers leave no doubt that no person sent it to the user."""
    if not message.personal or not _lacks(message, _SERVICE_HEADERS):
        return True
    return b"x-mailer" in message.fields and bool(_LIBRARY.search(message.fields[b"x-mailer"]))


def is_from_mail_client(message: Message) -> bool:
    """Whether it was typed in a mail client, as mail from info@ or hello@ may be."""
    return any(_CLIENT.search(message.fields.get(name, b"")) for name in (b"user-agent", b"x-mailer", b"message-id"))


def has_role_address(message: Message) -> bool:
    """Whether the sender is a firm or one of its desks, like billing@ or "Northbank" at northbank.example."""
    return "role" in sender_groups(message)


def may_be_organisation(message: Message) -> bool:
    """Whether the sender's name is part of its domain, as that of "Aurora Labs" is of labaurora.example."""
    labels = "".join(own_labels(message.sender.rpartition("@")[2]))
    return any(word in labels for word in tokens_of(message.sender_name[:100]) if len(word) >= _SHORTEST_NAME)


def is_from_press(message: Message) -> bool:
    """Whether the sender is named like a paper, whose closures and emergencies are other people's."""
    return not address_words()["press"].isdisjoint(tokens_of(message.sender_name[:100]))


def sender_groups(message: Message) -> frozenset[str]:
    """What the sender's address and name show: "person", or "role" and other groups of `senders.toml`, or nothing."""
    return _groups_of(message.sender[:200], message.sender_name[:100])


@lru_cache(maxsize=4096)
def _groups_of(address: str, name: str) -> frozenset[str]:
    mailbox, _, domain = address.rpartition("@")
    local = mailbox.partition("+")[0]
    local_words = _LETTERS.findall(local)
    name_words = [word for word in tokens_of(name) if word.isalpha()] if "@" not in name else []
    labels = [label.replace("-", "") for label in own_labels(domain)]
    known = address_words()
    groups = {group for group in _desks() if not known[group].isdisjoint(local_words)}
    if len(local_words) > 1 and set(local_words) <= set(name_words):
        groups -= {"role", "reception"}  # Root and Care are surnames too
    kinds = _desks() - {"role", "reception"}
    groups |= {kind for kind in kinds if not known[kind].isdisjoint(labels[:-1])}  # as news.shop.example
    if len(local) >= _SHORTEST_COMPOUND:
        groups |= {group for word, group in _long_words() if word in local}
    if groups or not known["firm"].isdisjoint(name_words) or _names_organisation(name):
        return frozenset({*groups, "role"})
    is_named = any(word in local for word in name_words if len(word) > 2)
    # A firm is named as its domain is. So are some people, but their address has a part of their name.
    is_brand = any("".join(name_words[:count]) in labels for count in (1, 2, 3))
    if is_brand and (len(name_words) == 1 or not is_named):
        return frozenset({"role"})
    is_person = is_named or _TWO_NAMES.fullmatch(local) or not known["provider"].isdisjoint(labels[:1])
    return frozenset({"person"} if is_person else ())


def _names_organisation(name: str) -> bool:
    words = tokens_of(_AFFILIATION.split(name)[0])
    if not name.isascii():  # in Chinese and Japanese, each character is a word
        words += ["".join(words[at : at + size]) for at in range(len(words)) for size in (2, 3)]
    return not address_words()["organisation"].isdisjoint(words)


@cache
def _desks() -> set[str]:
    return address_words().keys() - {"firm", "organisation", "press", "provider"}


@cache
def _long_words() -> list[tuple[str, str]]:
    """The words of addresses that count within longer ones too, each with its group."""
    words = ((word, group) for group in _desks() for word in address_words()[group])
    return [(word, group) for word, group in words if len(word) >= _SHORTEST_COMPOUND]


def _lacks(message: Message, names: frozenset[bytes]) -> bool:
    return names.isdisjoint(message.fields)

"""The kinds of mail that itmd can tell apart before it has learned anything about its user."""

from __future__ import annotations

from enum import IntEnum, StrEnum


class Kind(StrEnum):
    """The values are a stored format, and what the config and `classify` call them."""

    CODE = "code"  # one-time code, sign-in link, address confirmation, password reset
    SECURITY = "security"  # new sign-in, changed credentials, locked account, fraud alert
    PROBLEM = "problem"  # failed payment or delivery, cancelled or moved booking, service down
    ACTION = "action"  # needs something done, or changes the reader's day, within about two days
    INVITATION = "invitation"  # a calendar request that wants an answer
    PERSONAL = "personal"  # written by a person, to the user rather than to a list
    RECEIPT = "receipt"
    SHIPPING = "shipping"
    BOOKING = "booking"
    NOTIFICATION = "notification"
    NEWSLETTER = "newsletter"
    PROMOTION = "promotion"  # advert, offer, appeal for money
    LIST = "list"
    OTHER = "other"


WAITING_KINDS = (Kind.CODE, Kind.SECURITY, Kind.PROBLEM, Kind.ACTION, Kind.INVITATION)


class Ask(IntEnum):
    """What a person's own words ask of the reader. The values are a stored format."""

    NOTHING = 0
    SOMETHING = 1
    SOON = 2  # within about two days

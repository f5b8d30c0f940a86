"""Groups: many streams that are alike, and that one pin can take. They also take senders that are new."""

from __future__ import annotations

from typing import NamedTuple

from itmd.kinds import Kind
from itmd.store.streams import Habit

UNOPENED = "unopened"  # a stored format, as the other groups' keys are kinds


class Group(NamedTuple):
    mail: str  # what it takes, in words
    folder: str  # proposed for it


GROUPS = {
    UNOPENED: Group("adverts and bulk mail that you hardly ever open", "Promotions"),
    Kind.PROMOTION: Group("adverts", "Promotions"),
    Kind.NEWSLETTER: Group("newsletters", "Newsletters"),
    Kind.RECEIPT: Group("receipts", "Receipts"),
    Kind.SHIPPING: Group("shipping notices", "Shipping"),
    Kind.BOOKING: Group("bookings", "Bookings"),
    Kind.NOTIFICATION: Group("notifications", "Notifications"),
}
ADVERTS = (UNOPENED, Kind.PROMOTION)


def groups_of(kind: str, habit: Habit) -> list[str]:
    """The groups that a message of that kind and stream is in, the first to apply first."""
    is_unopened = habit.is_unopened or (kind == Kind.PROMOTION and not habit.is_read)  # a stranger's first advert too
    return [group for group in GROUPS if group == kind or (group == UNOPENED and is_unopened)]


def stream_in_words(name: str, kind: str) -> str:
    """Such as "adverts from Bazaar". `kind` is the stream's commonest."""
    if kind == Kind.LIST:
        return f"posts to {name}"
    if kind == Kind.PERSONAL:
        return f"letters from {name}"
    return f"{GROUPS[kind].mail} from {name}" if kind in GROUPS else f"such mail from {name}"

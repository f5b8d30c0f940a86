"""Mail from firms, as a household gets it."""

from email.utils import formatdate, make_msgid
from time import time

from tests.support.world import DAY, ME

UNSUBSCRIBE = "List-Unsubscribe: <https://{domain}/leave>\n"


def from_firm(world, firm, subject, text, folder="INBOX", flags="", days_ago=0, headers="", local="noreply"):
    domain = f"{firm.lower()}.example"
    head = (
        f"From: {firm} <{local}@{domain}>\nTo: {ME}\nSubject: {subject}\nMessage-ID: {make_msgid(domain=domain)}\n"
        f"Date: {formatdate(time() + world.skew - days_ago * DAY)}\n{headers.format(domain=domain)}"
    )
    return world.put(f"{head}\n{text}\n".encode(), folder, flags)


def advert(world, firm="Bazaar", **how):
    text = "Our sale ends soon. Save 30% on boots and coats with promo code WARM. Shop now, with free shipping."
    return from_firm(world, firm, "30% off everything", text, headers=UNSUBSCRIBE, **how)


def receipt(world, firm="Bazaar", **how):
    text = "Thank you for your order of boots. We have charged 42.00 to your card."
    return from_firm(world, firm, "Your receipt and order confirmation", text, **how)

"""Invented mail on a few plainly different topics."""

import random
from email.utils import formatdate

START = 1_700_000_000  # long ago, so that read mail in the inbox counts as left there
TOPICS = {
    "Travel": "flight hotel booking gate luggage passport train ticket airport seat departure itinerary",
    "Receipts": "invoice payment order total tax receipt amount card refund billing purchase due",
    "Lists/python": "python module import traceback decorator asyncio wheel interpreter syntax unicode lambda pytest",
    "Family": "grandma birthday dinner cousins holiday photos picnic garden wedding recipe uncle sunday",
    "Chess": "gambit rook bishop endgame tournament blitz castling pawn opening rating draw knight",
}
FILLER = "the and them for with this that have were from mostly about there thanks next week"  # it never asks anything
STORED_FILLER = "the and you for with this that have will from please about today thanks next week"  # of the old stores


class Writer:
    """Each message is different from, and a minute later than, the one before."""

    def __init__(self, seed=0, filler=FILLER):
        self._filler = filler.split()
        self._dice = random.Random(seed)
        self._serial = 0

    def mail(self, topic, **headers):
        """Keyword arguments add or replace headers: `From=...`, `List_Id=...`."""
        self._serial += 1
        words, site = TOPICS[topic].split(), topic.rpartition("/")[2].lower()
        usual = {
            "Message-ID": f"<{self._serial}.{self._dice.getrandbits(32)}@example.org>",
            "Date": formatdate(START + 60 * self._serial),
            "From": f"writer{self._dice.randrange(3)}@{site}.example",
            "To": "me@example.org",
            "Subject": " ".join(self._dice.sample(words, 3)),
        }
        given = {name.replace("_", "-"): value for name, value in headers.items()}
        head = "".join(f"{name}: {value}\n" for name, value in (usual | given).items() if value is not None)
        body = " ".join(self._dice.choices(words, k=15) + self._dice.choices(self._filler, k=15))
        return f"{head}\n{body}\n".encode()

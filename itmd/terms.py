"""Raw term counts by field: what a message is parsed into, what the store keeps and what the model reads.

A term is known by a 32-bit hash of its text, so parsers need no shared vocabulary and can run in parallel.
The layout, the hash and the numbers of `Field` are a stored format.
"""

from __future__ import annotations

import struct
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray


class Field(IntEnum):
    # Words. The same word has the same key in each of these.
    BODY = 0  # all of the text, also what the four HTML fields count again
    SUBJECT = 1
    TITLE = 2
    H1 = 3
    H2 = 4
    LINK = 5
    ATTACHMENT = 6  # words of file names
    # Whole values, spelled with a prefix that no word has.
    SENDER = 16  # from:ada@example.org, domain:example.org
    RECIPIENT = 17  # to:bob@example.org, and people:... for the set of all participants
    WHOLE_SUBJECT = 18  # subject:... without Re: and Fw:
    LIST = 19  # list:dev.example.org, group:comp.lang.c
    THREAD = 20  # thread:..., for its own Message-ID and those it refers to
    KIND = 21  # kind:receipt
    # Words again, with the same keys, but no part of the text.
    NAMES = 22  # of the sender's name and of the addresses of all who take part


WORD_FIELDS = tuple(field for field in Field if field < Field.SENDER)
TERM = np.dtype([("key", "<u4"), ("field", "u1"), ("count", "u1")])
_PACKED_TERM = struct.Struct("<IBB")
MAX_COUNT = 255

Counts = Mapping[Field, Mapping[str, int]]


def key_of(term: str) -> int:
    return zlib.crc32(term.encode())


def pack(counts: Counts) -> bytes:
    """One message's counts as an array of `TERM`."""
    terms = ((term, field, count) for field, within in counts.items() for term, count in within.items())
    return b"".join([_PACKED_TERM.pack(key_of(term), field, min(count, MAX_COUNT)) for term, field, count in terms])


@dataclass(frozen=True)
class Documents:
    """The terms of many messages. Those of message `i` are `terms[offsets[i] : offsets[i + 1]]`."""

    offsets: NDArray[np.int64]
    terms: NDArray[np.void]

    @classmethod
    def unpack(cls, packed: Sequence[bytes]) -> Documents:
        ends = np.cumsum([0, *map(len, packed)], dtype=np.int64)
        return cls(ends // TERM.itemsize, np.frombuffer(b"".join(packed), TERM))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def part(self, rows: slice) -> Documents:
        """The terms of some messages that follow each other, without a copy."""
        start, stop, _ = rows.indices(len(self))
        offsets = self.offsets[start : stop + 1]
        return Documents(offsets - offsets[0], self.terms[offsets[0] : offsets[-1]])

    def take(self, rows: NDArray[np.int64]) -> Documents:
        sizes = np.diff(self.offsets)[rows]
        offsets = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
        positions = np.repeat(self.offsets[rows] - offsets[:-1], sizes) + np.arange(offsets[-1])
        return Documents(offsets, self.terms[positions])

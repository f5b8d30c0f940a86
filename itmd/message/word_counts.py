"""Counts the words of many texts at once, as arrays.

A `Counter` and `zlib.crc32` give the same terms, but would add an eighth to the time of `classify`.
"""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from itmd.message.limits import MAX_BODY_TERMS, MAX_FIELD_TERMS, MAX_WORD_CHARACTERS
from itmd.terms import MAX_COUNT, TERM, Field

Places = NDArray[np.int64]

_ALL_BITS = 0xFFFFFFFF
_CRC_STEPS = np.array([zlib.crc32(bytes([byte]), _ALL_BITS) ^ _ALL_BITS for byte in range(256)], np.uint32)


class FieldWords(NamedTuple):
    message: int  # its place among those that are counted
    field: Field
    lines: bytes  # a word on each, in UTF-8. If all of it is ASCII, those that are too short or too long may remain


class WordCounts:
    """The counts of the words of some texts, which must be in the order of their messages."""

    def __init__(self, texts: Sequence[FieldWords]) -> None:
        self._messages, lines = [text.message for text in texts], [text.lines for text in texts]
        self._data = b"\n".join([b"", *lines, b""])
        data = np.frombuffer(self._data, np.uint8)
        is_letter = data != ord("\n")
        starts, ends = (np.flatnonzero(is_letter[1:] != is_letter[:-1]) + 1).reshape(-1, 2).T
        text = _runs_of(np.searchsorted(starts, np.cumsum([len(each) + 1 for each in lines])))
        is_unchecked, lengths = np.array([each.isascii() for each in lines], np.bool_), ends - starts
        kept = np.flatnonzero((lengths > 1) & ~(is_unchecked[text] & (lengths > MAX_WORD_CHARACTERS)))
        keys = _keys_of(data, starts[kept], lengths[kept])
        first, counts = _count(keys, text[kept])

        field, text = np.array([each.field for each in texts], np.uint8), text[kept[first]]
        place_in_text = np.arange(len(text)) - np.searchsorted(text, np.arange(len(texts)))[text]
        within = np.flatnonzero(place_in_text < np.where(field == Field.BODY, MAX_BODY_TERMS, MAX_FIELD_TERMS)[text])
        self._text, rows = text[within], kept[first[within]]
        self._starts, self._ends = starts[rows], ends[rows]
        self._terms = np.empty(len(rows), TERM)
        self._terms["key"], self._terms["field"] = keys[first[within]], field[self._text]
        self._terms["count"] = np.minimum(counts[within], MAX_COUNT)

    def packed(self, messages: int) -> list[bytes]:
        """The counts of each of so many messages, as `terms.pack` would give them."""
        bounds = np.searchsorted(self._text, np.searchsorted(self._messages, np.arange(messages + 1)))
        packed = self._terms.tobytes()
        return [packed[start:end] for start, end in pairwise((bounds * TERM.itemsize).tolist())]

    def spellings(self) -> dict[int, str]:
        """Each word by its key."""
        keys, rows = np.unique(self._terms["key"], return_index=True)
        spans = zip(keys.tolist(), self._starts[rows].tolist(), self._ends[rows].tolist(), strict=True)
        return {key: self._data[start:end].decode() for key, start, end in spans}


def _runs_of(ends: Places) -> Places:
    """For each place, the number of its run, if runs follow each other and have these ends."""
    return np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))


def _keys_of(data: NDArray[np.uint8], starts: Places, lengths: Places) -> NDArray[np.uint32]:
    """`terms.key_of` for each word. All take the CRC's steps together, the shortest dropping out first."""
    order = np.argsort(lengths.astype(np.uint16), kind="stable")
    starts, crc = starts[order], np.full(len(order), _ALL_BITS, np.uint32)
    for step, finished in enumerate(np.cumsum(np.bincount(lengths))[:-1].tolist()):
        rest = crc[finished:]
        rest[:] = _CRC_STEPS.take(rest.astype(np.uint8) ^ data[step:].take(starts[finished:])) ^ (rest >> 8)
    keys = np.empty_like(crc)
    keys[order] = ~crc
    return keys


def _count(keys: NDArray[np.uint32], text: Places) -> tuple[Places, Places]:
    """Where each key first stands in each text, ascending, and how often it stands in that text."""
    # One plain sort of key and place together is several times quicker than an argsort.
    ordered = np.sort(keys.astype(np.int64) << 31 | np.arange(len(keys)))
    places = ordered & (1 << 31) - 1
    runs = np.flatnonzero(np.diff(ordered - places + text[places], prepend=-1))
    counts = np.zeros(len(keys), np.int64)
    counts[places[runs]] = np.diff(runs, append=len(keys))
    first = np.flatnonzero(counts)
    return first, counts[first]

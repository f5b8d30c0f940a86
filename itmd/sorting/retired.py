"""What itmd has concluded about folders that come and go, for filing, questions and reports. Reads the store alone.

`sync.succession` draws the conclusions. A folder with a successor is *retired*: its mail teaches the successor.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from itmd.sorting.account import Account

_DOUBTS = "folder doubts"


class Doubt(NamedTuple):
    """A folder that may no longer take new mail."""

    folder: int
    heir: int | None  # the folder that may take it instead
    time: float  # of the oldest mail whose folder could tell
    is_on_hold: bool  # itmd files nothing there meanwhile
    known_origins: Sequence[str] = ()  # lists and senders whose mail would tell nothing new


def save_doubts(account: Account, doubts: Sequence[Doubt]) -> None:
    account.store.set_fact(_DOUBTS, doubts)


def doubts_of(account: Account) -> list[Doubt]:
    return [Doubt(*saved) for saved in account.store.fact(_DOUBTS) or []]


def on_hold(account: Account) -> dict[int, str]:
    """The folders that the model is not to file into, each with why."""
    every = account.folders.by_id
    return {
        doubt.folder: f"{every[doubt.folder].name} seems to be for old mail, so it gets none until you file some there"
        for doubt in doubts_of(account)
        if doubt.is_on_hold
    }


def folder_notes(account: Account) -> dict[int, str]:
    """A sentence for each folder that is retired or on hold."""
    every = account.folders.by_id
    return {folder: f"{why}." for folder, why in on_hold(account).items()} | {
        folder.id: f"{every[folder.successor].name} has taken over from {folder.name}. "
        f"File a new message in {folder.name} to take that back."
        for folder in every.values()
        if folder.successor and folder.is_topic
    }

"""What the page says after an action."""

from __future__ import annotations

from collections.abc import Sequence

from itmd.folders import Role
from itmd.sorting.asking.answers import Answered
from itmd.sorting.asking.tidier import Tidied
from itmd.sorting.moves.undo import Undone
from itmd.store.folders import Folder
from itmd.store.messages import Summary
from itmd.text import counted
from itmd.web.wording import quoted


def answered(answer: Answered, shown_in: int | None) -> str:
    stays = answer.folder.id == shown_in if shown_in else not answer.folder.is_topic
    text = f"{quoted(answer.message.subject)} {'stays in' if stays else 'goes to'} {answer.folder.name}."
    return f"{text} {answer.coverage}".strip()


def tidied(step: Tidied, asked_for: int, subject: str | None) -> str:
    """Say what a step in Tidy did. `subject` is that of the row, if it was not a whole stack."""
    count, folder = len(step.messages), step.folder
    if subject is None:
        text = f"{'Filing' if folder.is_topic else 'Keeping'} {counted(count, 'message')} in {folder.name}."
    else:
        along = f", with {count - 1:,} more of its conversation" if count > 1 else ""
        text = f"{quoted(subject)} {'goes to' if folder.is_topic else 'stays in'} {folder.name}{along}."
    return f"{text} Left alone, since you have dealt with them: {asked_for - count:,}." if count < asked_for else text


def undone(result: Undone, subject: str | None = None) -> str:
    """Say what was taken back. `subject` is that of the message, if it was about a single one."""
    if subject is not None and result.moves == 1:
        moved = f"Undone: {quoted(subject)} goes back to {next(iter(result.going_to))}."
    elif result.moves:
        where = f" to {next(iter(result.going_to))}" if len(result.going_to) == 1 else ""
        moved = f"Undone: moving {counted(result.moves, 'message')} back{where}."
    elif subject is not None:
        moved = f"Undone: {quoted(subject)}."
    else:
        moved = "Undone." if result.taken_back or result.removed_pins else "There was nothing left to take back."
    return " ".join([moved, *result.notes()])


def whereabouts(message: Summary, folders: Sequence[Folder]) -> str:
    """Say what has become of a message on the screen that the user has dealt with elsewhere."""
    if all(folder.role is Role.TRASH for folder in folders):
        return f"{quoted(message.subject)} has been deleted since."
    return f"{quoted(message.subject)} was dealt with elsewhere. It is in {folders[0].name} now."

"""What the page says after an action."""

from __future__ import annotations

from collections.abc import Sequence

from itmd.folders import Role
from itmd.sorting.asking.answers import Answered
from itmd.sorting.asking.pinning import behind_in_words
from itmd.sorting.asking.tidier import Tidied
from itmd.sorting.moves.undo import Undone
from itmd.store.folders import Folder
from itmd.store.messages import Summary
from itmd.text import counted
from itmd.web.wording import quoted


def answered(answer: Answered, shown_in: int | None) -> str:
    stays = answer.folder.id == shown_in if shown_in else answer.folder.role is Role.INBOX
    text = f"{quoted(answer.message.subject)} {'stays in' if stays else 'goes to'} {answer.folder.name}."
    return f"{text} {answer.coverage}".strip()


def pinned(answer: Answered) -> str:
    """Say what a pin does that came with no move of its own message."""
    now = f" That goes for {counted(answer.covered, 'message')} now, and all to come." if answer.covered else ""
    return f"Pinned {answer.cover} to {answer.folder.name}.{now} {behind_in_words(answer.behind)}".strip()


def tidied(step: Tidied, asked_for: int, subject: str | None) -> str:
    """Say what a step in Tidy did. `subject` is that of the row, if it was not a whole stack."""
    count, folder, stays = len(step.messages), step.folder, step.folder.role is Role.INBOX
    if subject is None:
        text = f"{'Keeping' if stays else 'Filing'} {counted(count, 'message')} in {folder.name}."
    else:
        along = f", with {count - 1:,} more of its conversation" if count > 1 else ""
        text = f"{quoted(subject)} {'stays in' if stays else 'goes to'} {folder.name}{along}. {step.coverage}".strip()
    is_short = count < asked_for and not step.coverage  # a pin may have taken the rest
    return f"{text} Left alone, since you have dealt with them: {asked_for - count:,}." if is_short else text


def kept_for(folder: Folder, days: int | None) -> str:
    if days is None:
        return f"{folder.name} keeps its mail for ever."
    return f"Mail in {folder.name} goes to Trash {counted(days, 'day')} after it arrived. Activity can undo the moves."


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

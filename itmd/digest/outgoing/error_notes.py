"""The short mail back that names what could not be done of a reply."""

from __future__ import annotations

import re

from itmd.digest.addresses import Route
from itmd.digest.outgoing.deliver import deliver, new_letter
from itmd.sorting.account import Account
from itmd.store import digests, journal
from itmd.store.digests import Reply
from itmd.text import printable

MAX_NOTES = 5  # about one digest, so that nothing that answers them can keep a loop going
MAX_COMPLAINTS = 20
_PLAIN_ID = re.compile(r"<[\w.+$%/=-]{1,100}@[\w.-]{1,100}>", re.ASCII)


def send_notes(account: Account, route: Route) -> None:
    """Tell the user what in their replies could not be followed. Call it under the lock, after trying the moves."""
    store = account.store
    for reply in digests.open_replies(store):
        complaints = reply.complaints + _refusals(account, reply)
        if complaints and len(digests.letters_of(store, reply.token)) <= MAX_NOTES:
            text = _text(complaints)
            mail = new_letter(account, route, reply.token, "About your answers", text, is_reply=True)
            if _PLAIN_ID.fullmatch(reply.message_id):
                mail["In-Reply-To"] = mail["References"] = reply.message_id
            deliver(account, route, mail, text, reply)
        else:
            digests.close_reply(store, reply.id)


def _refusals(account: Account, reply: Reply) -> list[str]:
    """Why the mailbox would not make a move, unless a later answer has replaced it anyway."""
    digest = digests.find(account.store, reply.token)
    numbers = {asked.message: number for number, asked in digest.numbered_questions.items()} if digest else {}
    return [
        f"Question {numbers[move.message]}: The message was not moved: {move.why_dropped.rstrip('.')}."
        for move in journal.of_run(account.store, reply.run)
        if move.why_dropped
        and move.message in numbers  # mail that an answer covered has no number
        and not move.undone
        and (digests.last_answered(account.store, move.message) or 0) < reply.written
    ]


def _text(complaints: list[str]) -> str:
    listed = "\n\n".join(f"- {printable(complaint)}" for complaint in complaints[:MAX_COMPLAINTS])
    return (
        f"itmd could not follow all of your reply.\n\n{listed}\n\n"
        "Any other answers have counted. To put this right, reply to this mail with the question's number and a "
        'letter or a folder, such as "1 a" or "2 new Travel".\n'
    )

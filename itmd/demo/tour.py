"""The demo's story. It plays the mail server and the user; all that is said of the mail is said by real commands."""

from __future__ import annotations

from string import ascii_lowercase
from typing import Protocol

from itmd.demo.sandbox import Sandbox
from itmd.folders import INBOX
from itmd.sorting.asking import questions
from itmd.store import digests, journal
from itmd.text import counted

NEW_MAIL = (
    "adverts",
    "stays",
    "python",
    "orders",
    "wohnung",
    "atlas",
    "friends",
    "hiring",
    "chorale",
    "climbing",
    "bills",
)


class Stage(Protocol):
    def chapter(self, title: str) -> None: ...

    def tell(self, line: str) -> None: ...

    def quote(self, text: str) -> None: ...

    def itmd(self, *arguments: str | int) -> None:
        """Show a command, and run it on the sandbox."""


def tour(sandbox: Sandbox, stage: Stage) -> None:
    for chapter in (_learn, _quiet, _file, _explain, _correct, _wait, _ask, _digest, _undo):
        chapter(sandbox, stage)


def _learn(sandbox: Sandbox, stage: Stage) -> None:
    history = sandbox.write_history()
    topics = sorted({letter.folder for letter in history if not letter.is_left} - {INBOX})
    left = sum(letter.is_left or letter.folder == INBOX for letter in history)
    stage.chapter("It learns a half-kept mailbox")
    stage.tell(f"Ada has {counted(len(history), 'invented message')}. She has filed some in {', '.join(topics)}.")
    stage.tell(f"The other {left} are in her inbox, most of them adverts.")
    stage.itmd("run", "--once")
    stage.itmd("senders", "--count", 5)


def _quiet(sandbox: Sandbox, stage: Stage) -> None:
    stage.chapter("One answer settles the adverts, and one command the rest")
    _answer_one(sandbox, stage)
    stage.itmd("sort", "--yes")
    stage.itmd("status")


def _file(sandbox: Sandbox, stage: Stage) -> None:
    stage.chapter("It files what it is sure of, and leaves the rest")
    stage.tell(f"{counted(len(sandbox.deliver(*NEW_MAIL)), 'new message')} arrive.")
    stage.itmd("run", "--once", "--dry-run")
    stage.itmd("run", "--once")


def _explain(sandbox: Sandbox, stage: Stage) -> None:
    with sandbox.account() as account:
        moves = journal.completed(account.store, 1)
    if moves:
        stage.chapter("It can say why")
        stage.itmd("explain", moves[0].message)


def _correct(sandbox: Sandbox, stage: Stage) -> None:
    stage.chapter("It learns from what you move")
    stage.tell("A school that has never written before sends two letters.")
    first, _ = sandbox.deliver("school", "school")
    stage.itmd("run", "--once", "--dry-run")
    sandbox.drag(first)
    stage.tell(f"In her mail client, Ada drags one to {first.folder}. That counts for the other at once.")
    stage.itmd("run", "--once", "--dry-run")
    stage.itmd("run", "--once")


def _wait(sandbox: Sandbox, stage: Stage) -> None:
    stage.chapter("Mail that needs you waits in the inbox")
    stage.tell("One shop sends a sign-in code, and then a receipt.")
    sandbox.deliver("shop-code", "shop-receipt")
    stage.itmd("run", "--once", "--dry-run")
    stage.itmd("run", "--once")


def _ask(sandbox: Sandbox, stage: Stage) -> None:
    stage.chapter("It asks about what would teach it most")
    _answer_one(sandbox, stage)


def _answer_one(sandbox: Sandbox, stage: Stage) -> None:
    stage.itmd("ask", "--count", 1)
    with sandbox.account() as account:
        asked = questions.ask(account, 1)
    for question in asked:
        folder = sandbox.wanted_folders()[question.message.id]
        create = [] if sandbox.has_folder(folder) else ["--create"]
        cover = ["--cover", question.covered.cover] if question.covered else []
        stage.itmd("label", *create, *cover, question.message.id, folder)


def _digest(sandbox: Sandbox, stage: Stage) -> None:
    stage.chapter("It sends a digest, which you answer by mail")
    stage.itmd("digest", "--send")
    with sandbox.account() as account:
        digest = digests.sent(account.store)[-1]
        letter = digests.letters_of(account.store, digest.token)[0]
    stage.quote(letter.plain)
    wanted = sandbox.wanted_folders()
    lines = [f"{n} {_choice(sandbox, asked, wanted[asked.message])}" for n, asked in enumerate(digest.asked, 1)]
    if lines:
        stage.tell("Ada replies:")
        stage.quote("\n".join(lines))
        sandbox.reply(letter.subject, "\n".join(lines))
        stage.itmd("run", "--once")
    if moving := sum(wanted[asked.message] != INBOX for asked in digest.asked):
        stage.itmd("log", "--count", moving + 1)


def _choice(sandbox: Sandbox, asked: digests.Asked, folder: str) -> str:
    letters = {option.name: letter for letter, option in zip(ascii_lowercase, asked.options, strict=False)}
    if folder == INBOX:
        return "keep"
    return letters.get(folder) or (folder if sandbox.has_folder(folder) else f"new {folder}")


def _undo(sandbox: Sandbox, stage: Stage) -> None:
    stage.chapter("Every move can be undone")
    stage.tell(f"{counted(len(sandbox.deliver('orders', 'python')), 'more message')} arrive.")
    stage.itmd("run", "--once")
    stage.itmd("undo")
    stage.itmd("log", "--count", 4)

from __future__ import annotations

import csv
import re
import sys
from typing import TYPE_CHECKING

import click

from itmd.cli.invocation import Invocation, with_account
from itmd.cli.output import say, warn
from itmd.cli.reports import say_moved
from itmd.errors import InputError
from itmd.text import counted

if TYPE_CHECKING:
    from itmd.sorting.asking.answers import Cover

MAX_INPUT_BYTES = 10 * 1024 * 1024


@click.command()
@click.argument("message", metavar="ID")
@click.argument("folder", required=False)
@click.option("--create", is_flag=True, help="Make the folder if it does not exist.")
@click.option(
    "--cover",
    type=click.Choice(["sender", "list"]),
    help="Also answer for all mail from its sender or list, now and later.",
)
@with_account
def label(invocation: Invocation, message: str, folder: str | None, create: bool, cover: Cover | None) -> None:
    """Say where a message belongs, and move it there.

    INBOX as the folder means that it stays. With - as the ID, lines of ID<TAB>FOLDER are read from standard input.
    """
    from itmd.sorting.asking.answers import Answering
    from itmd.sorting.folder_tree import UnknownFolderError
    from itmd.sorting.passes import prepare, sync_then_move

    if (message == "-") != (folder is None):
        raise click.UsageError("Give an ID and a FOLDER, or - alone.")
    lines = _read_lines() if folder is None else {"": f"{message}\t{folder}"}
    if not lines:
        say("No answers were given.")
        return
    learned = 0
    with invocation.account() as account:
        with sync_then_move(account) as report, account.store.write():
            answering = Answering(account)
            for where, line in lines.items():
                try:
                    number, name = _cells(line) if folder is None else (message.strip(), folder)
                    if not (re.fullmatch(r"\d{1,18}", number) and name.strip()):
                        raise InputError(f"Expected a message's id, a tab and a folder, not {line[:60]!r}.")
                    learned += 1 + answering.answer(int(number), name.strip(), create, cover).covered
                except InputError as error:
                    can_create = isinstance(error, UnknownFolderError) and not create
                    warn(f"{where}{error}{' Add --create to make a new folder.' * can_create}")
                    lines[where] = ""
        if learned and not report.refusals:
            prepare(account)
            say(f"Learned from {counted(learned, 'message')}.")
        say_moved(account, report)
    if not all(lines.values()):
        raise click.exceptions.Exit(1)


def _cells(line: str) -> tuple[str, str]:
    """As a spreadsheet saves them, or typed with a space between. Empty unless there are exactly two."""
    try:
        (row,) = csv.reader([line if "\t" in line else "\t".join(line.split(maxsplit=1))], "excel-tab")
        number, name = filter(None, map(str.strip, row))
    except (csv.Error, ValueError):
        return "", ""
    return number, name


def _read_lines() -> dict[str, str]:
    """The lines that hold anything, by how an error message refers to them."""
    raw = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    if len(raw) > MAX_INPUT_BYTES:
        raise InputError("The answers are longer than 10 MB. Give them in parts.")
    try:
        lines = raw.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError("The answers are not in UTF-8. Save them as UTF-8, and give them again.") from None
    return {f"line {number}: ": line.strip() for number, line in enumerate(lines, 1) if line.strip()}

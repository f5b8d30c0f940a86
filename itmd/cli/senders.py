from __future__ import annotations

import click

from itmd.cli.invocation import Invocation, json_option, with_account
from itmd.cli.output import emit, say
from itmd.text import shorten

SHOWN = 30


@click.command()
@click.option("--count", type=click.IntRange(1), metavar="N", help=f"How many; {SHOWN} by default, all with --json.")
@click.option("--search", default="", metavar="WORDS", help="Only senders whose name or domain has these words.")
@click.option("--wait", type=int, metavar="ID", help="Let that message's stream wait in the inbox until it is read.")
@click.option("--no-wait", type=int, metavar="ID", help="End that.")
@json_option
@with_account
def senders(
    invocation: Invocation, count: int | None, search: str, wait: int | None, no_wait: int | None, as_json: bool
) -> None:
    """List who sends you most, what you do with their mail, and where it goes."""
    from itmd.sorting.filing.waiting import wish
    from itmd.sorting.reports import senders as report

    with invocation.account() as account:
        if wishes := {message: message == wait for message in (no_wait, wait) if message is not None}:
            for message, waits in wishes.items():
                say(wish(account, message, waits))
            return
        found = report.senders(account, search, count=count or (None if as_json else SHOWN))
    if found and not as_json:
        say(f"{'id':>6}  {'mail':>6}  {'read':>4}  deleted  what, and where it goes", dim=True)
    for stream in found:
        habit, folder, link = stream.habit, stream.folder and stream.folder.name, stream.newest.unsubscribe
        if as_json:
            counts = {"messages": habit.messages, "read": habit.read, "deleted": habit.deleted}
            what = {"id": stream.newest.id, "name": stream.name, "kind": stream.kind}
            emit(what | counts | {"folder": folder, "waits": stream.waits, "unsubscribe": link or None})
            continue
        shares = f"{habit.read / habit.messages:>4.0%}  {habit.deleted / habit.messages:>7.0%}"
        where = f" → {folder}{'' if stream.rule else ', as you file it'}" if folder else ""
        when = ", once you have read it" if stream.waits else ""
        say(f"{stream.newest.id:>6}  {habit.messages:>6,}  {shares}  {shorten(stream.words, 70)}{where}{when}")
        if link and habit.is_unopened:
            say(f"{'':>31}unsubscribe: {link}", dim=True)
    if not as_json:
        say("`itmd label --cover stream ID FOLDER` sends one elsewhere." if found else "No sender has written twice.")

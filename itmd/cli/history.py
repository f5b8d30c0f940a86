"""What itmd did, why, and how to take it back."""

from __future__ import annotations

from datetime import UTC, datetime

import click

from itmd.cli.invocation import MESSAGE_ID, Invocation, json_option, with_account
from itmd.cli.output import confirm, emit, is_interactive, say
from itmd.cli.reports import headline, message_fields, say_moved
from itmd.text import counted, local_time, percent


@click.command()
@click.option("--count", type=click.IntRange(1, 10**9), default=20, show_default=True, help="How many moves.")
@json_option
@with_account
def log(invocation: Invocation, count: int, as_json: bool) -> None:
    """List the latest moves."""
    from itmd.store import journal, messages

    with invocation.account() as account:
        moves, every = journal.completed(account.store, count), account.folders.by_id
        summaries = messages.summaries(account.store, {move.message for move in moves})
    if not moves and not as_json:
        say("Nothing has been moved yet. `itmd status` says why.")
    for move in moves:
        message, target, when = summaries[move.message], every[move.target].name, move.finished or 0
        if as_json:
            how = {"run": move.run, "kind": move.kind, "reason": move.reason, "confidence": move.confidence}
            time = datetime.fromtimestamp(when, UTC).isoformat(timespec="seconds")
            where = {"folder": target, "source": every[move.source].name, "time": time, "undone": bool(move.undone)}
            emit(message_fields(message) | where | how)
        else:
            note = f"{move.reason}{', undone' if move.undone else ''}"
            say(f"{message.id:>6}  {local_time(when)}  → {target}  {headline(message)}  ({note})")


@click.command()
@click.argument("message", metavar="ID", type=MESSAGE_ID)
@json_option
@with_account
def explain(invocation: Invocation, message: int, as_json: bool) -> None:
    """Say why a message was filed, or was not."""
    from itmd.sorting.reports import explain

    with invocation.account() as account:
        found = explain.explain(account, message)
    places = [place.name for place in found.places]
    if as_json:
        ranking = [{"folder": folder.name, "share": share} for folder, share in found.ranking]
        terms = [{"term": term, "weight": weight} for term, weight in found.terms]
        why = {"story": found.story, "ranking": ranking, "confidence": found.confidence, "terms": terms}
        emit(message_fields(found.message) | {"folders": places} | why)
        return
    say(headline(found.message), bold=True)
    say(f"It is in {' and '.join(places)}." if places else "It is no longer in the mailbox.")
    for line in found.story:
        say(line)
    if found.favoured and found.confidence is not None:
        best, *others = (folder.name for folder, _ in found.ranking)
        behind = f", ahead of {' and '.join(others[:2])}" if others else ""
        say(f"Today's best guess is {best} ({percent(found.confidence)} sure){behind}.")
        if found.terms:
            say(f"What speaks for {found.favoured.name}: {', '.join(term for term, _ in found.terms)}")


@click.command()
@click.argument("message", metavar="[ID]", type=MESSAGE_ID, required=False)
@click.option("--run", "number", type=MESSAGE_ID, metavar="NUMBER", help="Take back this run rather than the last.")
@click.option("--yes", is_flag=True, help="Don't ask first.")
@with_account
def undo(invocation: Invocation, message: int | None, number: int | None, yes: bool) -> None:
    """Take back one message's move, or with no ID the last run, sort or answer."""
    from itmd.sorting.moves.undo import run_to_undo, undo_message, undo_run
    from itmd.sorting.passes import sync_then_move

    if message and number:
        raise click.UsageError("Give an ID or --run, not both.")
    with invocation.account() as account:
        run = None if message else run_to_undo(account, number)
        if run and not yes and is_interactive() and not confirm(f"Take back {run}?"):
            return
        with sync_then_move(account) as report:
            undone = undo_run(account, run.id) if run else undo_message(account, message or 0)
        if not report.refusals:
            say(f"Took back {run}." if run else "Taken back.")
        if undone.left_alone:
            say(f"Left alone, since you have dealt with them: {counted(undone.left_alone, 'message')}.")
        say_moved(account, report)

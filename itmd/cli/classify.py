from __future__ import annotations

import click

from itmd.cli.invocation import Invocation, json_option, with_account
from itmd.cli.output import emit, say, warn
from itmd.text import percent


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--feed", metavar="NAME", help="Choose among this feed's topics.")
@json_option
@with_account
def classify(invocation: Invocation, files: tuple[str, ...], feed: str | None, as_json: bool) -> None:
    """Say where mail, text or HTML files would go. Changes nothing."""
    from itmd.sorting.filing import classify
    from itmd.store.folders import OWN_TREE

    tree, failed = invocation.tree(feed) or OWN_TREE, False
    with invocation.account() as account:
        for source, guess in zip(files, classify.classify(account, tree, files), strict=True):
            if guess.error:
                failed = True
                warn(guess.error if source in guess.error else f"{source}: {guess.error}")
            if as_json:
                row = {"source": source, "folder": guess.folder, "confidence": round(guess.confidence, 4)}
                emit(row | {"sure": guess.sure} | ({"error": guess.error} if guess.error else {}))
            elif guess.folder:
                fate = "would be filed" if guess.sure else "would stay"
                say(f"{source}: {guess.folder} ({percent(guess.confidence)} sure, {fate})")
            elif not guess.error:
                say(f"{source}: no folder has been learned yet. Run `itmd run --once`, or `itmd ask`.")
    if failed:
        raise click.exceptions.Exit(1)

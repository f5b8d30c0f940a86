from __future__ import annotations

from typing import TYPE_CHECKING

import click

from itmd.cli.invocation import Invocation, json_option, with_account
from itmd.cli.output import emit, say, warn

if TYPE_CHECKING:
    from itmd.sorting.filing.decide import Decision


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
        for source, (decision, error) in zip(files, classify.classify(account, tree, files), strict=True):
            if error:
                failed = True
                warn(error if source in error else f"{source}: {error}")
            row = _row(decision)
            if as_json:
                emit({"source": source} | row | ({"error": error} if error else {}))
            elif decision and decision.target:
                say(f"{source}: {decision.target.name} (would be filed: {decision.reason})")
            elif decision and row["folder"]:
                say(f"{source}: {row['folder']} (would stay: {decision.reason})")
            elif decision:
                say(f"{source}: no folder has been learned yet. Run `itmd run --once`, or `itmd ask`.")
    if failed:
        raise click.exceptions.Exit(1)


def _row(decision: Decision | None) -> dict[str, object]:
    if decision is None:
        return {"folder": None, "confidence": 0.0, "sure": False, "kind": None, "suggestions": []}
    names, pinned = [folder.name for folder in decision.suggestions], decision.rule and decision.rule.folder
    return {
        "folder": pinned.name if pinned else next(iter(names), None),
        "confidence": 1.0 if pinned else round(decision.prediction.confidence, 4),
        "sure": decision.target is not None,
        "kind": decision.message.kind,
        "suggestions": names,
    }

from __future__ import annotations

from pathlib import Path

import click

from itmd.cli.invocation import Invocation, with_account
from itmd.cli.output import say
from itmd.errors import InputError
from itmd.text import counted


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@with_account
def export(invocation: Invocation, directory: Path) -> None:
    """Write labels, moves and pins as JSON lines and CSV."""
    from itmd.setup import exporting

    unread = []
    for name in invocation.account_names():
        written = exporting.export(invocation.config, name, directory)
        for path, rows in written.items():
            say(f"{path}: {counted(rows, 'row')}")
        if not written:
            unread.append(name)
    if unread:
        raise InputError(f"itmd knows nothing of {', '.join(unread)}, so wrote no files for it. `itmd init` reads it.")

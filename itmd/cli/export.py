from __future__ import annotations

from pathlib import Path

import click

from itmd.cli.invocation import Invocation, with_account
from itmd.cli.output import say
from itmd.text import counted


@click.command()
@click.argument("directory", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@with_account
def export(invocation: Invocation, directory: Path) -> None:
    """Write labels, moves and pins as JSON lines and CSV."""
    from itmd.setup import exporting

    for name in invocation.account_names():
        with invocation.account(name) as account:
            for path, rows in exporting.export(account, directory).items():
                say(f"{path}: {counted(rows, 'row')}")

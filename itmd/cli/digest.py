from __future__ import annotations

import click

from itmd.cli.invocation import Invocation, with_account
from itmd.cli.output import say, warn
from itmd.errors import describe


@click.command()
@click.option("--send", is_flag=True, help="Send it now, whatever the schedule.")
@with_account
def digest(invocation: Invocation, send: bool) -> None:
    """Show or send the mail that says what was filed, and asks a few questions."""
    names = invocation.account_names()
    if not all([_digest(invocation, name, send, len(names) > 1) for name in names]):  # noqa: C419 (each gets its turn)
        raise click.exceptions.Exit(1)


def _digest(invocation: Invocation, name: str, send: bool, is_one_of_several: bool) -> bool:
    from itmd.digest.sending import preview, send_now
    from itmd.errors import ItmdError

    try:
        with invocation.account(name) as account:
            if send:
                route = send_now(account)
                say(f"Sent a digest to {route.to}." if route.smtp else f"Put a digest in the inbox of {name}.")
                return True
            text = preview(account)
    except ItmdError as error:
        warn(f"{name}: {describe(error)}" if is_one_of_several else describe(error))
        return False
    say(f"A preview for {name}. `itmd digest --send` sends one that you can answer.", dim=True)
    for line in ["", *text.splitlines()]:
        say(line)
    if is_one_of_several:
        say()
    return True

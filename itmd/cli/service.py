from __future__ import annotations

import click

from itmd.cli.invocation import Invocation
from itmd.cli.output import say


@click.command()
@click.argument("action", type=click.Choice(["install", "remove", "show"]))
@click.pass_obj
def service(invocation: Invocation, action: str) -> None:
    """Keep itmd running as a systemd user service.

    `install` starts it now and at every login, `remove` ends that, and `show` prints the unit.
    """
    from itmd.setup import service

    if action == "show":
        for line in service.unit_for(invocation.config_path).splitlines():
            say(line)
    elif action == "remove":
        say("The service is stopped and removed." if service.remove() else "No service is installed.")
    else:
        service.install(invocation.config, invocation.config_path)
        say(f"itmd is running, and starts at every login. Its unit is {service.unit_path()}")
        if not service.lingers():
            say("It stops when you log out. `loginctl enable-linger` keeps it running.")
        say("`itmd doctor` checks that it can read your passwords, and `journalctl --user -u itmd` shows its log.")

from __future__ import annotations

import getpass
import os
import socket
import sys
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from itmd.cli.invocation import Invocation, with_account
from itmd.cli.output import is_interactive, say, warn

if TYPE_CHECKING:
    from itmd.web.address import Address


@click.command()
@click.option("--print", "only_print", is_flag=True, help="Print the address, and open no browser.")
@with_account
def page(invocation: Invocation, only_print: bool) -> None:
    """Open the page for tidying, answering and undoing. Without the daemon, serve it until Ctrl-C."""
    from itmd.web.address import current_address

    config = invocation.config
    invocation.account_names()  # refuses an unknown --account
    if address := current_address(config):
        show_address(address, only_print)
    elif is_interactive():
        from itmd.daemon.page import run_page
        from itmd.daemon.reloading import Assignment

        def announce(address: Address) -> None:
            show_address(address, only_print)
            say("Serving the page until you press Ctrl-C.", dim=True)

        run_page(Assignment(invocation.config_path, config, invocation.account_name), announce)
    else:
        warn("Nothing serves the page. Start `itmd run`, or run `itmd page` on a terminal, where it serves it itself.")
        raise click.exceptions.Exit(1)


def show_address(address: Address, only_print: bool = False) -> None:
    """Off a terminal, the address is all that goes to standard output."""
    if connection := os.environ.get("SSH_CONNECTION"):
        tell = say if is_interactive() else warn
        tell(f"On your own computer run `{_tunnel(address, connection)}`, then open:")
    say(address.url)
    has_screen = sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if has_screen and is_interactive() and not (only_print or connection):
        import webbrowser

        webbrowser.open(address.launcher.resolve().as_uri())


def _tunnel(address: Address, connection: str) -> str:
    """ssh(1): SSH_CONNECTION ends with the server's address and port."""
    port = urlsplit(address.url).port
    host, ssh_port = connection.split()[2:] if len(connection.split()) == 4 else (socket.gethostname(), "22")
    options = "" if ssh_port == "22" else f" -p {ssh_port}"
    # If another user has that port on the near end, ssh must not carry on as if the tunnel stood.
    forward = f"-o ExitOnForwardFailure=yes -L 127.0.0.1:{port}:127.0.0.1:{port}"
    return f"ssh -N {forward}{options} {getpass.getuser()}@{host}"

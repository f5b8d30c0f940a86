from __future__ import annotations

import io
import shlex
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from itmd.cli.output import confirm, is_interactive, say


@click.command()
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Leave the sample mailbox and its config in this new directory, to try other commands on.",
)
@click.pass_context
def demo(ctx: click.Context, keep: Path | None) -> None:
    """See itmd at work on an invented mailbox. Touches none of your mail."""
    from itmd.demo.sandbox import Sandbox
    from itmd.demo.tour import tour

    with ExitStack() as stack:
        sandbox = Sandbox(keep or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="itmd-demo-"))))
        say("The mail in this demo is invented. The commands are real, and none touches your own mail or config.")
        tour(sandbox, _Terminal(ctx.find_root().command, sandbox.config_path))
        say()
        if is_interactive() and confirm("Open itmd's page on this mailbox?"):
            _serve_page(sandbox.config_path)
            say()
        if keep:
            say(f"Go on with: itmd --config {shlex.quote(str(sandbox.config_path))} COMMAND")
        say("To start on your own mail: itmd init", bold=True)


def _serve_page(config_path: Path) -> None:
    from itmd.cli.page import show_address
    from itmd.config.loading import load_config
    from itmd.daemon.page import run_page
    from itmd.daemon.reloading import Assignment

    say("It is served until you press Ctrl-C.", dim=True)
    run_page(Assignment(config_path, load_config(config_path), None), show_address)


class _Terminal:
    def __init__(self, itmd: click.Command, config_path: Path) -> None:
        self._itmd = itmd
        self._config_path = config_path
        self._chapters = 0

    def chapter(self, title: str) -> None:
        self._chapters += 1
        say()
        say(f"{self._chapters}. {title}", bold=True)

    def tell(self, line: str) -> None:
        say(line)

    def quote(self, text: str) -> None:
        for line in text.strip().splitlines():
            say(f"  | {line}".rstrip())

    def itmd(self, *arguments: str | int) -> None:
        words = list(map(str, arguments))
        say(f"$ itmd {shlex.join(words)}", dim=True)
        keyboard, sys.stdin = sys.stdin, io.StringIO()  # so that no command stops to ask
        try:
            status = self._itmd.main(["--config", str(self._config_path), *words], "itmd", standalone_mode=False)
        finally:
            sys.stdin = keyboard
        if status:
            raise click.exceptions.Exit(status)

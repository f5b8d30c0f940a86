from __future__ import annotations

import click


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes itmd's commands in a shell.

    \b
    ~/.bashrc:                   eval "$(itmd completion bash)"
    ~/.zshrc, after compinit:    eval "$(itmd completion zsh)"
    ~/.config/fish/config.fish:  itmd completion fish | source
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(ctx.find_root().command, {}, "itmd", "_ITMD_COMPLETE").source())

from __future__ import annotations

import click

from itmd.cli.invocation import Invocation, with_account
from itmd.cli.output import confirm, is_interactive, say
from itmd.errors import InputError
from itmd.text import counted


@click.command()
@click.option("--yes", is_flag=True, help="Don't ask first.")
@with_account
def purge(invocation: Invocation, yes: bool) -> None:
    """Remove all that itmd has stored, and its service. Your mail stays as it is."""
    from itmd.setup import purging, service

    only = invocation.account_name and invocation.account_names()[0]
    plan = purging.plan_purge(invocation.config, only)
    has_service = not only and service.is_installed_for(invocation.config_path)
    if not (plan.files or has_service):
        say(f"itmd has stored nothing in {invocation.config.data_dir}.")
        return
    if not yes:
        for path in [*plan.files, service.unit_path()] if has_service else plan.files:
            say(f"  {path}")
        say("With these go what itmd has learned, your answers, saved logins, and the journal that `undo` needs.")
        if not is_interactive():
            raise InputError("Nothing was removed. `itmd purge --yes` removes them, and `itmd export` saves a copy.")
        if not confirm("Remove them?"):
            return
        plan = purging.plan_purge(invocation.config, only)  # the question may have stood for long
    size = plan.size
    purging.purge(plan)
    if has_service:
        service.remove()
    files = f"{counted(len(plan.files), 'file')} ({size / 1e6:,.1f} MB)"
    say(f"Removed {files} and the service." if has_service else f"Removed {files}.")
    say(f"Your mail is as it was. The config is yours to keep or delete: {invocation.config_path}")

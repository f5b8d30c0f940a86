from __future__ import annotations

from dataclasses import asdict

import click

from itmd.cli.invocation import Invocation, json_option, with_account
from itmd.cli.output import emit, say
from itmd.text import counted


@click.command()
@json_option
@with_account
def doctor(invocation: Invocation, as_json: bool) -> None:
    """Check the config, the servers, the store and the service. Changes nothing."""
    from itmd.setup.doctor import Verdict, check_up

    faults = 0
    for finding in check_up(invocation.config, invocation.config_path, invocation.account_names()):
        is_fault = finding.verdict is Verdict.FAULT
        faults += is_fault
        if as_json:
            emit(asdict(finding))
        else:
            say(f"{finding.verdict:<5}  {finding.subject}: {finding.text}", bold=is_fault)
    if not as_json:
        say(f"Found {counted(faults, 'fault')}." if faults else "All is well.")
    if faults:
        raise click.exceptions.Exit(1)

import os
import sys

import pytest
from click.testing import CliRunner

from itmd.cli.main import itmd
from tests.support.accounts import shared_dovecot  # noqa: F401

# Stands in for systemctl, loginctl and systemd-run: tests must not reach the systemd of whoever runs them.
SYSTEMD = """#!{python}
import os, pathlib, shlex, subprocess, sys
here, words = pathlib.Path(sys.argv[0]), sys.argv[1:]
with (here.parent / "calls").open("a") as calls:
    print(here.name, *words, file=calls)
active = here.parent / "active"
if here.name == "loginctl":
    print("Linger=no")
elif here.name == "systemd-run":
    prefix = "--property=Environment="
    settings = [shlex.split(word.removeprefix(prefix))[0] for word in words if word.startswith(prefix)]
    command = [word.replace("$$", "$") for word in words[words.index("/usr/bin/env"):]]
    sys.exit(subprocess.run(command, env=dict(setting.split("=", 1) for setting in settings)).returncode)
elif "cat" in words:
    print(pathlib.Path(os.environ["XDG_CONFIG_HOME"], "systemd/user/itmd.service").read_text())
elif "restart" in words:
    active.touch()
elif "disable" in words:
    active.unlink(missing_ok=True)
elif "is-active" in words:
    sys.exit(0 if active.exists() else 3)
"""


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name, path in {"HOME": home, "XDG_CONFIG_HOME": home / ".config", "XDG_DATA_HOME": home / "share"}.items():
        monkeypatch.setenv(name, str(path))
    for name in ("MAILDIR", "ITMD_CONFIG"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture(autouse=True)
def systemd(tmp_path_factory, monkeypatch):
    """Returns the calls made so far."""
    programs = tmp_path_factory.mktemp("bin")
    for name in ("systemctl", "loginctl", "systemd-run"):
        (programs / name).write_text(SYSTEMD.format(python=sys.executable))
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")
    return lambda: (programs / "calls").read_text().splitlines()


@pytest.fixture
def command():
    """Runs itmd on the default config, and returns all that it printed."""

    def run(*arguments, input=None, status=0):
        result = CliRunner().invoke(itmd, list(map(str, arguments)), input=input)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture
def terminal(monkeypatch):
    for module in ("init", "login", "purge"):
        monkeypatch.setattr(f"itmd.cli.{module}.is_interactive", lambda: True)

import subprocess
import sys

import pytest

from itmd.config.loading import load_config
from itmd.datadir import AccountDir
from itmd.locks import locked
from itmd.setup import service
from itmd.store import backup
from tests.support.mail_clients import MaildirUser
from tests.support.servers import wait_until


def everything(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


@pytest.mark.parametrize("data_dir", ["data", "."])
def test_all_that_a_killed_daemon_left_goes_and_nothing_else(world, data_dir):
    world.with_history(10)
    for other in ("accounts/home/notes.txt", "accounts/bank/lock", "accounts/bank/store.sqlite", "model-a.npz"):
        (world.home / other).parent.mkdir(parents=True, exist_ok=True)
        (world.home / other).write_text("mine")
    world.config_path.write_text(world.config_path.read_text().replace('"data"', f'"{data_dir}"'))
    before, account = everything(world.home), world.home / data_dir / "accounts/home"
    world.run()
    backup.restore(AccountDir(account), 0)
    with subprocess.Popen([sys.executable, "-m", "itmd", "--config", world.config_path, "run"]) as daemon:
        try:
            wait_until((account / "store.sqlite-wal").exists, "a pass")
            wait_until((world.home / data_dir / "page/address").exists, "the page")
            assert "itmd is running" in world.itmd("purge", "--yes", status=1).output
        finally:
            daemon.kill()
    world.itmd("purge", "--yes")
    assert everything(world.home) == before
    assert "stored nothing" in world.itmd("purge").output


def test_it_needs_a_yes(world, request):
    world.run()
    before = everything(world.home)
    assert "--yes" in world.itmd("purge", status=1).output
    request.getfixturevalue("terminal")
    assert "store.sqlite" in world.itmd("purge", input="\n").output
    assert everything(world.home) == before
    world.itmd("purge", input="y\n")
    assert not (world.home / "data").exists()


def test_it_is_refused_beside_a_pass_or_the_page(world):
    world.run()
    lock = load_config(world.config_path).paths.page_lock
    lock.parent.mkdir()
    with locked(lock):
        assert "serving its page" in world.itmd("purge", "--yes", status=1).output
    with locked(world.home / "data/accounts/home/lock"):
        assert "at work just now" in world.itmd("purge", "--yes", status=1).output
    assert (world.home / "data/accounts/home/store.sqlite").exists()


def test_one_account_then_a_former_one_and_the_service(world):
    world.configure(account=f'[accounts.work]\nkind = "maildir"\npath = "{MaildirUser(world.home / "work").root}"')
    world.itmd("run", "--once")
    world.itmd("service", "install")
    world.itmd("purge", "--yes", "--account", "home")
    assert [path.name for path in (world.home / "data/accounts").iterdir()] == ["work"]
    assert service.unit_path().exists()
    world.configure()
    world.itmd("purge", "--yes")
    assert not (world.home / "data").exists() and not service.unit_path().exists()

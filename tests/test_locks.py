import fcntl
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from itmd.locks import is_locked, locked


def take(path):
    with locked(path, give_up):
        return True


def give_up():
    raise TimeoutError


def test_a_lock_excludes_threads_outlasts_a_fork_and_leaves_its_private_file(tmp_path):
    path = tmp_path / "lock"
    assert not is_locked(path) and not path.exists()
    with locked(path):
        if not (child := os.fork()):
            os._exit(0)
        os.waitpid(child, 0)
        assert is_locked(path)
        with ThreadPoolExecutor() as pool, pytest.raises(TimeoutError):
            pool.submit(take, path).result()
    assert not is_locked(path) and path.stat().st_mode & 0o777 == 0o600 and take(path)


def test_it_is_a_plain_flock_and_another_probe_is_no_holder(tmp_path):
    with (path := tmp_path / "lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        assert not is_locked(path)
        fcntl.flock(file, fcntl.LOCK_EX)
        with pytest.raises(TimeoutError):
            take(path)

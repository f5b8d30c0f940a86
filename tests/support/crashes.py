"""Kills a real process at each point where it has just made something durable, or stops work dead at one method."""

import os
import signal
import sqlite3
import traceback
from contextlib import contextmanager
from itertools import count

import pytest

from itmd.connectors.maildir import disk

_DISK_STEPS = ("rename_if_possible", "copy_message", "make_directory")


class Crash(BaseException):
    """No handler of itmd's catches it."""


@contextmanager
def crashing_in(owner, name, *, after):
    """Raise `Crash` just before or after each call of that method."""
    real = getattr(owner, name)

    def crash(*arguments):
        if after:
            real(*arguments)
        raise Crash

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, crash)
        yield


def killed_at(point, work):
    """Do the work in a fork that gets SIGKILL at its nth commit point. False if it has fewer."""
    child = os.fork()
    if child == 0:
        try:
            _arm(point)
            work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL), "the work failed by itself"
    return status != 0


def _arm(point):
    passed = count()

    def reach():
        if next(passed) == point:
            os.kill(os.getpid(), signal.SIGKILL)

    def connect(*arguments, real=sqlite3.connect, **options):
        connection = real(*arguments, **options)
        # Just before a commit, all that the commit before it and the mailbox have done is durable, and no more.
        connection.set_trace_callback(lambda sql: sql.startswith("COMMIT") and reach())
        return connection

    def followed_by_a_point(step):
        def do(*arguments):
            result = step(*arguments)
            reach()
            return result

        return do

    sqlite3.connect = connect
    for name in _DISK_STEPS:
        setattr(disk, name, followed_by_a_point(getattr(disk, name)))

"""Runs the user's own commands: hooks, and those that print a password or a token.

Each runs in a process group of its own, so that it can be stopped with its children. Such a group can't use the
terminal, so it is lent the terminal when it asks, as a shell would do. The group is led by a guard, which stops it if
itmd ends first, however that comes about.
"""

from __future__ import annotations

import os
import signal
import termios
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from subprocess import DEVNULL, PIPE, CompletedProcess, Popen, TimeoutExpired

POLL_SECONDS = 0.1
GRACE_SECONDS = 1  # from SIGTERM to SIGKILL
# A line dismisses the guard. Without one it stops the group. It passes on a Ctrl-C that reaches only the group.
_GUARD = f"""
trap '' HUP TERM QUIT; trap 'trap "" INT; kill -INT $PPID' INT
read line || {{ kill -TERM 0; sleep {GRACE_SECONDS}; kill -KILL 0; }}
"""
_groups: set[int] = set()


def run_command(command: str, seconds: float, told: Mapping[str, str], capture: bool) -> CompletedProcess[bytes]:
    """Run it in /bin/sh, with `told` added to the environment. `capture` keeps its output, and hides its errors.

    After `seconds` it is stopped with its children, and `TimeoutExpired` is raised. What a command that ends by itself
    leaves in the background goes on.
    """
    deadline, wants_terminal = time.monotonic() + seconds, False
    stdout, stderr = (PIPE, DEVNULL) if capture else (DEVNULL, None)
    with ExitStack() as stack:
        terminal = stack.enter_context(ExitStack())
        guard = stack.enter_context(
            Popen(_GUARD, shell=True, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0)
        )
        group, env = guard.pid, {**os.environ, **told}
        process = stack.enter_context(
            Popen(command, shell=True, env=env, stdin=DEVNULL, stdout=stdout, stderr=stderr, process_group=group)
        )
        _groups.add(group)
        stack.callback(_groups.discard, group)
        try:
            while time.monotonic() < deadline:
                with suppress(TimeoutExpired):
                    output, _ = process.communicate(timeout=POLL_SECONDS)
                    _signal(group, signal.SIGCONT)
                    guard.communicate(b"\n")
                    return CompletedProcess(command, process.returncode, output)
                # The system suspends the whole group when one of it touches the terminal.
                wants_terminal = wants_terminal or _is_suspended(guard.pid)
                if wants_terminal:
                    with suppress(OSError, termios.error):
                        terminal.enter_context(_terminal_lent_to(group))
                    _signal(group, signal.SIGCONT)
            raise TimeoutExpired(command, seconds)
        except BaseException:
            _stop(group)
            process.kill()  # in case it has left the group
            raise


def interrupt_commands() -> None:
    """Tell all running commands to end. For Ctrl-C, which reaches itmd but not their groups."""
    for group in list(_groups):
        _signal(group, signal.SIGTERM, signal.SIGCONT)


def _stop(group: int) -> None:
    try:
        _signal(group, signal.SIGTERM, signal.SIGCONT)
        time.sleep(GRACE_SECONDS)
    finally:
        _signal(group, signal.SIGKILL)


def _signal(group: int, *numbers: int) -> None:
    with suppress(ProcessLookupError, PermissionError):  # it has ended
        for number in numbers:
            os.killpg(group, number)


def _is_suspended(child: int) -> bool:
    with suppress(ChildProcessError):
        return os.WIFSTOPPED(os.waitpid(child, os.WNOHANG | os.WUNTRACED)[1])
    return False


@contextmanager
def _terminal_lent_to(group: int) -> Iterator[None]:
    """Put the group in the foreground, and restore the terminal afterwards. `OSError` if itmd is not there itself."""
    with open("/dev/tty", "rb", buffering=0) as terminal:  # noqa: PTH123
        if os.tcgetpgrp(terminal.fileno()) != os.getpgrp():
            raise BlockingIOError
        modes = termios.tcgetattr(terminal)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTTOU})  # or taking it back would suspend itmd
        try:
            os.tcsetpgrp(terminal.fileno(), group)
            yield
        finally:
            with suppress(OSError, termios.error):  # it has been closed
                os.tcsetpgrp(terminal.fileno(), os.getpgrp())
                termios.tcsetattr(terminal, termios.TCSANOW, modes)  # a prompt that was stopped leaves the echo off
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

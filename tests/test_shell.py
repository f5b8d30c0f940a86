"""Real commands. Each inherits the pipe `alive`, which ends only when they and all their children have."""

import os
import pty
import select
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager

import pytest

from itmd.shell import run_command

# An orphan, one that ignores SIGTERM, and a pipeline.
FAMILY = "exec 3>\"$ALIVE\"; (sleep 300 &); (trap '' TERM; sleep 300) & echo >&3; sleep 300 | cat"
PROMPT = 'exec </dev/tty; stty -echo; printf Password: >/dev/tty; read line; echo "<$line>"'
PROGRAM = """
import os, signal, subprocess, sys
from concurrent.futures import ThreadPoolExecutor
from itmd.shell import run_command
signal.signal(signal.SIGINT, signal.default_int_handler)
if os.isatty(0):
    os.login_tty(0)
def run(command):
    return run_command(command, float(sys.argv[1]), {}, capture=True).stdout.decode()
try:
    print(*ThreadPoolExecutor().map(run, sys.argv[2:]) if sys.argv[3:] else [run(sys.argv[2])])
except (KeyboardInterrupt, subprocess.TimeoutExpired) as error:
    print(type(error).__name__)
print(f"again:{input('Next:')}!")
"""


@pytest.fixture
def alive(tmp_path, monkeypatch):
    os.mkfifo(path := tmp_path / "alive")
    monkeypatch.setenv("ALIVE", str(path))
    yield (pipe := os.open(path, os.O_RDONLY | os.O_NONBLOCK))
    os.close(pipe)


def read(descriptor):
    assert select.select([descriptor], [], [], 60)[0], "nothing came"
    return os.read(descriptor, 1)


def read_until(descriptor, wanted):
    seen = b""
    while wanted not in seen:
        seen += read(descriptor)
    return seen


@contextmanager
def program(*arguments, **streams):
    with subprocess.Popen([sys.executable, "-c", PROGRAM, *arguments], **streams) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def in_a_terminal(*arguments):
    """Yields its window. Afterwards the program must have the terminal back, with its echo."""
    window, terminal = pty.openpty()
    with program(*arguments, stdin=terminal):
        yield window
        read_until(window, b"Next:")
        assert termios.tcgetattr(terminal)[3] & termios.ECHO
        os.write(window, b"yes\n")
        read_until(window, b"again:yes!")
    os.close(window)
    os.close(terminal)


def test_a_command_that_times_out_is_stopped_with_its_children(alive):
    with pytest.raises(subprocess.TimeoutExpired):
        run_command(FAMILY, 2, {}, capture=False)
    assert [read(alive), read(alive)] == [b"\n", b""]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_behind_when_itmd_is_ended(alive, number):
    with program("300", FAMILY, stdin=subprocess.PIPE) as process:
        assert read(alive) == b"\n"
        process.send_signal(number)
        assert read(alive) == b""


def test_what_a_finished_command_leaves_in_the_background_goes_on(alive):
    done = run_command('(sleep 2; echo "$WORD" >"$ALIVE") & exit 3', 60, {"WORD": "x"}, capture=False)
    assert (done.returncode, read(alive)) == (3, b"x")


@pytest.mark.parametrize("prompts", [1, 2])
def test_commands_can_ask_on_the_terminal_one_after_the_other(prompts):
    with in_a_terminal("300", *[PROMPT] * prompts) as window:
        for _ in range(prompts):
            read_until(window, b"Password:")
            os.write(window, b"secret\n")
        for _ in range(prompts):
            assert read_until(window, b"<secret>").count(b"secret") == 1


@pytest.mark.parametrize(("seconds", "typed", "end"), [("300", b"\x03", b"KeyboardInterrupt"), ("3", b"", b"Timeout")])
def test_a_prompt_ends_by_ctrl_c_or_in_time(alive, seconds, typed, end):
    with in_a_terminal(seconds, f'exec 3>"$ALIVE"; echo >&3; sleep 300 & {PROMPT}') as window:
        read_until(window, b"Password:")
        os.write(window, typed)
        read_until(window, end)
        assert [read(alive), read(alive)] == [b"\n", b""]

import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest

from itmd.errors import InputError, ItmdError
from itmd.message.batch import cores, in_parallel, read_terms
from itmd.message.counting import CountedTerms
from itmd.message.parse import parse

several_cores = pytest.mark.skipif(cores() == 1, reason="one core starts no children")


def mapped(function, chunks):
    with in_parallel(function, chunks) as results:
        return list(results)


def test_a_chunk_or_two_run_inline():
    assert mapped(lambda _: os.getpid(), "ab") == [os.getpid()] * 2


def test_results_come_in_order_also_beside_threads():
    with ThreadPoolExecutor(1) as threads:
        results = threads.submit(mapped, str, range(50)).result()
    assert results == [str(number) for number in range(50)]


def test_few_chunks_are_taken_ahead_and_children_live_as_long_as_the_block():
    before = set(multiprocessing.active_children())
    chunks = count()
    with in_parallel(abs, chunks) as results:
        assert cores() == 1 or set(multiprocessing.active_children()) - before
        assert list(islice(results, 5)) == [0, 1, 2, 3, 4]
    assert next(chunks) < 30
    assert set(multiprocessing.active_children()) <= before


@several_cores
def test_a_child_that_dies_is_a_clear_error():
    with pytest.raises(ItmdError, match="killed"):
        mapped(os._exit, [1, 1, 1])


@several_cores
def test_children_ignore_an_interrupt():
    assert mapped(signal.raise_signal, [signal.SIGINT] * 3) == [None] * 3


@pytest.mark.parametrize("threads", [0, 1])
def test_children_die_with_a_killed_parent(threads):
    program = f"""
import threading, time
from itmd.message.batch import cores, in_parallel
for _ in range({threads}):
    threading.Thread(target=time.sleep, args=[60]).start()
with in_parallel(time.sleep, [0, 60, 60, 60]) as results:
    for _ in results:
        print("working", flush=True)
"""
    parent = subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert parent.stdout.readline() == b"working\n"
    parent.kill()
    assert parent.communicate(timeout=30)[0] == b""  # the pipe closes only once no child holds it


def test_read_terms_keeps_order_and_goes_on_after_an_error(tmp_path):
    raws = [b"Subject: number %d\n\nhello" % number for number in range(500)]
    for number, raw in enumerate(raws):
        (tmp_path / str(number)).write_bytes(raw)
    error, *terms = read_terms(tmp_path / str(number) for number in range(-1, 500))
    assert isinstance(error, InputError)
    assert terms == CountedTerms([parse(raw) for raw in raws]).packed

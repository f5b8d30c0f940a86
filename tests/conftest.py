import logging
import os

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does; tests run side by side

from tests.support.world import World


@pytest.fixture
def world(tmp_path):
    """An empty mailbox."""
    return World(tmp_path)


@pytest.fixture(scope="session")
def _first_filer(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("filer"))
    world.with_history().run()
    return world


@pytest.fixture
def filer(world, _first_filer):
    """A mailbox whose three folders itmd has learned, and is sure of."""
    world.take_over(_first_filer)
    return world


@pytest.fixture(autouse=True)
def _logging_as_it_was():
    """A command that runs in this process sets logging up for a terminal."""
    handlers = logging.root.handlers[:]
    yield
    logging.root.handlers[:] = handlers
    logging.getLogger("itmd").setLevel(logging.NOTSET)

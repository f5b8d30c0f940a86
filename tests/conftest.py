import os

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does; tests run side by side

from tests.support.world import World


@pytest.fixture
def world(tmp_path):
    """An empty mailbox."""
    return World(tmp_path)


@pytest.fixture
def filer(world):
    """A mailbox whose three folders itmd has learned, and is sure of."""
    world.with_history().run()
    return world

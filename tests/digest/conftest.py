import pytest

from tests.support.accounts import new_account, shared_dovecot  # noqa: F401
from tests.support.digests import Reader


@pytest.fixture
def reader(world):
    return Reader(world)


@pytest.fixture
def digest(reader):
    return reader.digest()

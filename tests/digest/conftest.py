from dataclasses import replace

import pytest

from itmd.digest.outgoing import contents
from tests.support.accounts import new_account, shared_dovecot  # noqa: F401
from tests.support.digests import Reader


@pytest.fixture
def reader(world):
    return Reader(world)


@pytest.fixture
def digest(reader):
    return reader.digest()


@pytest.fixture
def all_likely(monkeypatch):
    """Each question's first folder counts as likely, so that `ok` takes it."""
    ask = contents.ask
    monkeypatch.setattr(contents, "ask", lambda *given: [replace(each, is_likely=True) for each in ask(*given)])

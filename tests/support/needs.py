"""Tests that need a real server or browser say so when it is missing. CI allows no such skip."""

import os

import pytest


def need(present, what):
    if present:
        return
    if os.environ.get("ITMD_REQUIRE_ALL") == "1":
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is not installed")

"""The current wyoming-satellite, which is on no package index (docs/internals/architecture.md)."""

import os

import pytest

from tests.hub.satellites.wyoming.test_wyoming_satellite import Kitchen, live_with

PYTHON = os.environ.get("ROOMTONE_TEST_WYOMING_SATELLITE")

pytestmark = [
    pytest.mark.real_time,
    pytest.mark.skipif(not PYTHON, reason="set ROOMTONE_TEST_WYOMING_SATELLITE to its `python`"),
]


@pytest.mark.parametrize("local_wake", [True, False], ids=["local wake", "always streaming"])
async def test_the_current_release(tmp_path, local_wake):
    await live_with(Kitchen(tmp_path, local_wake, PYTHON), tmp_path / "data")

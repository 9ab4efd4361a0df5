import os
import subprocess
from collections import deque
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from satellite_firmware.core.ring import Ring
from tests.firmware.core_scenarios import SCENARIOS


@pytest.mark.parametrize("name", SCENARIOS)
def test_on_cpython(name):
    SCENARIOS[name]()


@pytest.mark.needs("micropython")
@pytest.mark.parametrize("name", SCENARIOS)
def test_on_micropython(name):
    program = f"from tests.firmware.core_scenarios import {name}; {name}(); print('passed')"
    run = subprocess.run(
        ["micropython", "-X", "heapsize=64M", "-c", program],  # the bench keeps all the audio
        env=os.environ | {"MICROPYPATH": f"{Path(__file__).parents[2]}:.frozen"},
        capture_output=True,
        text=True,
    )
    assert run.stdout + run.stderr == "passed\n"


@given(st.lists(st.binary(max_size=16)), st.integers(0, 16))
def test_a_ring_holds_the_last_bytes_written(writes, skip):
    ring, model = Ring(16), deque(maxlen=16)
    for audio in writes:
        ring.write(audio)
        model.extend(audio)
    skip, copy = min(skip, len(model)), bytearray(16)
    count = ring.copy_into(memoryview(copy), skip)
    assert count == (len(model) - skip) // 2 * 2
    assert copy[:count] == bytes(model)[skip : skip + count]

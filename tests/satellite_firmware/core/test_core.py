import importlib
import inspect
import os
import pkgutil
import subprocess
from collections import deque

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.chip.interpreter import MICROPYPATH
from roomtone_satellite.core.ring import Ring
from tests.satellite_firmware.core import scenarios

SCENARIOS = [
    pytest.param(function, id=name)
    for subject in pkgutil.iter_modules(scenarios.__path__, f"{scenarios.__name__}.")
    for name, function in vars(importlib.import_module(subject.name)).items()
    if inspect.isfunction(function) and function.__module__ == subject.name and name[0] != "_"
]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_on_cpython(scenario):
    scenario()


@pytest.mark.needs("micropython")
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_on_micropython(scenario):
    name = scenario.__name__
    program = f"from {scenario.__module__} import {name}; {name}(); print('passed')"
    run = subprocess.run(
        ["micropython", "-X", "heapsize=64M", "-c", program],  # the bench keeps all the audio
        env=os.environ | {"MICROPYPATH": MICROPYPATH},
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

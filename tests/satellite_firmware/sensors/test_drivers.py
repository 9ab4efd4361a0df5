import os
import subprocess

import pytest

from benchmarks.chip.interpreter import MICROPYPATH
from tests.satellite_firmware.sensors.scenarios import SCENARIOS


@pytest.mark.parametrize("name", SCENARIOS)
async def test_on_cpython(name):
    await SCENARIOS[name]()


@pytest.mark.needs("micropython")
@pytest.mark.parametrize("name", SCENARIOS)
def test_on_micropython(name):
    program = (
        "from tests.satellite_firmware.sensors.micropython_time import run_on_virtual_time as run\n"
        f"from tests.satellite_firmware.sensors.scenarios import {name}\n"
        f"run({name}()); print('passed')"
    )
    environment = os.environ | {"MICROPYPATH": MICROPYPATH}
    run = subprocess.run(
        ["micropython", "-c", program], env=environment, capture_output=True, text=True, timeout=60
    )
    assert run.stdout + run.stderr == "passed\n"

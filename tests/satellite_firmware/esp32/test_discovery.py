import subprocess
import sys

import pytest


@pytest.mark.needs("ip", "micropython")
def test_a_board_finds_a_hub_that_has_moved(tmp_path, pytestconfig, in_an_empty_network):
    command = [
        *in_an_empty_network,
        sys.executable,
        "-m",
        "tests.satellite_firmware.esp32.moved_hub",
        tmp_path,
    ]
    ran = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr

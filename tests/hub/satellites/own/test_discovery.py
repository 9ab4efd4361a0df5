import subprocess
import sys

import pytest


@pytest.mark.needs("ip")
def test_the_hub_is_found_wherever_its_address_goes(tmp_path, pytestconfig, in_an_empty_network):
    scenario = [sys.executable, "-m", "tests.kit.private_network", tmp_path]
    ran = subprocess.run(
        [*in_an_empty_network, *scenario], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr

import subprocess
import sys

import pytest


@pytest.mark.needs("ip")
def test_a_stock_device_is_found_approved_and_obeyed(tmp_path, pytestconfig, in_an_empty_network):
    scenario = [sys.executable, "-m", "tests.hub.web.browser.stock_device", tmp_path]
    ran = subprocess.run(
        [*in_an_empty_network, *scenario], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr

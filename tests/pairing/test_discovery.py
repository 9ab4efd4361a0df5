import subprocess
import sys

import pytest

IN_AN_EMPTY_NETWORK = ["unshare", "--net", "--map-root-user"]


@pytest.mark.needs("unshare", "ip")
def test_the_hub_is_found_wherever_its_address_goes(tmp_path, pytestconfig):
    if subprocess.run([*IN_AN_EMPTY_NETWORK, "true"], capture_output=True).returncode:
        pytest.skip("this user may not make a network namespace")
    scenario = [sys.executable, "-m", "tests.pairing.private_network", tmp_path]
    ran = subprocess.run(
        [*IN_AN_EMPTY_NETWORK, *scenario], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr

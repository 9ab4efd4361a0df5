"""ESPHome's own code, against the hub and our YAML (docs/internals/architecture.md)."""

import base64
import os
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from tests.peers.esphome_host.build import build

ESPHOME = os.environ.get("ROOMTONE_TEST_ESPHOME")
# ESPHome listens on every address that it finds. The processes end with the namespace.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child"]
ISOLATED += ["sh", "-c", 'ip link set lo up && exec "$@"', "-"]

pytestmark = [
    pytest.mark.skipif(not ESPHOME, reason="set ROOMTONE_TEST_ESPHOME to the `esphome` program"),
    pytest.mark.needs("unshare", "ip"),
]


@pytest.fixture(scope="module")
def program(pytestconfig):
    return build(Path(ESPHOME).absolute(), pytestconfig.cache.mkdir("esphome"), ISOLATED)


@pytest.mark.needs("g++")
@pytest.mark.parametrize("wake_word", ["on the device", "on the hub"])
@pytest.mark.parametrize("output", ["speaker", "media player"])
def test_its_voice_assistant_converses(program, output, wake_word, tmp_path, pytestconfig):
    scenario = [sys.executable, "-m", "tests.peers.esphome_host.scenario"]
    run = subprocess.run(
        [*ISOLATED, *scenario, program, tmp_path, output, wake_word],
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
        timeout=300,
    )
    log = (tmp_path / "device.log").read_text()
    assert run.returncode == 0, f"{run.stderr}\n{log[-5000:]}"
    assert "Cannot receive audio" not in log
    assert log.count("Ringing by itself") == ((output, wake_word) == ("speaker", "on the device"))


def test_our_yaml_is_valid(tmp_path, pytestconfig):
    shutil.copy(pytestconfig.rootpath / "hardware/esphome/satellite.yaml", tmp_path)
    key = base64.b64encode(os.urandom(32)).decode()
    (tmp_path / "secrets.yaml").write_text(
        f"wifi_ssid: home\nwifi_password: password\napi_key: {key}\n"
    )
    model = files("pymicro_wakeword") / "models/hey_jarvis.json"  # a name would be downloaded
    command = [ESPHOME, "-s", "wake_word", str(model), "config", tmp_path / "satellite.yaml"]
    run = subprocess.run([*ISOLATED, *command], capture_output=True, text=True, timeout=120)

    assert run.returncode == 0, run.stdout + run.stderr
    assert "WARNING" not in run.stderr

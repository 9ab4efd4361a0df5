"""The real Home Assistant and a real hub use each other (docs/internals/architecture.md)."""

import os
import subprocess
import sys

import pytest

from roomtone_models.piper import Piper
from roomtone_models.whisper_weights import whisper_folder

HASS = os.environ.get("ROOMTONE_TEST_HASS")
pytestmark = pytest.mark.skipif(
    not HASS, reason="set ROOMTONE_TEST_HASS to Home Assistant's `hass` program"
)


def run_isolated(module, tmp_path, pytestconfig):
    # Home Assistant searches any network that it finds. The processes end with the namespace.
    isolated = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child"]
    with_loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    scenario = [sys.executable, "-m", f"tests.peers.{module}", HASS, tmp_path]
    run = subprocess.run(
        [*isolated, *with_loopback, *scenario],
        cwd=pytestconfig.rootpath,
        capture_output=True,
        text=True,
        timeout=300,
    )
    logs = "\n".join(f"{log.name}:\n{log.read_text()[-3000:]}" for log in tmp_path.glob("*.log"))
    assert run.returncode == 0, f"{run.stderr}\n{logs}"
    return run.stdout


@pytest.mark.needs("unshare", "ip", "ffmpeg")
def test_home_assistant_hears_and_speaks_through_the_hub(tmp_path, pytestconfig):
    whisper_folder("base.en")  # fetched now, as the namespace has no network
    Piper()

    heard = run_isolated("home_assistant", tmp_path, pytestconfig).lower()
    assert "the kitchen is warm" in heard
    assert "degrees celsius" in heard or "°c" in heard
    assert "asterisk" not in heard
    assert "Dropped" not in (tmp_path / "hub.log").read_text()


@pytest.mark.needs("unshare", "ip")
def test_the_hub_runs_home_assistants_devices(tmp_path, pytestconfig):
    print(run_isolated("home_assistant_devices", tmp_path, pytestconfig))


@pytest.mark.needs("unshare", "ip")
def test_its_agent_gets_nothing_that_could_open_a_door(tmp_path, pytestconfig):
    print(run_isolated("home_assistant_agent", tmp_path, pytestconfig))


@pytest.mark.needs("unshare", "ip")
def test_the_hub_shares_its_lists_and_calendars(tmp_path, pytestconfig):
    print(run_isolated("home_assistant_organiser", tmp_path, pytestconfig))


@pytest.mark.needs("unshare", "ip", "mosquitto")
def test_home_assistant_discovers_satellites_and_speaks_by_mqtt(tmp_path, pytestconfig):
    run_isolated("home_assistant_mqtt", tmp_path, pytestconfig)
    log = (tmp_path / "hass.log").read_text()
    assert "ERROR (MainThread) [homeassistant.components.mqtt" not in log

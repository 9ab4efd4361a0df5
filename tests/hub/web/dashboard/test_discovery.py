import asyncio
import base64
import json
import subprocess
import sys

import pytest

from roomtone_hub.satellites.roster import APPROVED_FILE
from roomtone_hub.support.errors import StartupError
from tests.hub.web.dashboard.conftest import house, shown
from tests.kit.quiet_hub import EMPTY_HOUSE
from tests.kit.rooms import StockRoom, until


async def test_an_approval_outlasts_a_restart_until_it_is_revoked(tmp_path):
    device = StockRoom()
    await device.switch_on()
    approval = {"uri": f"tcp://127.0.0.1:{device.port}", "room": "Attic", "name": "Old Pi"}
    async with house(tmp_path) as api:
        await api.post("/approved", json=approval)
        await until(lambda: device.connected)
        assert (await api.post("/approved", json=approval | {"name": "Twin"})).status_code == 409
        await api.patch("/satellites/old pi", json={"name": "Shelf", "room": "shed"})
    await until(lambda: not device.connected)

    async with house(tmp_path) as api:
        await until(api.hub.switchboard.links)
        [listed] = await shown(api, "satellites")
        assert (listed["name"], listed["room"], listed["online"]) == ("Shelf", "shed", True)
        assert "shed" in api.hub.house.rooms
        taken = await api.post("/invitations", json={"room": "hall", "name": "shelf"})
        assert taken.status_code == 409

        await api.delete("/satellites/Shelf")
        await until(lambda: not device.connected)
    async with house(tmp_path) as api:
        await asyncio.sleep(5)
        assert not device.connected
        assert await shown(api, "satellites") == []
    device.switch_off()


async def test_a_device_that_is_away_says_why_and_its_key_stays_private(tmp_path):
    device = StockRoom()
    await device.switch_on()
    device.switch_off()
    key = base64.b64encode(bytes(range(32))).decode()
    approval = {"uri": f"esphome://127.0.0.1:{device.port}", "room": "hall", "name": "Puck"}
    async with house(tmp_path, EMPTY_HOUSE + 'esphome = { host = "127.0.0.1", port = 0 }') as api:
        refused = await api.post("/approved", json=approval | {"key": "hunter2"})
        assert "44 characters" in refused.json()["detail"]
        await api.post("/approved", json=approval | {"key": key})
        await until(lambda: api.hub.roster.troubles)
        [listed] = await shown(api, "satellites")
        assert listed["away_because"].startswith("It is away")
        assert key not in json.dumps(listed)
    kept = tmp_path / "data" / APPROVED_FILE
    assert key in kept.read_text()
    assert kept.stat().st_mode & 0o777 == 0o600

    kept.write_text("[{")
    with pytest.raises(StartupError, match="is damaged"):
        async with house(tmp_path):
            pass


async def test_the_hub_does_not_search_if_discovery_is_off(api):
    assert "discovery = false" in (await api.get("/discovered")).json()["detail"]


@pytest.mark.needs("ip")
def test_satellites_are_found_by_mdns(tmp_path, pytestconfig, in_an_empty_network):
    scenario = [sys.executable, "-m", "tests.hub.web.dashboard.announced_devices", tmp_path]
    ran = subprocess.run(
        [*in_an_empty_network, *scenario], cwd=pytestconfig.rootpath, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr

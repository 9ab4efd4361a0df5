import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest

from roomtone_hub.connectors.hue import pairing as hue_pairing
from roomtone_hub.connectors.hue.colours import from_xy, to_xy
from roomtone_hub.connectors.services import Away
from roomtone_hub.home.connections import HUE, Connection
from roomtone_hub.home.devices import Colour
from roomtone_hub.satellites.own.certificate import load_identity
from tests.kit.device_home import talking
from tests.kit.fake_hue import KEY, FakeBridge
from tests.kit.rooms import until


@asynccontextmanager
async def connected(folder, settings=""):
    async with FakeBridge(folder) as bridge:
        Connection(folder / "data", HUE).save_login(bridge.login)
        async with talking(folder, settings) as home:
            await until(lambda: HUE in home.house.connectors)
            home.bridge = bridge
            yield home


@pytest.fixture
def home(tmp_path):
    return connected(tmp_path)


async def test_pairing_waits_for_the_button(tmp_path):
    async with FakeBridge(tmp_path) as bridge:
        address, fingerprint = bridge.login.address, bridge.login.fingerprint
        with pytest.raises(Away, match="button was not pressed"):
            await hue_pairing.pair(address, fingerprint)
        asyncio.get_running_loop().call_later(20, setattr, bridge, "pressed", True)
        assert await hue_pairing.pair(address, fingerprint) == bridge.login


async def test_a_light_that_works_a_door_is_switched_by_no_room_or_scene(tmp_path):
    async with connected(tmp_path, 'device = [{ name = "spot 2", door = true }]') as home:
        assert "not allowed" in await home.say("start the relax scene")
        await home.say("turn on the lights")
        assert sorted(key for key, _ in home.bridge.commands) == ["Spot-1", "Spot-3"]


async def test_a_whole_room_is_one_command_with_only_what_was_asked(home):
    assert await home.say("turn on the lights") == "Turned on the kitchen lights."
    await home.say("set the lights to 20% except spot 2")
    on = {"on": {"on": True}}
    dimmed = on | {"dimming": {"brightness": 20}}
    assert sorted(home.bridge.commands, key=str) == [
        ("Kitchen-group", on),
        ("Spot-1", dimmed),
        ("Spot-3", dimmed),
    ]


async def test_colour_and_warmth_go_to_the_lights_that_have_them(home):
    lamp = home.bridge.resources["Desk-Lamp"]
    assert await home.say("make the lights red", "study") == "Set the Desk Lamp to red."
    assert lamp["color"]["xy"] == pytest.approx({"x": 0.64, "y": 0.33}, abs=0.001)
    assert await home.say("what colour is the desk lamp") == "The Desk Lamp is red."
    await home.say("set the desk lamp to candlelight")
    assert lamp["color_temperature"]["mirek"] == 454  # the warmest that it has
    assert await home.say("make the bare bulb blue") == "The Bare Bulb can't change colour."


async def test_a_scene_is_that_of_the_speakers_room(home):
    assert await home.say("start the relax scene", "study") == "Started the Relax scene."
    await asyncio.sleep(1)
    assert home.active() - {"hue:Study-relax"} == {"hue:Desk-Lamp", "hue:Bare-Bulb"}


async def test_changes_made_elsewhere_are_followed(home):
    home.bridge.update("Spot-1", on={"on": True}, dimming={"brightness": 30.4})
    home.bridge.add_room("Attic", "Lantern")
    await asyncio.sleep(1)
    assert await home.say("how bright is spot 1") == "The Spot 1 is at 30%."
    assert await home.say("turn on the attic lights") == "Turned on the attic lights."


async def test_a_bulb_with_no_power_is_not_said_to_have_changed(home):
    home.bridge.update("Spot-2-radio", status="connectivity_issue")
    await asyncio.sleep(1)
    assert await home.say("lights on") == "Sorry, the Spot 2 didn't respond. The rest did."
    assert await home.say("is spot 2 on") == "The Spot 2 isn't responding."


async def test_a_busy_bridge_is_reported_in_time_and_not_tried_later(home):
    home.bridge.busy = True
    reply = await home.say_within_2_s("turn on the lights and turn on the desk lamp")
    assert reply.count("didn't respond") == 2
    home.bridge.busy = False
    await asyncio.sleep(30)
    assert home.bridge.commands == []


async def test_a_bridge_that_is_away_holds_nothing_up_and_is_found_again(tmp_path, caplog):
    async with connected(tmp_path) as home:
        bridge = home.bridge
    began = asyncio.get_running_loop().time()
    async with talking(tmp_path) as home:
        assert await home.say("turn on the desk lamp") == "Sorry, the Desk Lamp didn't respond."
        assert asyncio.get_running_loop().time() - began < 1
        await asyncio.sleep(60)
        assert caplog.text.count("hue is away") == 1
        for _ in range(2):
            async with bridge:
                await asyncio.sleep(11)
                assert await home.say("turn on the desk lamp") == "Turned on the Desk Lamp."
            await asyncio.sleep(1)
            assert await home.say("is the desk lamp on") == "The Desk Lamp isn't responding."


@pytest.mark.parametrize("fault", ["another certificate", "key revoked"])
async def test_a_bridge_that_is_not_ours_any_more_is_explained(tmp_path, caplog, fault):
    bridge = FakeBridge(tmp_path)
    if fault == "key revoked":
        bridge.key = "another"
    else:
        bridge.tls = load_identity(tmp_path / "other").tls
    async with bridge:
        Connection(tmp_path / "data", HUE).save_login(bridge.login)
        async with talking(tmp_path):
            await until(lambda: "roomtone connect hue" in caplog.text)
    assert (KEY in bridge.keys_seen) == (fault == "key revoked")
    assert KEY not in caplog.text


@pytest.mark.parametrize("hue", range(0, 360, 45))
def test_colours_survive_the_round_trip(hue):
    assert from_xy(*to_xy(Colour(hue, 60))) == pytest.approx((hue, 60), abs=1)


@pytest.mark.needs("ip")
def test_a_bridge_is_found_paired_and_found_again(in_an_empty_network, tmp_path, pytestconfig):
    scenario = [sys.executable, "-m", "tests.hub.connectors.hue_on_a_network", tmp_path]
    command = [*in_an_empty_network, *scenario]
    subprocess.run(command, cwd=pytestconfig.rootpath, check=True, timeout=120)


async def test_a_zone_is_a_place_that_crosses_rooms(home):
    home.bridge.add_zone("Night Path", "Spot-1", "Desk-Lamp")
    await until(lambda: any(light.zones for light in home.house.lights))
    assert await home.say("turn on the night path") == "Turned on the night path lights."
    assert {key for key, _ in home.bridge.commands} == {"Spot-1", "Desk-Lamp"}


async def test_sensors_can_be_asked_about_and_their_readings_stay_fresh(home):
    changed = {"changed": "2027-03-10T15:00:00.000Z"}
    home.bridge.add_sensor(
        "Corner",
        "Study",
        motion={"motion": {"motion_valid": True, "motion_report": {**changed, "motion": True}}},
        temperature={"temperature": {"temperature_report": {**changed, "temperature": 18.5}}},
        light_level={"light": {"light_level_report": {**changed, "light_level": 20_001}}},
        device_power={"power_state": {"battery_level": 64, "battery_state": "normal"}},
    )
    report = {**changed, "state": "no_contact"}
    home.bridge.add_sensor("Hatch", "Study", contact={"contact_report": report})
    await until(lambda: any(one.name == "Hatch" and one.room for one in home.house.devices))
    await asyncio.sleep(70)
    assert max(one.age_s for one in home.hub.readings.latest()) < 60
    assert await home.say("is anyone in the study") == "Yes. Someone is in the study."
    assert "18.5" in await home.say("how warm is the study")
    assert "100 lux" in await home.say("what's the illuminance in the study")
    assert "64%" in await home.say("what's the corner's battery")
    assert await home.say("is anything open") == "Yes. The Hatch is open."
    home.bridge.update("contact", enabled=False)
    await until(lambda: not home.house.state_of("Hatch").certain)
    assert (await home.say("is anything open")).startswith("I can't be sure.")

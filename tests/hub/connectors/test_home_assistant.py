import asyncio
import stat
from contextlib import asynccontextmanager

import pytest

from roomtone_hub.actions.pin import store_pin
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection
from tests.kit.device_home import PIN, talking
from tests.kit.fake_home_assistant import TOKEN, FakeHomeAssistant
from tests.kit.quiet_hub import EMPTY_HOUSE, write_config
from tests.kit.rooms import until


@asynccontextmanager
async def connected(folder, devices='{ name = "front door", may_open = true }'):
    store_pin(folder / "data", PIN)
    async with FakeHomeAssistant() as server:
        Connection(folder / "data", HOME_ASSISTANT).save_login(server.login)
        async with talking(folder, f"device = [{devices}]") as home:
            await until(lambda: home.hub.readings.latest())
            home.server = server
            yield home


@pytest.fixture
def home(tmp_path):
    return connected(tmp_path)


async def test_each_kind_of_entity_gets_its_own_service(home):
    conversation = {
        "turn on all the lights": ("light.worktop", "turn_on", {}),
        "set the counter to 40%": ("light.worktop", "turn_on", {"brightness_pct": 40}),
        "make the lights green": ("light.worktop", "turn_on", {"hs_color": [120, 100]}),
        "set the lights to daylight": ("light.worktop", "turn_on", {"color_temp_kelvin": 6500}),
        "turn on the kettle": ("switch.kettle", "turn_on", {}),
        "open the blind to 30%": ("cover.blind", "set_cover_position", {"position": 30}),
        "close the blind": ("cover.blind", "close_cover", {}),
        "set the heating to 21 celsius": (
            "climate.radiator",
            "set_temperature",
            {"temperature": 70},
        ),
        "make it warmer": ("climate.radiator", "set_temperature", {"temperature": 72}),
        "start the dinner scene": ("scene.dinner", "turn_on", {}),
        "lock the front door": ("lock.front_door", "lock", {}),
    }
    for text in conversation:
        assert "Sorry" not in await home.say(text), text
    assert home.server.calls == list(conversation.values())


async def test_only_what_is_exposed_can_be_used(home):
    assert "don't know" in await home.say("turn on the private light")
    home.server.exposed ^= {"light.private", "switch.kettle"}
    await asyncio.sleep(61)  # with no event to say so
    await home.say("turn on the kettle")
    await home.say("turn on the private light")
    assert home.server.calls == [("light.private", "turn_on", {})]


async def test_no_door_opens_by_way_of_a_scene_or_an_unnamed_kind_of_cover(home):
    assert "not allowed" in await home.say("start the welcome scene")
    assert "not allowed" in await home.say("open the hatch")
    assert home.server.calls == []


async def test_a_scene_or_a_group_is_guarded_as_what_it_holds(tmp_path):
    settings = '{ name = "opener", door = true }, { name = "kettle", confirm = true }'
    async with connected(tmp_path, settings) as home:
        add = home.server.add
        add("light.opener", "off")
        add("switch.outdoors", "off", entity_id=["light.opener"])
        add("group.entrances", "off", False, entity_id=["lock.hidden", "group.entrances"])
        add("scene.arrival", "unknown", entity_id=["switch.outdoors"])
        add("scene.party", "unknown", entity_id=["group.entrances"])
        add("scene.breakfast", "unknown", entity_id=["switch.kettle"])
        await home.server.fire("entity_registry_updated")
        await until(lambda: home.house.find(["home-assistant:scene.party"]))
        for text in ("start the arrival scene", "start the party scene", "turn on the outdoors"):
            assert "not allowed" in await home.say(text), text
        assert "Shall I" in await home.say("start the breakfast scene")
        await home.say("turn on all the lights")
        assert home.server.calls == [("light.worktop", "turn_on", {})]


async def test_settings_that_fit_no_device_are_warned_of(tmp_path, caplog):
    async with connected(tmp_path, '{ name = "Kettle", door = true }') as home:
        caplog.clear()
        await home.server.set("switch.kettle", "off", friendly_name="Kettle 2")
        await until(lambda: caplog.text)
        assert 'No device is called "Kettle", as the' in caplog.text
        assert 'did you mean "Kettle 2"?' in caplog.text


async def test_sensors_become_readings_that_stay_fresh_only_while_they_work(home):
    def fresh():
        readings = home.hub.readings.latest("kitchen")
        return {one.quantity: one.value for one in readings if not one.stale}

    await home.server.set("binary_sensor.motion", "on")
    await asyncio.sleep(310)
    assert fresh() == {"temperature": 20, "presence": 1}
    await home.server.set("sensor.air", "unavailable")
    await asyncio.sleep(310)
    assert fresh() == {"presence": 1}


async def test_contacts_thermostats_and_thermometers_tell_only_what_they_know(home):
    add = home.server.add
    add("binary_sensor.front_door_sensor", "on", device_class="door")
    add("sensor.fridge_temperature", "39", device_class="temperature", unit_of_measurement="°F")
    add("climate.split", "cool", temperature=70, current_temperature=68, hvac_modes=["off", "cool"])
    await home.server.fire("entity_registry_updated")
    await until(lambda: home.house.find(["home-assistant:climate.split"]))
    assert await home.say("is the front door open") == "Yes. The Front Door is open."
    assert await home.say("what does the split say") == "It's 68 degrees at the Split."
    await home.say("turn off the air conditioning")
    assert home.server.calls == [("climate.split", "turn_off", {})]
    readings = home.hub.readings.latest("kitchen")
    assert {one.value for one in readings if one.quantity == "temperature"} == {20}


@pytest.mark.parametrize("fault", ["hangs", "error", "ignores", "unavailable"])
async def test_a_device_that_does_not_change_is_reported_in_time(home, fault):
    home.server.faults["switch.kettle"] = fault
    assert await home.say_within_2_s("turn on the kettle") == "Sorry, the Kettle didn't respond."


async def test_what_is_still_moving_or_jammed_is_not_called_done(home):
    assert await home.say_within_2_s("open the blind") == "The Blind is opening."
    home.server.faults["lock.front_door"] = "unlocking"
    await home.say("unlock the front door")
    assert await home.say_within_2_s(PIN) == "The Front Door is still unlocking."
    home.server.faults["lock.front_door"] = "jammed"
    assert "Sorry" in await home.say_within_2_s("lock the front door")
    assert "jammed" in await home.say("is the front door locked")


async def test_a_restart_is_survived(home):
    await home.server.__aexit__()
    await asyncio.sleep(1)
    assert await home.say("is the front door locked") == "The Front Door is not responding."
    await home.server.set("switch.kettle", "on")
    await home.server.__aenter__()
    await asyncio.sleep(11)
    assert await home.say("is the kettle on") == "Yes. The Kettle is on."


async def test_a_refused_token_is_not_tried_over_and_over(tmp_path, caplog):
    async with FakeHomeAssistant() as server:
        login = server.login.model_copy(update={"secret": "revoked-token"})
        Connection(tmp_path / "data", HOME_ASSISTANT).save_login(login)
        async with talking(tmp_path):
            await asyncio.sleep(300)
    assert server.logins == 1
    assert "roomtone connect home-assistant" in caplog.text
    assert "revoked-token" not in caplog.text


@pytest.mark.real_time
async def test_the_connect_command(roomtone, tmp_path):
    async def connect(*arguments, token=TOKEN):
        typed = f"{token}\r\n".encode()
        return await asyncio.to_thread(
            roomtone, "connect", "home-assistant", *arguments, typed=typed
        )

    write_config(tmp_path, EMPTY_HOUSE)
    saved = tmp_path / "data/connections/home-assistant.json"
    async with FakeHomeAssistant() as server:
        url = f"{server.login.address}/lovelace/0"
        assert "does not accept the token" in (await connect(url, token="wrong")).failure
        server.is_admin = False
        assert "administrator" in (await connect(url)).failure
        assert not saved.exists()
        server.is_admin = True
        assert "Worktop" in (await connect(url)).out
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert "no Home Assistant answers" in (await connect(url)).failure
    assert "not an address" in (await connect("ftp://127.0.0.1")).failure
    await connect("--forget")
    assert not list(saved.parent.iterdir())


async def test_an_area_has_its_aliases_and_its_floor(home):
    assert await home.say("turn on the galley lights", "hall") == "Turned on the kitchen lights."
    home.server.floors[0]["name"] = "Lower Deck"
    await home.server.fire("floor_registry_updated")
    await until(lambda: home.house.layout[0].floor.name == "Lower Deck")

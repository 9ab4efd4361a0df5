import asyncio

from roomtone_hub.home.connections import HOME_ASSISTANT
from tests.kit.device_home import talking
from tests.kit.fake_home_assistant import TOKEN, FakeHomeAssistant
from tests.kit.quiet_hub import EMPTY_HOUSE, write_config
from tests.kit.rooms import until

REASONS = {
    "camera.porch": "no devices of the kind",
    "light.every_one": "one by one",
    "light.odd": "brightness is malformed",
    "switch.disabled": "gives no state",
}


async def test_connect_and_health_name_each_entity_that_is_left_out(tmp_path, roomtone):
    async with FakeHomeAssistant() as server:
        server.add("camera.porch", "idle")
        server.add("sensor.battery", "80", device_class="battery", unit_of_measurement="%")
        server.add("sensor.shed", "9", device_class="temperature", unit_of_measurement="°C")
        server.add("sensor.kiln", "9", device_class="temperature", unit_of_measurement="°Ré")
        server.add("light.odd", "on", brightness="very")
        server.entries["sensor.shed"]["area_id"] = None
        server.exposed.add("switch.disabled")
        write_config(tmp_path, EMPTY_HOUSE)
        run = await asyncio.to_thread(
            roomtone, "connect", HOME_ASSISTANT, server.login.address, typed=TOKEN.encode()
        )
        async with talking(tmp_path) as home:
            await until(lambda: home.hub.readings.latest())
            (status,) = [one for one in home.hub.health.statuses() if one.name == HOME_ASSISTANT]

    for shown in (run.out, status.detail):
        remarks = [one.partition("\n")[0].strip(". ") for one in shown.split("Left out")[1:]]
        told = {key: why for why, key in (one.split(": ") for one in remarks)}
        assert told.keys() == REASONS.keys()
        assert all(REASONS[key] in why for key, why in told.items())


async def test_a_scene_may_name_a_light_that_is_a_virtual_device(tmp_path):
    settings = """virtual_device = [
        { name = "Cosy", room = "den", kind = "scene", lights = { Lantern = 30 } },
        { name = "Lantern", room = "den", kind = "light" },
    ]"""
    async with talking(tmp_path, settings) as home:
        await home.say("start the cosy scene", "den")
        assert (home.house.state_of("Lantern").on, home.house.state_of("Lantern").percent) == (
            True,
            30,
        )

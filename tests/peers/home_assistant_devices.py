"""Run inside a network namespace: the hub runs the devices of Home Assistant's demo house."""

import asyncio
import socket
import subprocess
import sys
from pathlib import Path

from roomtone_hub.actions.pin import store_pin
from roomtone_hub.connectors.home_assistant.socket import Socket
from roomtone_hub.home.connections import Login
from tests.kit.quiet_hub import EMPTY_HOUSE, quiet_hub, write_config
from tests.peers.home_assistant import URL, HomeAssistant, eventually, start

HASS_CONFIG = """
homeassistant:
  time_zone: UTC
demo:
scene:
  - { id: cosy, name: Cosy, entities: { light.ceiling_lights: { state: "on", brightness: 51 } } }
  - { id: welcome, name: Welcome, entities: { lock.front_door: unlocked } }
"""
HOUSE = EMPTY_HOUSE + 'device = [{ name = "Front Door", may_open = true }]'
LAMP, BLIND, SENSOR = "light.bed_light", "cover.hall_window", "sensor.outside_temperature"
EXPOSED = [LAMP, BLIND, SENSOR, "light.ceiling_lights", "switch.decorative_lights", "climate.hvac"]
EXPOSED += ["lock.front_door", "lock.poorly_installed_door", "scene.cosy", "scene.welcome"]


async def expose(admin, entities, exposed):
    await admin.call(
        "homeassistant/expose_entity",
        assistants=["conversation"],
        entity_ids=entities,
        should_expose=exposed,
    )


async def furnish(admin):
    await expose(admin, [one["entity_id"] for one in await admin.call("get_states")], False)
    await expose(admin, EXPOSED, True)
    area = (await admin.call("config/area_registry/create", name="Snug"))["area_id"]
    update = "config/entity_registry/update"
    await admin.call(update, entity_id=LAMP, aliases=[None, "night owl"])
    await admin.call(update, entity_id=BLIND, device_class="blind")
    for entity in (LAMP, SENSOR):
        owner = (await admin.call("config/entity_registry/get", entity_id=entity))["device_id"]
        await admin.call("config/device_registry/update", device_id=owner, area_id=area)


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.1)


async def converse(hub, admin, state):
    async def say(text):
        reply = (await hub.responder.ask(text, "snug")).reply
        print(f"{text} -> {reply}")
        return reply

    await until(lambda: hub.readings.latest())
    assert len(hub.house.devices) == len(EXPOSED) - 1, hub.house.devices
    assert [(one.room, one.value) for one in hub.readings.latest()] == [("snug", 15.6)]

    assert await say("set the lights to blue at 40%") == "Set the snug lights to blue at 40%."
    assert state(LAMP)["attributes"]["hs_color"] == [235, 100]
    assert state(LAMP)["attributes"]["brightness"] == 102
    await say("set the night owl to warm white")
    assert state(LAMP)["attributes"]["color_temp_kelvin"] == 2700
    await say("turn off the decorative lights")
    assert state("switch.decorative_lights")["state"] == "off"
    assert await say("set the thermostat to 23 degrees") == "Set the Hvac to 23 degrees."
    assert state("climate.hvac")["attributes"]["temperature"] == 23
    assert await say("start the cosy scene") == "Started the Cosy scene."
    assert state("light.ceiling_lights")["attributes"]["brightness"] == 51
    assert await say("set the hall window to 30%") == "The Hall Window is moving."
    await until(lambda: state(BLIND)["attributes"]["current_position"] == 30)

    assert "not allowed" in await say("start the welcome scene")
    assert "PIN" in await say("unlock the front door")
    assert state("lock.front_door")["state"] == "locked"
    assert await say("4821") == "The Front Door is still unlocking."  # the demo's takes 2 s
    await until(lambda: state("lock.front_door")["state"] == "unlocked")
    assert "Locked" not in await say("lock the poorly installed door")
    await until(lambda: not hub.house.state_of("Poorly Installed Door").certain)
    assert "jammed" in await say("is the poorly installed door locked")

    await say("turn off the kitchen lights")
    assert state("light.kitchen_lights")["state"] == "on"
    await expose(admin, [LAMP], False)
    await until(lambda: "Bed Light" not in hub.house.names())


async def scenario(folder, home_assistant):
    token = home_assistant.http.headers["Authorization"].split()[1]
    async with Socket.open(Login(address=URL, secret=token)) as admin:
        await furnish(admin)
        command = [sys.executable, "-m", "roomtone", "connect", "home-assistant", URL]
        command += ["--config", write_config(folder, HOUSE)]
        await asyncio.to_thread(subprocess.run, command, input=token, text=True, check=True)
        store_pin(folder / "data", "4821")
        async with quiet_hub(folder, HOUSE) as hub:
            await converse(hub, admin, lambda key: home_assistant.get(f"/api/states/{key}").json())


def main(hass, folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this needs its own namespace"
    (folder / "configuration.yaml").write_text(HASS_CONFIG)
    start(folder / "hass.log", hass, "--config", folder, "--skip-pip")
    home_assistant = HomeAssistant()
    home_assistant.sign_up()
    for entity in EXPOSED:
        eventually(lambda entity=entity: home_assistant.get(f"/api/states/{entity}"))
    asyncio.run(scenario(folder, home_assistant))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))

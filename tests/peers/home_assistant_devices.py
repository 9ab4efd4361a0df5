"""Run inside a network namespace: the hub runs the devices of Home Assistant's demo house."""

import asyncio
import socket
import subprocess
import sys
from contextlib import suppress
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
input_boolean: { party: { name: Party } }
input_button: { courier: { name: Courier } }
input_number: { soak: { name: Soak, min: 0, max: 60, step: 5 } }
input_select: { meal: { name: Meal, options: [Pasta, Curry] } }
input_text: { memo: { name: Memo } }
automation:
  - triggers: { trigger: state, entity_id: input_button.courier }
    actions: { action: script.inner }
script:
  bedtime:
    alias: Wind Down
    sequence:
      - { action: lock.lock, target: { entity_id: lock.front_door } }
      - { action: light.turn_off, target: { entity_id: light.ceiling_lights } }
  outer:
    alias: Homecoming
    sequence: [{ if: "{{ true }}", then: [{ action: script.inner }] }]
  inner:
    sequence: [{ action: lock.unlock, target: { entity_id: lock.front_door } }]
"""
HOUSE = EMPTY_HOUSE + """device = [
    { name = "Front Door", may_open = true },
    { name = "Security", may_open = true },
]"""  # fmt: skip
LAMP, BLIND, SENSOR = "light.bed_light", "cover.hall_window", "sensor.outside_temperature"
EXPOSED = [LAMP, BLIND, SENSOR, "light.ceiling_lights", "switch.decorative_lights", "climate.hvac"]
EXPOSED += ["lock.front_door", "lock.poorly_installed_door", "scene.cosy", "scene.welcome"]
TV, FAN, ROBOT = (
    "media_player.lounge_room",
    "fan.living_room_fan",
    "vacuum.demo_vacuum_0_ground_floor",
)
PANEL, SLATS = "alarm_control_panel.security", "cover.living_room_window"
MOWER, BOILER = "lawn_mower.my_lawn_mower", "water_heater.demo_water_heater_celsius"

# Words, and the state or the attribute that Home Assistant must then show.
COMMANDS = [
    ("pause the TV", TV, "state", "paused"),
    ("resume the TV", TV, "state", "playing"),
    ("switch the TV to youtube", TV, "source", "youtube"),
    ("turn the TV off", TV, "state", "off"),
    ("set the walkman volume to 35", "media_player.walkman", "volume_level", 0.35),
    ("turn the walkman down", "media_player.walkman", "volume_level", 0.3),
    ("mute the walkman", "media_player.walkman", "is_volume_muted", True),
    ("next track on the walkman", "media_player.walkman", "media_track", 2),
    ("put the fan on medium", FAN, "percentage", 66),
    ("turn the fan up", FAN, "percentage", 100),
    ("make the fan oscillate", FAN, "oscillating", True),
    ("reverse the fan", FAN, "direction", "reverse"),
    ("set the fan to smart mode", FAN, "preset_mode", "smart"),
    ("start the vacuum", ROBOT, "state", "cleaning"),
    ("stop the vacuum", ROBOT, "state", "idle"),
    ("vacuum the snug", ROBOT, "state", "cleaning"),
    ("set the vacuum to max", ROBOT, "fan_speed", "max"),
    ("send the vacuum home", ROBOT, "state", "returning"),
    ("mow the lawn", MOWER, "state", "mowing"),
    ("pause the mower", MOWER, "state", "paused"),
    ("set the hvac to heat", "climate.hvac", "state", "heat"),
    ("set the hvac fan to auto low", "climate.hvac", "fan_mode", "auto_low"),
    ("set the hvac to nineteen and a half", "climate.hvac", "temperature", 19.5),
    ("put the ecobee in eco mode", "climate.ecobee", "preset_mode", "eco"),
    ("tilt the living room window to 30", SLATS, "current_tilt_position", 30),
    ("open the orchard valve", "valve.orchard", "state", "open"),
    ("set the back garden valve to 50 percent", "valve.back_garden", "current_position", 50),
    ("set the humidity to 40", "humidifier.hygrostat", "humidity", 40),
    ("set the humidifier to eco", "humidifier.hygrostat", "mode", "eco"),
    ("set the hot water to 50", BOILER, "temperature", 50),
    ("set the water heater to performance", BOILER, "state", "performance"),
    ("set the speed to light speed", "select.speed", "state", "light_speed"),
    ("set the small range to 7", "number.small_range", "state", "7.0"),
    ("turn on party", "input_boolean.party", "state", "on"),
    ("increase the soak", "input_number.soak", "state", "5.0"),
    ("set the meal to curry", "input_select.meal", "state", "Curry"),
    ("set the memo to Bins out", "input_text.memo", "state", "Bins out"),
    ("run wind down", "light.ceiling_lights", "state", "off"),
    ("set the alarm to night mode", PANEL, "state", "armed_night"),
]
MORE = {entity for _, entity, _, _ in COMMANDS} - set(EXPOSED)
MORE |= {"script.bedtime", "script.outer", "input_button.courier", "button.push", "person.test"}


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
    await admin.call(update, entity_id=SLATS, device_class="blind")
    for entity, options in (
        (ROBOT, {"area_mapping": {area: ["kitchen"]}}),
        (PANEL, {"default_code": "1234"}),
    ):
        domain = entity.partition(".")[0]
        await admin.call(update, entity_id=entity, options_domain=domain, options=options)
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
    assert len(hub.house.devices) == len(EXPOSED), hub.house.devices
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

    await expose(admin, sorted(MORE), True)
    await until(lambda: {one.address for one in hub.house.devices} >= MORE)
    missed = []
    for text, entity, name, value in COMMANDS:
        reply = await say(text)

        def shown(entity=entity, name=name):
            return (state(entity) | state(entity)["attributes"])[name]

        with suppress(TimeoutError):
            await until(lambda shown=shown, value=value: shown() == value)
        if shown() != value or "Sorry" in reply or reply.endswith("?"):
            missed.append((text, reply, shown()))
    assert not missed, missed
    assert await say("press the push button") == "Pressed the Push."
    assert state("button.push")["state"] != "unknown"
    assert "Test" in await say("where is Test")

    await until(lambda: not hub.house.state_of("Security").moving)
    assert await say("is the alarm armed") == "Yes. The Security is armed, in night mode."
    assert "PIN" in await say("disarm the alarm")
    assert await say("4821") == "Disarmed the Security."
    assert state(PANEL)["state"] == "disarmed"
    for text in ("run homecoming", "press the courier button"):
        assert "not allowed" in await say(text)
    assert state("lock.front_door")["state"] == "locked"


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
    for entity in (*EXPOSED, *MORE):
        eventually(lambda entity=entity: home_assistant.get(f"/api/states/{entity}"))
    asyncio.run(scenario(folder, home_assistant))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))

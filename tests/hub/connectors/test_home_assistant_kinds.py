"""The kinds that the table maps, and the scripts and buttons that may be a way in."""

from contextlib import asynccontextmanager

import pytest

from roomtone_hub.connectors.home_assistant.connector import list_home_assistant
from roomtone_hub.connectors.home_assistant.domains import DOMAINS
from roomtone_hub.home.connections import HOME_ASSISTANT, Connection
from roomtone_hub.home.devices import Change
from roomtone_hub.home.kinds import KINDS
from tests.kit.device_home import talking
from tests.kit.fake_home_assistant import FakeHomeAssistant
from tests.kit.rooms import until


@asynccontextmanager
async def connected(folder, server, devices=""):
    async with server:
        Connection(folder / "data", HOME_ASSISTANT).save_login(server.login)
        async with talking(folder, f"device = [{devices}]") as home:
            await until(lambda: home.hub.readings.latest())
            yield home


def call(service, entity_id=None, **more):
    return {
        "action": service,
        **({"target": {"entity_id": entity_id}} if entity_id else {}),
        **more,
    }


def test_each_domain_drives_and_reads_only_what_its_kind_has():
    for domain in DOMAINS.values():
        kind = KINDS[domain.kind]
        assert set(domain.services) == set(kind.commands), kind
        assert {*domain.states, domain.word_is} - {""} <= set(kind.states), kind


async def test_features_decide_what_is_sent_and_what_is_refused(tmp_path):
    server = FakeHomeAssistant()
    tv = {"device_class": "tv", "volume_level": 0.2, "source_list": ["Live", "HDMI 3"]}
    server.add("media_player.oled", "playing", supported_features=1 + 4 + 128 + 2048, **tv)
    server.add("fan.tower", "on", supported_features=49, percentage=33, percentage_step=100 / 3)
    server.add("vacuum.rover", "docked", supported_features=8192 + 16384)
    server.entries["vacuum.rover"]["options"] = {"vacuum": {"area_mapping": {"k": ["7"]}}}
    server.add("alarm_control_panel.yale", "disarmed", supported_features=1 + 2)
    server.add("input_number.soak", "10.0", min=0, max=30, step=5)
    server.add("input_text.wifi", "hunter2", mode="password")
    conversation = {
        "turn up the tv": ("media_player.oled", "volume_set", {"volume_level": 0.25}),
        "put the tv on hdmi 3": ("media_player.oled", "select_source", {"source": "HDMI 3"}),
        "make the fan faster": ("fan.tower", "set_percentage", {"percentage": 66}),
        "clean the galley": ("vacuum.rover", "clean_area", {"cleaning_area_id": ["k"]}),
        "turn down the soak": ("input_number.soak", "set_value", {"value": 5}),
        "arm the alarm in stay mode": ("alarm_control_panel.yale", "alarm_arm_home", {}),
    }
    async with connected(tmp_path, server) as home:
        for text in conversation:
            assert "Sorry" not in await home.say(text), text
        assert "can only turn on, pause, change its volume and" in await home.say("mute the tv")
        assert await home.say("set the alarm system to dinner") == "Which one: away or home?"
        assert "hunter2" not in await home.say("what's the wifi set to")
        assert server.calls == list(conversation.values())
        server.faults["media_player.oled"] = "ignores"
        assert "no answer yet" in await home.say("pause the tv")
        server.faults["media_player.oled"] = "error"
        assert "didn't respond" in await home.say("pause the tv")


async def test_a_thermostat_with_two_targets_is_always_sent_both(tmp_path):
    server = FakeHomeAssistant()
    targets = {"target_temp_low": 64.5, "target_temp_high": 76, "current_temperature": 66}
    server.add("climate.ecobee", "heat_cool", supported_features=2, max_temp=90, **targets)
    conversation = {
        "turn the ecobee up one degree": (65.5, 76),
        "set the ecobee to 68": (68, 76),
        "set the ecobee to 74": (68, 74),
        "set the ecobee heating target to 75": (75, 75),
        "keep the ecobee between 62 and 80": (62, 80),
    }
    async with connected(tmp_path, server) as home:
        for text, (low, high) in conversation.items():
            assert (await home.say(text)).startswith("Set the"), text
            assert server.calls[-1][2] == {"target_temp_low": low, "target_temp_high": high}
        answer = await home.say("what's the ecobee set to")
        assert answer == "The Ecobee is set to heat to 62 degrees and cool to 80 degrees."


UNLOCK = call("lock.unlock", "lock.hidden")
SCRIPTS = {
    "lamp": ([call("light.turn_on", "light.worktop"), {"delay": 5}, call("notify.phone")], False),
    "night": ([call("lock.lock", "lock.front_door"), call("cover.close_cover", "all")], False),
    "blind": ([{"service": "cover.open_cover", "data": {"entity_id": "cover.blind"}}], False),
    "area_lights": ([call("light.turn_on", target={"area_id": "k"})], False),
    "direct": ([UNLOCK], True),
    "deep": ([{"choose": [{"conditions": [], "sequence": [{"parallel": [UNLOCK]}]}]}], True),
    "nested": ([call("script.direct")], True),
    "loop": ([call("script.turn_on", ["script.loop", "script.nested"])], True),
    "by_scene": ([{"scene": "scene.welcome"}], True),
    "by_area": ([call("cover.open_cover", target={"area_id": "k"})], True),
    "by_template": ([call("cover.toggle", "{{ which }}")], True),
    "any_service": ([call("{{ what }}", "light.worktop")], True),
    "by_device": ([{"device_id": "d", "domain": "lock", "type": "unlock"}], True),
    "by_event": ([{"event": "let_in"}], True),
    "by_shell": ([call("shell_command.run")], True),
    "by_helper": ([call("input_button.press", "input_button.courier")], True),
    "unreadable": (None, True),
}


def scripted():
    server = FakeHomeAssistant()
    for name, (sequence, _) in SCRIPTS.items():
        server.add(f"script.{name}", "off")
        server.configs[f"script.{name}"] = sequence and {"sequence": sequence}
    server.add("input_button.courier", "unknown")
    server.add("automation.parcel", "on", exposed=False)
    trigger = {"trigger": "state", "entity_id": ["input_button.courier"]}
    server.configs["automation.parcel"] = {"triggers": [trigger], "actions": [UNLOCK]}
    for name in ("reboot", "side_gate", "pulse"):
        server.add(f"button.{name}", "unknown")
    for key in ("button.pulse", "lock.front_door"):
        server.entries[key]["device_id"] = "socket"
    return server


@pytest.mark.real_time
async def test_whatever_may_reach_a_door_is_a_way_in():
    async with scripted() as server:
        devices, *_ = await list_home_assistant(server.login)
    kinds = ("script", "button")
    guarded = {one.address for one in devices if one.kind in kinds and one.is_a_way_in}
    assert guarded == {
        *(f"script.{name}" for name, (_, opens) in SCRIPTS.items() if opens),
        *("input_button.courier", "button.side_gate", "button.pulse"),
    }


async def test_only_a_doubt_can_be_lifted_and_an_edit_is_noticed(tmp_path):
    settings = '{ name = "By Shell", door = false }, { name = "Direct", door = false }'
    async with connected(tmp_path, server := scripted(), settings) as home:
        for text in ("run direct", "turn on by event", "press the side gate button"):
            assert "not allowed" in await home.say(text)
        assert await home.say("run the by shell script") == "Started the By Shell."
        assert await home.say("run the night script") == "Started the Night."
        server.configs["script.night"] = {"sequence": [UNLOCK]}
        await server.set("script.night", "unavailable")
        await server.set("script.night", "off")
        await until(lambda: home.house.find(["home-assistant:script.night"])[0].is_a_way_in)
        assert [key for key, _, _ in server.calls] == ["script.by_shell", "script.night"]


def automate(server, name, trigger, *actions):
    server.add(f"automation.{name}", "on", exposed=False)
    server.configs[f"automation.{name}"] = {"triggers": [trigger], "actions": list(actions)}


def state(entity_id, **more):
    return {"trigger": "state", "entity_id": entity_id, **more}


async def test_no_change_that_starts_an_automation_is_a_way_round_a_door(tmp_path):
    server = FakeHomeAssistant()
    for name in ("guests", "curfew", "parcel", "siesta", "sentry", "relay", "harmless"):
        server.add(f"input_boolean.{name}", "on")
    for name in ("bell", "pump"):
        server.add(f"switch.{name}", "on")
    server.entries["switch.pump"]["id"] = uuid = "0f" * 16
    server.add("switch.utility", "on", entity_id=["switch.bell"])
    server.add("scene.soiree", "unknown", entity_id=["input_boolean.hidden"])
    automate(server, "a", state("input_boolean.guests"), UNLOCK)
    automate(server, "b", state("input_boolean.curfew", to="off"), UNLOCK)
    automate(server, "c", state("input_boolean.parcel", to="on"), UNLOCK)
    automate(server, "d", state("input_boolean.parcel", to="off"), call("lock.lock", "all"))
    template = {"trigger": "template", "value_template": "{{ states.input_boolean.siesta.state }}"}
    automate(server, "e", template, UNLOCK)
    automate(server, "f", {}, {"wait_for_trigger": [state("input_boolean.sentry")]}, UNLOCK)
    pass_on = call("input_boolean.turn_on", "input_boolean.parcel")
    automate(server, "g", state("input_boolean.relay", to="off"), pass_on)
    automate(server, "h", state(["switch.bell", "input_boolean.hidden"]), UNLOCK)
    automate(server, "i", {"trigger": "device", "type": "turned_off", "entity_id": uuid}, UNLOCK)
    automate(server, "j", state("input_boolean.harmless"), call("light.turn_on", "light.worktop"))
    automate(server, "k", state("light.worktop"), call("cover.open_cover", target={"area_id": "k"}))
    guarded = ("guests", "curfew", "siesta", "sentry", "relay", "bell", "pump", "utility")
    async with connected(tmp_path, server) as home:
        for text in (*(f"turn off {one}" for one in guarded), "toggle guests", "activate soiree"):
            assert "not allowed" in await home.say(text), text
        assert "not allowed" in await home.say("turn on parcel")
        guests = home.house.find(["home-assistant:input_boolean.guests"])[0]
        await home.house.change({guests: Change(on=False)})
        assert server.calls == []
        for text in ("turn off parcel", "turn off harmless", "turn on the worktop light"):
            assert (await home.say(text)).startswith("Turned"), text

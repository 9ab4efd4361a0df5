"""What the rest of a home sees on the broker, and what it may send."""

import asyncio
import contextlib
import json
from functools import partial

import aiomqtt
import pytest

from benchmarks.scratch_house import free_port
from roomtone_hub.channels.mqtt.broker_files import KEY_FILE, PASSWORDS_FILE, BrokerFiles
from roomtone_hub.channels.mqtt.client import Client
from roomtone_hub.channels.mqtt.publisher import Publisher
from roomtone_hub.home.asker import Asker
from roomtone_satellite.linux.identity import Identity
from tests.kit.mqtt_home import LOOPBACK
from tests.kit.rooms import OwnRoom, until

pytestmark = [pytest.mark.real_time, pytest.mark.needs("mosquitto")]


def entities(listener):
    described = (json.loads(p) for t, p in listener.latest().items() if t.endswith("/config"))
    return {(each["device"]["name"], each["name"]): each for each in described}


async def test_readings_and_availability_are_described_and_names_stay_text(estate, monkeypatch):
    name = "a/b #+ 100% é"
    satellite, program = await estate.satellite("den/+", name), await estate.program()
    satellite.core.report("temperature", 21.5)
    satellite.core.report("presence", 1)
    await until(lambda: {(name, "Temperature"), (name, "Presence")} <= entities(program).keys())

    sensor = entities(program)[name, "Temperature"]
    assert sensor["state_topic"] == "roomtone/satellite/a%2Fb %23%2B 100%25 é/temperature"
    assert (sensor["device_class"], sensor["unit_of_measurement"]) == ("temperature", "°C")
    assert (
        entities(program)["Roomtone den/+", "Say"]["command_topic"] == "roomtone/room/den%2F%2B/say"
    )
    await program.sees(sensor["state_topic"], b"21.5")
    assert [program.latest()[each["topic"]] for each in sensor["availability"]] == [b"online"] * 2

    program.messages.clear()
    await program.publish("homeassistant/status", "online")
    await until(lambda: (name, "Temperature") in entities(program))

    satellite.task.cancel()
    monkeypatch.setattr("roomtone_hub.home.readings.STALE_AFTER_S", 0)
    await program.sees(sensor["availability"][1]["topic"], b"offline")
    await program.sees(sensor["state_topic"], b"None")


async def test_transcripts_and_devices_need_opting_in_and_leave_nothing_behind(estate):
    kitchen, program = await estate.satellite("kitchen"), await estate.program()
    kitchen.core.report("humidity", 40)
    await until(lambda: ("kitchen", "Humidity") in entities(program))
    await estate.hub.responder.ask("what time is it", "kitchen")
    kitchen.task.cancel()

    device = "roomtone/device/kitchen%2FCeiling/state"
    assert device not in program.latest()

    await estate.restart_hub(mqtt={"transcripts": True, "devices": True})
    await until(lambda: ("Roomtone kitchen", "Transcript") in entities(program))
    for room in (None, "kitchen"):
        async for _ in estate.hub.responder.answer_typed(
            "what day is it", Asker(room, "chat", "main", "sam")
        ):
            pass
    await estate.hub.responder.ask("turn on the lights", "kitchen")
    topic = "roomtone/room/kitchen/transcript"
    await until(lambda: topic in program.latest())
    said = [json.loads(one)["text"] for its, one in program.messages if its.endswith("/transcript")]
    assert said == ["turn on the lights"]
    await until(lambda: json.loads(program.latest()[device])["states"]["on"])

    await estate.restart_hub(mqtt={})
    await until(lambda: ("Roomtone kitchen", "Transcript") not in entities(program))
    await until(lambda: device not in program.latest())
    late = await estate.program()
    await until(lambda: ("kitchen", "Humidity") in entities(late))  # though it has not reported
    assert topic not in late.latest()


async def test_a_new_value_does_not_wait_for_the_next_look_at_the_house(estate, monkeypatch):
    await estate.restart_hub(mqtt={"devices": True})
    kitchen, program = await estate.satellite("kitchen"), await estate.program()
    humidity, device = (
        "roomtone/satellite/kitchen/humidity",
        "roomtone/device/kitchen%2FCeiling/state",
    )
    kitchen.core.report("humidity", 40)
    await program.sees(humidity, b"40")
    await until(lambda: device in program.latest())

    monkeypatch.setattr(Publisher, "_publish_changes", lambda *_: None)
    kitchen.core.report("humidity", 50)
    await estate.hub.responder.ask("turn on the lights", "kitchen")
    await program.sees(humidity, b"50")
    await until(lambda: json.loads(program.latest()[device])["states"]["on"])


async def test_a_state_that_met_a_full_queue_is_published_later(estate, monkeypatch):
    await estate.restart_hub(mqtt={"devices": True})
    program, device = await estate.program(), "roomtone/device/kitchen%2FCeiling/state"
    await until(lambda: device in program.latest())
    with monkeypatch.context() as full:
        full.setattr(Client, "publish", lambda *_, **__: False)
        await estate.hub.responder.ask("turn on the lights", "kitchen")
    await until(lambda: json.loads(program.latest()[device])["states"]["on"])


async def test_say_is_spoken_once_and_never_obeyed_or_replayed(estate):
    # This satellite dials the hub itself, so that it is still there when the broker comes back.
    kitchen = OwnRoom(Identity.from_invitation(await estate.hub.pairing.invite("kitchen")))
    estate.tasks.start(kitchen.run())
    program = await estate.program()
    await program.sees("roomtone/satellite/kitchen/status", b"online")
    await program.publish("roomtone/room/Kitchen/say", "turn on the lights", retain=True)
    await until(lambda: kitchen.sounded_at)
    assert await kitchen.heard(quiet_s=0.5) == "turn on the lights"
    assert not estate.hub.house.state_of("Ceiling").on

    program.messages.clear()
    assert await estate.accepts("hub", estate.files.hub_password)  # so the hub must connect again
    await program.sees("roomtone/status", b"online")
    kitchen.sounded_at.clear()
    await program.publish("roomtone/say", "dinner")
    await until(lambda: kitchen.sounded_at)
    assert await kitchen.heard(quiet_s=0.5) == "dinner"


@contextlib.asynccontextmanager
async def another_broker(folder, *lines):
    port, config = free_port(), folder / "another.conf"
    config.write_text("\n".join([f"listener {port} {LOOPBACK}", "user root", *lines, ""]))
    process = await asyncio.create_subprocess_exec("mosquitto", "-c", config)
    try:
        yield port
    finally:
        process.kill()
        await process.wait()


async def test_a_homes_own_broker_gets_the_readings_and_no_audio(estate, tmp_path, logged):
    async with another_broker(tmp_path, "allow_anonymous true") as port:
        await estate.restart_hub(mqtt={"host": LOOPBACK, "port": port, "tls": False})
        await until(lambda: logged(f":{port} is connected"))
        anyone = await estate.listen(aiomqtt.Client(LOOPBACK, port))
        (await estate.satellite("kitchen")).core.report("humidity", 40)
        await anyone.sees("roomtone/satellite/kitchen/humidity", b"40")
        assert not [topic for topic, _ in anyone.messages if "link" in topic]
        assert ("Roomtone kitchen", "Say") not in entities(anyone), "it asks for no login"


async def test_a_homes_broker_needs_a_trusted_certificate_and_the_right_password(
    estate, tmp_path, logged, caplog, monkeypatch
):
    monkeypatch.setattr("roomtone_protocols.wire.link.CERTIFICATE_NAME", "localhost")
    theirs = BrokerFiles(tmp_path / "theirs")
    password, key = theirs.add_program("roomtone"), theirs.folder / KEY_FILE
    lines = [f"certfile {key}", f"keyfile {key}", f"password_file {theirs.folder / PASSWORDS_FILE}"]
    async with another_broker(tmp_path, *lines) as port:
        right = {"host": "localhost", "port": port, "ca_file": theirs.certificate}
        right |= {"username": "roomtone", "password": password}
        for mistake, line in [
            ({}, f"localhost:{port} is connected"),
            ({"ca_file": None}, "self-signed certificate"),
            ({"host": LOOPBACK}, "mismatch"),
            ({"password": "hunter2"}, "Check the username and password"),
        ]:
            await estate.restart_hub(broker=None, mqtt=right | mistake)
            await until(partial(logged, line))
    assert password not in caplog.text
    assert "hunter2" not in caplog.text

"""Setting it up as the manual does."""

import asyncio
import sys

import pytest

from hub.errors import StartupError
from protocols.wire.invitation import Invitation
from tests.mqtt.estate import LOOPBACK, BareSatellite
from tests.turn.rooms import until

pytestmark = [pytest.mark.real_time, pytest.mark.needs("mosquitto")]


async def test_the_commands_run_a_broker_pair_a_satellite_and_grant_and_revoke(estate):
    config = estate.folder / "config.toml"
    config.write_text(
        f'data_dir = "."\ntimezone = "UTC"\n[http]\nport = {estate.hub.http_port}\n'
        f'[broker]\nhost = "{LOOPBACK}"\nport = {estate.port}\n'
    )

    async def start(*words):
        command = [sys.executable, "-m", "roomtone", *words, "--config", config]
        pipe = asyncio.subprocess.PIPE
        return await asyncio.create_subprocess_exec(*command, stdout=pipe, stderr=pipe)

    async def run(*words):
        return [stream.decode() for stream in await (await start(*words)).communicate()]

    assert "set another `port` under [broker]" in (await run("mqtt", "broker"))[1]
    await estate.kill_broker()
    broker = await start("mqtt", "broker")
    try:
        pasted, _ = await run("satellites", "pair", "--room", "kitchen", "--mqtt")
        estate.tasks.start(BareSatellite(Invitation.parse(pasted)).run())
        granted, _ = await run("mqtt", "grant", "home-assistant")
        password = dict(line.split(": ") for line in granted.splitlines())["password"]
        await estate.until_accepted("home-assistant", password)
        program = await estate.listen(estate.client("home-assistant", password))
        await program.sees("roomtone/satellite/kitchen/status", b"online")
        assert "Choose another" in (await run("mqtt", "grant", "me\nuser hub"))[1]
        await run("mqtt", "revoke", "home-assistant")
        await until(lambda: program.cut_off)
    finally:
        broker.terminate()
        await broker.communicate()
    assert broker.returncode == 0
    assert not await estate.accepts("hub", estate.files.hub_password), "Mosquitto was left running"


async def test_settings_that_cannot_work_are_explained(estate):
    for settings, cure in [
        ({"broker": None, "mqtt": {}}, "has no host"),
        ({"mqtt": {"host": LOOPBACK, "password": "hunter2"}}, "no username"),
        ({"mqtt": {"host": LOOPBACK, "ca_file": estate.folder / "hub.lock"}}, "PEM"),
    ]:
        with pytest.raises(StartupError, match=cure):
            await estate.restart_hub(**settings)

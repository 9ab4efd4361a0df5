"""Setting it up as the manual does."""

import asyncio
import sys

import pytest
from typer.testing import CliRunner

from roomtone.commands import mqtt, satellites
from roomtone_hub.support.errors import StartupError
from roomtone_protocols.wire.invitation import Invitation
from tests.kit.mqtt_home import LOOPBACK, BareSatellite
from tests.kit.rooms import until

pytestmark = [pytest.mark.real_time, pytest.mark.needs("mosquitto")]


async def test_the_commands_run_a_broker_pair_a_satellite_and_grant_and_revoke(estate):
    config = estate.folder / "config.toml"
    config.write_text(
        f'data_dir = "."\ntimezone = "UTC"\n[http]\nport = {estate.hub.http_port}\n'
        f'[broker]\nhost = "{LOOPBACK}"\nport = {estate.port}\n'
    )

    async def run(command, *words):
        arguments = [*words, "--config", str(config)]
        result = await asyncio.to_thread(CliRunner().invoke, command.app, arguments)
        return str(result.exception or result.stdout)

    with pytest.raises(StartupError, match=r"set another `port` under \[broker\]"):
        await estate.start_broker()
    await estate.kill_broker()
    broker = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "roomtone", "mqtt", "broker", "--config", config
    )
    try:
        pasted = await run(satellites, "pair", "--room", "kitchen", "--mqtt")
        estate.tasks.start(BareSatellite(Invitation.parse(pasted)).run())
        granted = await run(mqtt, "grant", "home-assistant")
        password = dict(line.split(": ") for line in granted.splitlines())["password"]
        await estate.until_accepted("home-assistant", password)
        program = await estate.listen(estate.client("home-assistant", password))
        await program.sees("roomtone/satellite/kitchen/status", b"online")
        assert "Choose another" in await run(mqtt, "grant", "me\nuser hub")
        assert await run(mqtt, "logins") == "home-assistant\n"
        await run(mqtt, "revoke", "home-assistant")
        await until(lambda: program.cut_off)
    finally:
        broker.terminate()
        await broker.wait()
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

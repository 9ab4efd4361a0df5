"""The broker and its files on a hub that is busy, killed or out of disk."""

import asyncio
import errno
import os
import sys
import time

import pytest

from roomtone_hub.channels.mqtt.broker_files import HUB_LOGIN, BrokerFiles
from roomtone_hub.channels.mqtt.client import BrokerLogin, Client
from roomtone_hub.store.private_files import write_private
from roomtone_hub.support.errors import StartupError
from tests.kit.mqtt_home import LOOPBACK, Estate
from tests.kit.rooms import until

pytestmark = pytest.mark.real_time


@pytest.mark.needs("mosquitto")
async def test_a_busy_hub_passes_many_messages_each_time_round_its_loop(tmp_path):
    estate, received = Estate(tmp_path), []
    files = estate.files
    client = Client(
        BrokerLogin(LOOPBACK, estate.port, files.client_tls(), HUB_LOGIN, files.hub_password, "")
    )
    client.subscribe("roomtone/echo", lambda message: received.append(int(message.payload)))
    await estate.start_broker()
    try:
        estate.tasks.start(client.run())
        await until(lambda: client.connected)
        for number in range(500):
            client.publish("roomtone/echo", b"%d" % number)
        for _ in range(300):
            if len(received) < 500:
                time.sleep(0.01)  # noqa: ASYNC251 - the other rooms' work
                await asyncio.sleep(0)
        assert received == list(range(500))
    finally:
        await estate.__aexit__()


@pytest.mark.needs("mosquitto", "setpriv")
async def test_mosquitto_ends_with_a_command_that_is_killed(tmp_path):
    estate, config = Estate(tmp_path), tmp_path / "config.toml"
    config.write_text(f'data_dir = "."\n[broker]\nhost = "{LOOPBACK}"\nport = {estate.port}\n')
    command = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "roomtone", "mqtt", "broker", "--config", config
    )
    try:
        await estate.until_accepted(HUB_LOGIN, estate.files.hub_password)
    finally:
        command.kill()
        await command.wait()
    await estate.until_accepted(HUB_LOGIN, estate.files.hub_password, accepted=False)


def test_a_restart_needs_no_room_on_the_disk_and_a_failed_write_leaves_nothing(
    tmp_path, monkeypatch
):
    def no_room(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    password = BrokerFiles(tmp_path).hub_password
    write_private(tmp_path / "address", b"here")
    before = set(tmp_path.rglob("*"))
    monkeypatch.setattr(os, "fsync", no_room)

    assert BrokerFiles(tmp_path).hub_password == password
    write_private(tmp_path / "address", b"here")
    with pytest.raises(StartupError, match="No space left"):
        write_private(tmp_path / "address", b"there")
    assert (tmp_path / "address").read_bytes() == b"here"
    assert set(tmp_path.rglob("*")) == before

import asyncio
import contextlib
import json
import logging
import stat
import subprocess
import sys

import pytest

from roomtone_protocols.wire.framing import Event
from roomtone_satellite.linux.device import Device, Identity, Settings
from tests.kit.toy_hub import ToyHub, until


@contextlib.asynccontextmanager
async def running(identity, **settings):
    device = Device(identity, Settings(start_up_chime=False, **settings))
    async with asyncio.TaskGroup() as tasks:
        link = tasks.create_task(device.run())
        yield device
        link.cancel()


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "roomtone_satellite")
    return caplog


async def test_the_key_is_saved_before_dialling_and_the_secret_is_used_once(hub, tmp_path):
    path = tmp_path / "pairing"
    identity = Identity.from_invitation(hub.invitation(), path)
    key = json.loads(path.read_text())["key"]
    for who in (lambda: identity, lambda: Identity.load(path)):
        async with running(who()) as device:
            await until(lambda: device.connected)
    again = {"version": 1, "key": key, "speaker_rate": 16_000, "music": True, "calls": True}
    assert hub.fields("hello") == [again | {"secret": hub.invitation().secret}, again]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert key not in repr(identity)


async def test_a_pairing_is_replaced_only_by_one_that_works(hub, tmp_path):
    path = tmp_path / "pairing"
    first = Identity.from_invitation(hub.invitation(), path)
    async with running(first) as device:
        await until(lambda: device.connected)
    assert Identity.from_invitation(hub.invitation(), path).key == first.key

    second = Identity.from_invitation(hub.invitation("77" * 16), path)
    assert Identity.load(path).key == first.key != second.key
    assert Identity.from_invitation(hub.invitation("77" * 16), path).key == second.key
    async with running(second) as device:
        await until(lambda: device.connected)
    assert Identity.load(path).key == second.key
    assert list(tmp_path.glob("*pairing*")) == [path]


async def test_nothing_is_sent_to_another_certificate(hub, log):
    identity = Identity.from_invitation(hub.invitation())
    identity.fingerprint = "00" * 32
    async with running(identity):
        await asyncio.sleep(20)
    assert hub.received == []
    assert len(log.messages) == 1
    assert "pair again" in log.text


async def test_a_refusal_is_logged_once_in_the_hubs_words(hub, log):
    hub.greeting = Event("refused", {"text": "It was revoked."})
    async with running(Identity.from_invitation(hub.invitation())) as device:
        await asyncio.sleep(20)
        assert device.light == "away"
    assert log.messages == ["Not connected: It was revoked."]


async def test_it_is_back_within_3_s_of_the_hub_with_one_line_for_each_change(hub, log):
    async with running(Identity.from_invitation(hub.invitation())) as device:
        await until(lambda: device.connected)
        await hub.__aexit__()
        await asyncio.sleep(300)
        await hub.__aenter__()
        await until(lambda: device.connected, within_s=3)
    assert ["away" in line for line in log.messages] == [False, True, False]


async def test_the_heartbeat_keeps_a_quiet_link_and_notices_a_dead_one(hub):
    async with running(Identity.from_invitation(hub.invitation())) as device:
        await asyncio.sleep(30.5)
        assert (len(hub.fields("hello")), len(hub.fields("ping"))) == (1, 30)
        hub.answers_pings = False
        await until(lambda: not device.connected, within_s=6)


async def find_a_hub_that_moved(folder):
    from roomtone_hub.satellites.own.discovery import keep_announcing

    async with ToyHub(folder) as hub:
        identity = Identity.from_invitation(hub.invitation(), folder / "pairing")
        identity.port = 9
        announcements = [
            asyncio.create_task(keep_announcing("127.0.0.1", port, fingerprint))
            for port, fingerprint in ((10, "00" * 32), (hub.port, identity.fingerprint))
        ]
        async with running(identity, discovery=True) as device:
            await until(lambda: device.connected)
        assert Identity.load(folder / "pairing").port == hub.port
        for task in announcements:
            task.cancel()


@pytest.mark.needs("unshare", "ip")
def test_a_hub_at_a_new_address_is_found_by_mdns(tmp_path, pytestconfig):
    program = (
        f"import asyncio, pathlib, sys; from {__name__} import find_a_hub_that_moved as find; "
        "asyncio.run(find(pathlib.Path(sys.argv[1])))"
    )
    empty_network = ["unshare", "--net", "--map-root-user", "sh", "-c"]
    script = 'ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo && exec "$@"'
    command = [*empty_network, script, "sh", sys.executable, "-c", program, tmp_path]
    subprocess.run(command, check=True, cwd=pytestconfig.rootpath)

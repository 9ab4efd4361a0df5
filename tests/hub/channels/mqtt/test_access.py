"""What each login can and cannot do, tried on a real Mosquitto."""

import asyncio
import secrets
import stat

import aiomqtt
import pytest

from roomtone_protocols.wire import broker, link
from roomtone_protocols.wire.framing import Event, encode
from roomtone_protocols.wire.invitation import Invitation
from tests.kit.mqtt_home import BareSatellite
from tests.kit.rooms import until

pytestmark = [pytest.mark.real_time, pytest.mark.needs("mosquitto")]


def opening(kind, **fields):
    event = Event(kind, {"version": link.VERSION, "speaker_rate": 16_000, **fields})
    return broker.Session(secrets.token_bytes(broker.SESSION_BYTES)).wrap(encode(event))


async def borrowed_login(estate, *filters, **options):
    """Pair a satellite, then use its credentials from a client that keeps to no rules."""
    hall = await estate.satellite("hall")
    hall.task.cancel()
    await until(lambda: "hall" not in estate.online())
    client = estate.client(hall.login, hall.identity.key, **options)
    return hall, await estate.listen(client, *filters)


async def test_no_satellite_or_program_can_hear_or_pose_as_another(estate, logged):
    kitchen, program = await estate.room("kitchen"), await estate.program()
    key = kitchen.identity.key
    login = broker.login_for(key)
    up, down = broker.to_hub(login), broker.from_hub(login)
    hall, nosy = await borrowed_login(estate, "#", "$SYS/#", up, down, identifier=login)
    await program.client.subscribe([(up, 0), (down, 0)])

    for client in (nosy, program):  # any of these would cut the kitchen off, if it arrived
        await client.publish(up, opening(link.HELLO, key=key), qos=1)
        await client.publish(broker.STATUS, broker.OFFLINE, qos=1)
        [its_link] = estate.hub.switchboard.links()
        await client.publish(down, its_link._connection._writer.transport.session.id, qos=1)
        await client.publish("roomtone/satellite/kitchen/presence", "1", qos=1)
        await client.publish("homeassistant/light/forged/config", "{}", qos=1)
    await nosy.publish("roomtone/say", "forged", qos=1)
    await nosy.publish(broker.to_hub(hall.login), opening(link.HELLO, key=key))
    await until(lambda: any(b"as another" in payload for _, payload in nosy.messages))
    await program.publish("roomtone/say", "dinner is ready")
    await until(lambda: kitchen.sounded_at)

    assert await kitchen.heard(quiet_s=0.5) == "dinner is ready"
    assert not logged("kitchen is away")
    assert {topic for topic, _ in nosy.messages} == {broker.STATUS, broker.from_hub(hall.login)}
    seen = " ".join(topic for topic, _ in program.messages)
    assert "/status" in seen
    assert not [word for word in ("link", "presence", "forged") if word in seen]


async def test_a_will_cannot_do_what_its_client_may_not(estate):
    program = await estate.program()
    await program.sees(broker.STATUS, broker.ONLINE)
    will = aiomqtt.Will("roomtone/satellite/hall/presence", "1", retain=True)
    hall, nosy = await borrowed_login(estate, will=will)
    assert await estate.accepts(hall.login, hall.identity.key)  # which takes its place
    await until(lambda: nosy.cut_off)
    await program.sees("roomtone/satellite/hall/status", b"offline")
    assert will.topic not in program.latest()


async def test_strangers_and_plain_text_get_nowhere_and_no_file_gives_a_key_away(estate):
    kitchen = await estate.satellite("kitchen")
    kitchen.task.cancel()
    key = kitchen.identity.key
    assert await estate.accepts(kitchen.login, key)
    assert not await estate.accepts(None, None)
    assert not await estate.accepts(kitchen.login, None)
    assert not await estate.accepts("hub", key)
    assert not await estate.accepts(kitchen.login, key, tls_context=None, timeout=0.3)
    for file in estate.files.folder.iterdir():
        assert stat.S_IMODE(file.stat().st_mode) == 0o600, file
        assert key.encode() not in file.read_bytes()


async def test_a_pairing_string_carries_no_link_and_works_once(estate):
    invitation = await estate.invite("kitchen")
    login = broker.login_for(invitation.secret)
    guest = await estate.listen(estate.client(login, invitation.secret))
    await guest.sees(broker.STATUS, broker.ONLINE)
    hello = opening(link.HELLO, key=secrets.token_hex(32), secret=invitation.secret)
    await guest.publish(broker.to_hub(login), hello)
    await until(lambda: any(b"refused" in payload for _, payload in guest.messages))

    first, second = BareSatellite(invitation), BareSatellite(invitation)
    estate.tasks.start(first.run())
    await until(lambda: first.core.connected)
    await estate.until_accepted(login, invitation.secret, accepted=False)
    estate.tasks.start(second.run())
    await until(lambda: second.log)
    assert "expired or been used" in second.log[0]
    assert estate.online() == {"kitchen"}


async def test_revoking_cuts_the_link_and_the_login_and_clears_its_topics(estate):
    kitchen, program = await estate.satellite("kitchen"), await estate.program()
    _, lingering = await borrowed_login(estate)
    await program.sees("roomtone/satellite/hall/status", b"offline")

    await estate.hub.pairing.revoke("hall")
    await until(lambda: lingering.cut_off)
    assert len(kitchen.log) == 1, "the reload disturbed another satellite"
    await estate.hub.pairing.revoke("kitchen")
    assert not estate.online()
    await estate.until_accepted(kitchen.login, kitchen.identity.key, accepted=False)
    await until(lambda: "Not connected" in kitchen.log[-1])
    await until(lambda: set(program.latest()) == {broker.STATUS})


async def test_the_hub_refuses_a_key_that_only_the_broker_knows(estate):
    key = secrets.token_hex(32)
    spent = await estate.invite("kitchen")
    estate.tasks.start(BareSatellite(spent).run())
    await until(estate.online)
    # Once the logins have been pruned, they stay as they are.
    await estate.until_accepted(broker.login_for(spent.secret), spent.secret, accepted=False)
    await asyncio.to_thread(estate.files.add_satellite, key)
    login = broker.login_for(key)
    await estate.until_accepted(login, key)
    stranger = await estate.listen(estate.client(login, key))
    for message in (b"", b"\xff" * 7, b"sessio\0\0\0\0not a frame\n", opening(link.HELLO, key=key)):
        await stranger.publish(broker.to_hub(login), message)
    await until(lambda: any(b"not paired" in payload for _, payload in stranger.messages))
    assert estate.online() == {"kitchen"}


async def test_a_satellite_tells_nothing_to_a_broker_with_another_certificate(estate):
    real = await estate.invite("kitchen")
    misled = BareSatellite(Invitation("ab" * 32, real.secret, real.host, real.port, True))
    estate.tasks.start(misled.run())
    await until(lambda: misled.log)
    assert "is not the hub" in misled.log[0]
    assert await estate.hub.pairing.list() == []

import asyncio
import contextlib
import socket

import pytest

from roomtone_hub.satellites.own.unknown_peers import HELLO_WITHIN_S, MAX_WAITING, UnknownPeers
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.ports import listening_socket
from roomtone_protocols.connection import Connection
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event
from tests.kit.pairing import is_served, new_key, unverified_tls


async def seconds_until_hung_up(reader):
    started = asyncio.get_running_loop().time()
    with contextlib.suppress(OSError):
        await reader.read()
    return asyncio.get_running_loop().time() - started


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"version": 2}, "Upgrade"),
        ({"key": "short"}, "64 hex digits"),
        ({"key": ["a"] * 64}, "64 hex digits"),
        ({"key": "\ud800" * 64}, "64 hex digits"),
        ({"secret": 7}, "the secret 32"),
        ({"speaker_rate": 7999}, "speaker_rate"),
        ({"speaker_rate": 48_001}, "speaker_rate"),
        ({"speaker_rate": 16_000.0}, "speaker_rate"),
        ({"speaker_rate": None}, "speaker_rate"),
    ],
)
async def test_a_bad_hello_is_told_why_and_does_not_use_up_the_string(gate, fields, cause):
    good = {"key": new_key(), "secret": (await gate.pairing.invite("hall")).secret}
    connection, answer = await gate.knock(**good | fields)
    assert cause in answer.data["text"]
    assert not await is_served(connection)
    assert gate.story == []
    assert (await gate.answer_to(**good)).type == link.WELCOME


async def test_a_device_that_skips_hello_runs_nothing(gate):
    connection = Connection(*await gate.streams(ssl=unverified_tls()))
    connection.send(Event(link.LISTENING, {"mic": 1}))
    assert (await connection.receive()).type == link.REFUSED
    assert gate.story == []


@pytest.mark.parametrize("tls", [None, unverified_tls()], ids=["before TLS", "after TLS"])
async def test_a_silent_stranger_is_dropped_at_the_deadline(gate, tls):
    reader, _ = await gate.streams(ssl=tls)
    assert await seconds_until_hung_up(reader) == pytest.approx(HELLO_WITHIN_S, abs=0.5)


async def test_a_check_of_the_port_from_this_computer_is_no_warning(gate, caplog):
    _, writer = await gate.streams()
    writer.close()
    await asyncio.sleep(HELLO_WITHIN_S)
    assert not caplog.records


async def test_only_a_paired_satellite_may_send_large_frames(gate):
    reader, writer = await gate.streams(ssl=unverified_tls())
    writer.write(b'{"type": "hello", "payload_length": 1000000}\n' + bytes(40_000))
    assert await seconds_until_hung_up(reader) < 1
    _, paired = await gate.pair("hall")
    paired.send(Event(link.AUDIO_CHUNK, payload=bytes(40_000)))
    assert (await paired.receive()).type == link.PONG


async def test_a_crowd_of_strangers_shuts_nobody_out_and_logs_one_line(gate, caplog):
    _, already_in = await gate.pair("attic")
    crowd = [await gate.streams() for _ in range(2 * MAX_WAITING)]
    await gate.pair("hall")
    assert sum(not reader.at_eof() for reader, _ in crowd) <= MAX_WAITING
    for _, writer in crowd[-5:]:
        writer.write(b"GET / HTTP/1.1\r\n\r\n")
    await gate.knock(new_key())
    await asyncio.sleep(2 * HELLO_WITHIN_S)
    assert await is_served(already_in)
    assert [record.levelname for record in caplog.records] == ["WARNING"]


async def test_a_flood_from_one_host_does_not_displace_a_slow_board():
    strangers, visits = UnknownPeers(), []
    for host in ["board"] + ["flood"] * 3 * MAX_WAITING:
        visits.append(asyncio.create_task(asyncio.sleep(HELLO_WITHIN_S)))
        strangers.arrived(visits[-1], host)
    await asyncio.wait(visits)
    assert not visits[0].cancelled()
    assert sum(not visit.cancelled() for visit in visits) == MAX_WAITING


async def test_a_bug_in_one_link_ends_only_that_link(gate, caplog):
    _, attic = await gate.pair("attic")

    async def fail(_):
        raise KeyError("a bug")

    gate.behave = fail
    _, hall = await gate.pair("hall")
    assert not await is_served(hall)
    assert await is_served(attic)
    assert "a bug" in caplog.text


async def test_closing_the_gate_ends_every_link_and_task(gate):
    await gate.pair("hall")
    await gate.streams()
    await gate.aclose()
    assert gate.story[-1] == ("ended", "hall")
    assert asyncio.all_tasks() == {asyncio.current_task()}


def test_a_port_in_use_names_the_setting():
    with listening_socket("link", "127.0.0.1", 0) as first:
        port = first.getsockname()[1]
        with pytest.raises(StartupError, match=rf"127.0.0.1:{port}.*in use.*\[link\]"):
            listening_socket("link", "127.0.0.1", port)


def test_small_events_are_not_held_back():
    with listening_socket("link", "127.0.0.1", 0) as listener:
        listener.setblocking(True)
        with socket.create_connection(listener.getsockname()), listener.accept()[0] as accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)

import asyncio
import contextlib

import pytest

from roomtone_sim.wifi import LOOPBACK, Wifi


@pytest.fixture
def link():
    """A Wi-Fi link to a server that sends back what it gets."""

    async def echo(reader, writer):
        while (line := await reader.readline()) not in (b"", b"bye\n"):
            writer.write(line)
        writer.close()

    @contextlib.asynccontextmanager
    async def connected():
        async with await asyncio.start_server(echo, LOOPBACK, 0) as server:
            wifi = Wifi(server.sockets[0].getsockname())
            async with wifi.relaying() as port:
                reader, writer = await asyncio.open_connection(LOOPBACK, port)
                with contextlib.closing(writer):
                    yield wifi, reader, writer

    return connected()


async def round_trip_ms(reader, writer, line=b"ping\n"):
    sent = asyncio.get_running_loop().time()
    writer.write(line)
    assert await reader.readline() == line
    return round((asyncio.get_running_loop().time() - sent) * 1000)


async def test_delay_counts_both_ways(link):
    wifi, reader, writer = link
    wifi.delay_ms = 30
    assert await round_trip_ms(reader, writer) == 60


async def test_jitter_varies_the_delay_and_keeps_the_order(link):
    wifi, reader, writer = link
    wifi.jitter_ms = 400
    times = [await round_trip_ms(reader, writer) for _ in range(30)]
    assert min(times) < 300 < 500 < max(times) <= 800
    for number in range(50):
        writer.write(b"%d\n" % number)
        await asyncio.sleep(0.01)
    assert [int(await reader.readline()) for _ in range(50)] == list(range(50))


async def test_lost_packets_come_late(link):
    wifi, reader, writer = link
    wifi.loss = 0.5
    assert {await round_trip_ms(reader, writer) for _ in range(30)} == {0, 200, 400}


async def test_a_drop_out_holds_everything_and_loses_nothing(link):
    wifi, reader, writer = link
    wifi.drop_out(3)
    assert await round_trip_ms(reader, writer) == 3000


async def test_a_hang_up_arrives_after_the_last_words(link):
    wifi, reader, writer = link
    wifi.delay_ms = 30
    writer.write(b"last\nbye\n")
    assert await reader.read() == b"last\n"


async def test_runs_of_audio_are_counted_and_pings_are_not(link):
    wifi, reader, writer = link
    for line in ([b"ping\n"] * 10 + [b"a" * 640 + b"\n"] * 10) * 2:
        await round_trip_ms(reader, writer, line)
        await asyncio.sleep(0.05)
    assert wifi.uploads == 2

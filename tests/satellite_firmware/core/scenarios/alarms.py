"""Ringing while the hub is away."""

import asyncio

from roomtone_satellite.core.hub_link import HubLink
from tests.kit.satellite_bench import Bench


def _tick(bench, seconds):
    """Return whether the speaker sounded in the last of them."""
    for _ in range(seconds):
        bench.satellite.tick(1000)
    return bool(bench.wait(1000))


def an_alarm_rings_alone_only_while_the_hub_is_away_and_until_it_is_stopped():
    bench = Bench()
    satellite = bench.satellite
    bench.hub("settings", volume=0)
    bench.hub("alarms", in_ms={"a": 10_000, "b": 100_000, "c": 200_000, "d": 300_000})
    assert not _tick(bench, 20)
    satellite.link_down()
    for stop in (satellite.press_button, satellite.hand_near, bench.wake):
        assert _tick(bench, 1)
        assert satellite.player.gain > 0
        stop()
        assert not _tick(bench, 10)
        _tick(bench, 89)
    assert _tick(bench, 1)
    _tick(bench, 300)
    assert not _tick(bench, 1)
    assert satellite.alarms.rang == ["a", "b", "c", "d"]


def an_alarm_that_rang_alone_is_not_taken_from_the_hub_again():
    bench = Bench(connected=False)
    bench.hub("alarms", in_ms={"a": 0})
    assert _tick(bench, 1)
    bench.satellite.hand_near()
    bench.hub("alarms", in_ms={"a": -5000})
    assert not _tick(bench, 1)


def an_alarm_is_counted_down_while_the_link_redials():
    bench = Bench(connected=False)
    bench.hub("alarms", in_ms={"a": 500})

    class NoHub:
        async def dial(self):
            raise OSError("no route")

    async def wait_for_the_ring():
        link = asyncio.create_task(HubLink(bench.satellite, NoHub(), lambda line: None).run())
        await asyncio.sleep(1.2)
        link.cancel()

    asyncio.run(wait_for_the_ring())
    assert bench.satellite.alarms.rang == ["a"]

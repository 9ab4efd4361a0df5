"""What goes wrong. Each fault breaks something, waits, and puts right only what a house would."""

import asyncio
import random
from collections.abc import Awaitable, Callable

from benchmarks.chaos.house import CALLER_ROOM, DROP_IN_ROOM, ROOMS, House
from benchmarks.chaos.programs import Program
from roomtone_sim.room import until

Fault = Callable[[House, random.Random], Awaitable[None]]

HOUR_S, DAY_S = 3600, 86_400
CLOCK_JUMPS_S = (90, -90, 3 * HOUR_S, -3 * HOUR_S, 2 * DAY_S, -2 * DAY_S, -3650 * DAY_S)
ROOMS_AT_ONCE = 4
CALL_TRIES = 5  # the room's own talker may cut in


async def kill_hub(house: House, chance: random.Random) -> None:
    await _restart([house.hub], chance)


async def kill_satellites(house: House, chance: random.Random) -> None:
    await _restart([house.satellites[room] for room in _some_rooms(chance)], chance)


async def kill_mosquitto(house: House, chance: random.Random) -> None:
    house.broker.kill_children()
    await _a_while(chance)


async def kill_broker_command(house: House, chance: random.Random) -> None:
    await _restart([house.broker], chance)


async def kill_player(house: House, chance: random.Random) -> None:
    house.hub.kill_children()
    await _a_while(chance)


async def cut_links(house: House, chance: random.Random) -> None:
    rooms = _some_rooms(chance)
    await house.network.plug(rooms, False)
    await _a_while(chance)
    await house.network.plug(rooms, True)


async def one_way_links(house: House, chance: random.Random) -> None:
    ways = [(room, chance.random() < 0.5) for room in _some_rooms(chance)]
    for room, inward in ways:
        await house.network.drop_packets(room, inward, True)
    await _a_while(chance)
    for room, inward in ways:
        await house.network.drop_packets(room, inward, False)


async def half_open_links(house: House, chance: random.Random) -> None:
    """Satellites lose power, so the hub is never told that their connections have ended."""
    rooms = _some_rooms(chance)
    for room in rooms:
        await house.network.drop_packets(room, False, True)
    await _restart([house.satellites[room] for room in rooms], chance)
    for room in rooms:
        await house.network.drop_packets(room, False, False)


async def full_disk(house: House, chance: random.Random) -> None:
    await asyncio.to_thread(house.fill_disk)
    await _a_while(chance)
    house.free_disk()


async def kill_hub_on_full_disk(house: House, chance: random.Random) -> None:
    await asyncio.to_thread(house.fill_disk)
    await _a_while(chance)
    await kill_hub(house, chance)
    await _a_while(chance)
    house.free_disk()


async def clock_jump(house: House, chance: random.Random) -> None:
    house.set_clock(chance.choice(CLOCK_JUMPS_S))
    await _a_while(chance)
    house.set_clock(0)


async def power_cut(house: House, chance: random.Random) -> None:
    """Programs and addresses come back in any order, and the hub's clock is at first behind."""
    await house.network.plug(ROOMS, False)
    house.hub.kill_children()
    house.broker.kill_children()
    await asyncio.gather(*(program.kill() for program in house.programs))
    await house.network.take_addresses()
    house.set_clock(-HOUR_S)
    await house.network.plug(ROOMS, True)
    returning: list[Program | str | None] = [*house.programs, *ROOMS, None]
    for each in chance.sample(returning, len(returning)):
        if isinstance(each, Program):
            each.start()
        else:
            await house.network.give_new_address(each)
        await asyncio.sleep(chance.uniform(0, 0.3))
    await house.until_hub_is_ready()
    house.set_clock(0)


async def break_a_call(house: House, chance: random.Random) -> None:
    """One end dies, and the other must not be left with an open microphone."""
    ends = [house.satellites[room] for room in (CALLER_ROOM, DROP_IN_ROOM)]
    for _ in range(CALL_TRIES):
        ends[0].tell(f"call the {DROP_IN_ROOM}")
        if await until(lambda: all(end.state.get("in_a_call") for end in ends), 4):
            house.calls_broken += 1
            break
    await _a_while(chance)
    await _restart([chance.choice(ends)], chance)


async def change_settings(house: House, chance: random.Random) -> None:
    await house.change_settings()
    await _a_while(chance)


FATAL_TO_THE_HUB: tuple[Fault, ...] = (kill_hub, kill_hub, kill_hub_on_full_disk, power_cut)
OTHERS: tuple[Fault, ...] = (
    *(kill_satellites, kill_mosquitto, kill_broker_command, kill_player),
    *(cut_links, one_way_links, half_open_links, full_disk, clock_jump),
    break_a_call,
)


async def _restart(programs: list[Program], chance: random.Random) -> None:
    await asyncio.gather(*(program.kill() for program in programs))
    await asyncio.sleep(chance.uniform(0, 2))
    for program in programs:
        program.start()


async def _a_while(chance: random.Random) -> None:
    """Shorter or longer than the 5 s after which a silent link is given up."""
    await asyncio.sleep(chance.uniform(2, 8))


def _some_rooms(chance: random.Random) -> list[str]:
    return chance.sample(ROOMS, ROOMS_AT_ONCE)

"""Our own satellites, with a real Mosquitto as their whole link."""

import asyncio

import numpy as np
import pytest

from roomtone_protocols.wire.framing import Event
from roomtone_satellite.bundle import build_files
from roomtone_sim.esp32 import SimulatedBoard
from roomtone_sim.esp32.install import Firmware
from tests.kit.mqtt_home import BareSatellite
from tests.kit.rooms import Room, clock, until

pytestmark = [pytest.mark.real_time, pytest.mark.needs("mosquitto")]

BLOCK = 320


async def test_a_spoken_command_is_answered_and_its_words_are_not_published(estate):
    kitchen, program = await estate.room("kitchen"), await estate.program()
    await kitchen.say("turn on the kitchen lights")
    await until(lambda: kitchen.sounded_at)
    heard = await kitchen.heard(quiet_s=0.5)

    [turn] = await estate.hub.traces.recent(1)
    assert estate.hub.house.state_of("Ceiling").on
    assert heard
    assert turn.reply.lower().startswith(heard.split()[0])
    assert not [topic for topic, _ in program.messages if "transcript" in topic or "link" in topic]


async def test_everything_outlives_the_broker_and_the_hub_with_a_line_for_each_change(
    estate, logged, caplog
):
    kitchen = await estate.satellite("kitchen")
    kitchen.core.report("temperature", 21.5)

    async def keep_the_hub_sending():
        while links := estate.hub.switchboard.links():
            links[0].send(Event("unknown", {}, bytes(3200)))
            await asyncio.sleep(0)

    estate.tasks.start(keep_the_hub_sending())
    await asyncio.sleep(0.05)
    await estate.kill_broker()
    await until(lambda: not kitchen.core.connected and not estate.online())
    await asyncio.sleep(1.2)  # both try again meanwhile
    await estate.start_broker()
    await until(lambda: kitchen.core.connected and estate.online())

    assert [line.split()[0] for line in kitchen.log] == ["Connected", "The", "Connected"]
    assert ["is away" in line for line in logged("The MQTT broker")] == [False, True, False]
    program = await estate.program()  # the broker keeps nothing, so this was published anew
    await program.sees("roomtone/satellite/kitchen/temperature", b"21.5")

    await estate.stop_hub()
    await program.sees("roomtone/status", b"offline")
    await until(lambda: not kitchen.core.connected)
    await estate.start_hub()
    await until(lambda: kitchen.core.connected and estate.online())
    assert len(kitchen.log) == 5
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


async def test_a_hub_starts_without_its_broker_and_an_invitation_waits_for_both(estate, logged):
    kitchen = BareSatellite(await estate.invite("kitchen"))
    await estate.kill_broker()
    await estate.restart_hub()
    await until(lambda: logged("Run it with `roomtone mqtt broker`"))
    estate.tasks.start(kitchen.run())
    await estate.start_broker()
    await until(lambda: estate.online() == {"kitchen"})


async def test_the_hub_hears_at_once_of_a_satellite_that_has_gone(estate, logged):
    kitchen = await estate.satellite("kitchen")
    kitchen.task.cancel()
    await until(lambda: logged("kitchen is away"))
    assert logged("kitchen is away") == ["kitchen is away: it hung up"]


async def test_a_lost_message_ends_the_link_and_it_is_made_again(estate, logged):
    kitchen = await estate.satellite("kitchen")
    [link] = estate.hub.switchboard.links()
    link._connection._writer.transport.session.wrap(b"never published")
    await until(lambda: len(kitchen.log) == 3)
    assert "the broker lost a message" in kitchen.log[1]
    assert kitchen.core.connected


@pytest.mark.needs("micropython")
async def test_an_esp32_pairs_listens_speaks_senses_and_outlives_the_broker(estate, tmp_path):
    files = await asyncio.to_thread(build_files, compiled=False)
    Firmware(files).install(tmp_path / "board", await estate.invite("kitchen"))
    async with SimulatedBoard(tmp_path / "board", in_a_room=True) as board:
        kitchen = BoardRoom(board)
        estate.tasks.start(kitchen.run())
        await until(lambda: board.connected and estate.online())
        await estate.kill_broker()
        await until(lambda: not board.connected)
        await estate.start_broker()
        await until(lambda: board.connected and estate.online())

        program = await estate.program()
        await program.sees("roomtone/satellite/kitchen/temperature", b"21")
        board.press_button()
        await kitchen.utter(0.6, "turn on the kitchen lights")
        await until(lambda: estate.hub.house.state_of("Ceiling").on)
        await kitchen.heard(quiet_s=0.5)
        await program.publish("roomtone/say", "dinner is ready")
        await until(lambda: board.light == "speaking")
        assert (await kitchen.heard(quiet_s=1)).endswith("dinner is ready")

        await estate.hub.pairing.revoke("kitchen")
        await until(lambda: any("revoked" in line for line in board.log))
        assert not estate.online()
    assert board.starts == ["power"]


class BoardRoom(Room):
    def __init__(self, board):
        super().__init__()
        self._board = board

    async def run(self):
        waiting = np.zeros(0, np.int16)
        async for frame in self._microphone():
            waiting = np.concatenate([waiting, frame])
            while len(waiting) >= BLOCK:
                self._play(self._board.exchange(waiting[:BLOCK]), clock())
                waiting = waiting[BLOCK:]

"""Rooms that share one clock and can hear each other. It runs in real or in virtual time."""

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

import numpy as np

from roomtone_hub.support.errors import StartupError
from roomtone_models.audio import RATE, Audio, from_float
from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite.linux.device import Device, Identity, Settings
from roomtone_sim.air import Acoustics
from roomtone_sim.esp32 import SimulatedBoard
from roomtone_sim.esp32.install import Firmware
from roomtone_sim.room import BLOCK_S, Room, now, until
from roomtone_sim.sound import Wave
from roomtone_sim.wifi import LOOPBACK, Wifi

WALL_DB = 25.0
_CONNECT_S = 30
_WARM_UP_S = 1.5  # a wake word detector hears nothing until it has learnt the room's noise


class SimulationError(StartupError):
    """The simulation cannot start; the message gives the cure."""


class SimulatedHouse:
    def __init__(
        self, tasks: asyncio.TaskGroup, stack: contextlib.AsyncExitStack, seed: int
    ) -> None:
        self.rooms: list[Room] = []
        self._tasks, self._stack, self._seed = tasks, stack, seed
        self._tape: list[Wave] | None = None
        self._warm_at = now()
        stack.callback(tasks.create_task(self._keep_time(), name="house clock").cancel)

    async def add_room(
        self,
        name: str,
        invitation: Invitation,
        acoustics: Acoustics | None = None,
        satellite: Settings | Firmware | None = None,
    ) -> Room:
        """Put a Pi with these settings in a room, or an ESP32. Return once it has paired."""
        wifi = Wifi((invitation.host, invitation.port), self._seed + len(self.rooms))
        port = await self._stack.enter_async_context(wifi.relaying())
        relayed = Invitation(
            invitation.fingerprint, invitation.secret, LOOPBACK, port, invitation.by_broker
        )
        device = await self._switch_on(satellite or Settings(), relayed)
        room = Room(name, device, wifi, acoustics or Acoustics(), [self._seed, len(self.rooms)])
        self.rooms.append(room)
        if not await until(lambda: device.connected, _CONNECT_S):
            raise SimulationError(
                f"The simulated satellite cannot reach the hub at {invitation.host}:"
                f"{invitation.port}. Check [link] in the hub's config file, and its log."
            )
        self._warm_at = now() + _WARM_UP_S
        return room

    def adjoin(self, room: Room, other: Room, wall_db: float = WALL_DB) -> None:
        """Let two rooms hear each other, muffled and `wall_db` quieter."""
        room.walls_db[other] = other.walls_db[room] = wall_db

    async def settle(self, quiet_s: float = 1.0, within_s: float = 60) -> bool:
        """Wait for `quiet_s` in which no satellite does anything. False if it never comes."""
        await asyncio.sleep(max(quiet_s, self._warm_at - now()))
        return await until(lambda: all(room.quiet_for(quiet_s) for room in self.rooms), within_s)

    def start_recording(self) -> None:
        self._tape = [np.zeros(0, np.float32)]

    def recording(self) -> Audio:
        """Return what all the microphones have heard, mixed."""
        wave = np.concatenate(self._tape or [np.zeros(0, np.float32)])
        return Audio(from_float(wave * 0.9 / np.abs(wave).max(initial=0.1)), RATE)

    async def _switch_on(
        self, satellite: Settings | Firmware, invitation: Invitation
    ) -> Device | SimulatedBoard:
        if isinstance(satellite, Firmware):
            folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
            await asyncio.to_thread(satellite.install, folder, invitation)
            board = SimulatedBoard(folder, in_a_room=True)
            board.world.sensors = satellite.with_sensors
            return await self._stack.enter_async_context(board)
        device = await asyncio.to_thread(Device, Identity.from_invitation(invitation), satellite)
        self._stack.callback(self._tasks.create_task(device.run(), name="satellite").cancel)
        return device

    async def _keep_time(self) -> None:
        due = now()
        while True:
            due += BLOCK_S
            await asyncio.sleep(due - now())
            # Read before any room moves on, or the last would hear the first a block early.
            next_door = [room.speakers_next_door() for room in self.rooms]
            heard = [r.pass_block(wave, due) for r, wave in zip(self.rooms, next_door, strict=True)]
            if self._tape is not None and heard:
                self._tape.append(np.sum(heard, axis=0))


@contextlib.asynccontextmanager
async def simulated_house(seed: int = 0) -> AsyncIterator[SimulatedHouse]:
    async with asyncio.TaskGroup() as tasks, contextlib.AsyncExitStack() as stack:
        yield SimulatedHouse(tasks, stack, seed)

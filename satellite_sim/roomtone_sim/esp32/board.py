"""A board's power, watchdog and surroundings. The firmware runs in a MicroPython process."""

import asyncio
import contextlib
import json
import select
import shutil
import socket
import struct
import tempfile
from collections import deque
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from roomtone_hub.support.errors import StartupError
from roomtone_models.audio import Samples, from_float, to_float
from roomtone_satellite.esp32.colours import COLOURS
from roomtone_satellite.esp32.pins import DEFAULT_PINS
from roomtone_satellite.esp32.timing import BLOCK_BYTES, BLOCK_MS, SPEAKER_LEAD_BLOCKS
from roomtone_sim import sensors
from roomtone_sim.air import Acoustics, Air
from roomtone_sim.sound import gain

HEAP = "2M"  # the smallest PSRAM that an ESP32-S3 comes with
MICROPHONE_DB = -24  # an INMP441's own level, against that of the simulated air
MICROPHONE_OFFSET = 1 << 20
BUTTON_HELD_BLOCKS = 4
HUNG_AFTER_S = 3
_TO_HOST = "\x1e"
_LIGHTS = {bytes(colour): light for light, colour in COLOURS.items()}
_SILENCE = np.zeros(BLOCK_BYTES // 2, np.int16)


@dataclass
class World:
    """What the board's parts sense. Change it at any time."""

    wiring: dict[str, int] = field(default_factory=DEFAULT_PINS.copy)
    grounded: set[int] = field(default_factory=set)  # GPIO numbers
    wifi: bool = True
    sensors: bool = True  # an SHT4x, a VL53L0X and an LD2410
    temperature: float = 21
    hand_cm: float | None = None
    person_cm: int | None = None


def find_micropython() -> str:
    if program := shutil.which("micropython"):
        return program
    raise StartupError(
        "The simulated ESP32 needs MicroPython 1.29 on the PATH, as `micropython`. Install it with"
        " `conda install -c conda-forge micropython` or `brew install micropython`."
    )


class SimulatedBoard:
    """Entering it is power on, and leaving is a power cut. `folder` is its file system.

    It stands in a quiet room of its own, unless it is `in_a_room` that calls `exchange`.
    With `command`, that runs in place of main.py, as if typed at the prompt.
    """

    def __init__(
        self, folder: Path, *, in_a_room: bool = False, command: str = "", heap: str = HEAP
    ) -> None:
        self.folder, self.world = folder, World()
        self.log: list[str] = []  # what the firmware has printed
        self.starts: list[str] = []  # the cause of each: power, reset or watchdog
        self.connected = False
        self.at_the_prompt = False  # the program has ended
        self._in_a_room = in_a_room
        self._program = [find_micropython(), "-X", f"heapsize={heap}"]
        self._program += ["-c", command] if command else ["main.py"]
        self._line: socket.socket | None = None
        self._waits_for_us = False
        self._told = b""
        self._stalled_blocks = self._held_blocks = 0
        self._lights = deque(["away"], maxlen=SPEAKER_LEAD_BLOCKS)

    async def __aenter__(self) -> Self:
        self._tasks = [asyncio.create_task(self._keep_powered(), name="board")]
        if not self._in_a_room:
            self._tasks.append(asyncio.create_task(self._hear_a_quiet_room(), name="board's room"))
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        for ending in await asyncio.gather(*self._tasks, return_exceptions=True):
            if isinstance(ending, Exception):
                raise ending

    @property
    def light(self) -> str:
        """As it was when the sound that plays now was queued, so that the two can be compared."""
        return self._lights[0]

    def press_button(self) -> None:
        self._held_blocks = BUTTON_HELD_BLOCKS
        self._ground("button", True)

    def set_muted(self, muted: bool) -> None:
        self._ground("mute", muted)

    def stall(self, ms: int) -> None:
        """Let this much audio pass while no Python runs."""
        self._stalled_blocks = ms // BLOCK_MS

    def exchange(self, microphone: Samples) -> Samples:
        """Give the board a block, and wait for it to deal with that, as for a `Device`."""
        try:
            if not self._line or not (self._waits_for_us or self._answer(self._line, 0)):
                return _SILENCE
            self._waits_for_us = False
            self._line.sendall(self._next_block(microphone))
            answer = self._answer(self._line, HUNG_AFTER_S)
        except OSError:  # it is restarting
            return _SILENCE
        if not answer:
            return _SILENCE
        self._lights.append(_LIGHTS.get(answer[:3], "other"))
        return np.frombuffer(answer[3:], "<i2")

    def _ground(self, part: str, closed: bool) -> None:
        change = self.world.grounded.add if closed else self.world.grounded.discard
        change(self.world.wiring[part])

    def _answer(self, line: socket.socket, within_s: float) -> bytes:
        ready, _, _ = select.select([line], [], [], within_s)
        answer = line.recv(3 + BLOCK_BYTES, socket.MSG_WAITALL) if ready else b""
        self._waits_for_us = bool(answer)
        return answer

    def _next_block(self, microphone: Samples) -> bytes:
        world = self._described_world()
        news, self._told = b"" if world == self._told else world, world
        header = struct.pack("<BH", self._stalled_blocks > 0, len(news))
        self._stalled_blocks = max(0, self._stalled_blocks - 1)
        if self._held_blocks:
            self._held_blocks -= 1
            self._ground("button", self._held_blocks > 0)
        samples = microphone * (65536 * gain(MICROPHONE_DB)) + MICROPHONE_OFFSET
        return header + news + samples.astype("<i4").tobytes()

    def _described_world(self) -> bytes:
        return json.dumps(asdict(self.world), default=sorted).encode()

    async def _hear_a_quiet_room(self) -> None:
        air = Air(Acoustics(), len(_SILENCE), np.random.default_rng(0))
        speaker, nothing = _SILENCE, to_float(_SILENCE)
        while True:
            await asyncio.sleep(BLOCK_MS / 1000)
            speaker = self.exchange(from_float(air.microphone(to_float(speaker), nothing)))

    async def _keep_powered(self) -> None:
        with tempfile.TemporaryDirectory(prefix="roomtone-chip-") as modules:
            shutil.copytree(Path(__file__).with_name("modules"), modules, dirs_exist_ok=True)
            shutil.copy(sensors.__file__, Path(modules, "chips.py"))
            cause = "power"
            while True:
                self.starts.append(cause)
                cause = await self._boot(modules, cause)

    async def _boot(self, modules: str, cause: str) -> str:
        """Return why the board must start again."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                process = await asyncio.create_subprocess_exec(
                    *self._program,
                    cwd=self.folder,
                    env={
                        "MICROPYPATH": f":{modules}:.frozen",
                        "BOARD_LINE": str(theirs.fileno()),
                        "BOARD_WORLD": self._described_world().decode(),
                        "BOARD_STARTED_BY": cause,
                    },
                    pass_fds=[theirs.fileno()],
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=asyncio.subprocess.STDOUT,
                )
            self._line, self._waits_for_us, self._told = ours, False, b""
            self.at_the_prompt = False
            try:
                assert process.stdout
                await self._read_until_reset(process.stdout)
                return "reset"
            except TimeoutError:
                return "watchdog"
            finally:
                self._line, self.connected = None, False
                with contextlib.suppress(ProcessLookupError):
                    process.kill()
                await process.wait()

    async def _read_until_reset(self, console: asyncio.StreamReader) -> None:
        loop = asyncio.get_running_loop()
        async with asyncio.timeout(None) as watchdog:
            async for printed in console:
                line = printed.decode(errors="replace").rstrip("\r\n")
                if line == f"{_TO_HOST}reset":
                    return
                if line.startswith(f"{_TO_HOST}watchdog"):
                    watchdog.reschedule(loop.time() + int(line.split()[-1]) / 1000)
                    continue
                self.log.append(line)
                if line.startswith(("Connected to the hub", "Not connected", "The hub is away")):
                    self.connected = line.startswith("Connected")
            self.at_the_prompt, self.connected = True, False
            await loop.create_future()

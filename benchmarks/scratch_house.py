"""A real `roomtone serve` on a throwaway house, reachable on loopback only."""

import asyncio
import contextlib
import ctypes
import itertools
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import psutil

from benchmarks.scripts import script_in
from roomtone.client import HubClient
from roomtone.errors import Failure
from roomtone_hub.config import Config, load_config
from roomtone_hub.web.turns import MAX_TURNS
from roomtone_protocols.wire.invitation import Invitation

LIGHTS = {
    "Kitchen Ceiling": "kitchen",
    "Bedroom Ceiling": "bedroom",
    "Living Room Ceiling": "living room",
    "Reading Lamp": "living room",
}
SETTLED_PERCENT = 8  # of a core
STARTS_WITHIN_S = 120
_ROOMTONE = (sys.executable, "-m", "roomtone")
_FIRST_PORT = 20_000 + 100 * (os.getpid() % 120)  # the kernel's own choices begin at 32768
_OUR_PORTS = itertools.cycle(range(_FIRST_PORT, _FIRST_PORT + 100))


class ScratchHouse:
    _process: asyncio.subprocess.Process

    def __init__(self, config: Path) -> None:
        self.config = config

    @property
    def pid(self) -> int:
        return self._process.pid

    async def start(self) -> None:
        with self.config.with_name("hub.log").open("ab") as log:
            self._process = await asyncio.create_subprocess_exec(
                *_ROOMTONE, "serve", "--config", self.config, stdout=log, stderr=log
            )

    async def kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self._process.kill()
        await self._process.wait()

    async def fail_if_it_stops(self) -> NoReturn:
        await self._process.wait()
        log = self.config.with_name("hub.log").read_text(errors="replace")
        raise Failure(f"The hub stopped. Its log ends:\n{log[-2000:]}")

    async def invitation(self, room: str, mqtt: bool = False) -> Invitation:
        """Wait for the hub to start, and ask it for a temporary pairing."""
        deadline = time.monotonic() + STARTS_WITHIN_S
        while True:
            try:
                with HubClient(load_config(self.config)) as hub:
                    return await asyncio.to_thread(hub.invite, room, None, True, mqtt)
            except Failure:
                if time.monotonic() > deadline:
                    raise
            await asyncio.sleep(0.5)

    def resident_mib(self) -> int:
        hub = psutil.Process(self.pid)
        family = [hub, *hub.children(recursive=True)]
        return round(sum(process.memory_info().rss for process in family) / 2**20)

    def cpu_s(self) -> float:
        """The hub's work so far. psutil counts it in steps of 10 ms, which is too coarse."""
        clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock)):
            raise Failure("The hub stopped.")
        return time.clock_gettime(clock.value)

    async def core_percent(self, seconds: float) -> float:
        return await asyncio.to_thread(psutil.Process(self.pid).cpu_percent, seconds)

    async def settle(self) -> None:
        """Wait until the hub has synthesised its stock of replies."""
        for _ in range(STARTS_WITHIN_S // 2):
            if await self.core_percent(2) < SETTLED_PERCENT:
                return
        raise Failure(f"The hub is still busy after {STARTS_WITHIN_S} s.")

    async def traces(self) -> list[dict[str, Any]]:
        return await self._json_lines("turns", "--limit", str(MAX_TURNS))

    async def steps_when_typed(self, room: str, texts: Sequence[str]) -> list[list[dict[str, Any]]]:
        typed = "".join(f"{' '.join(text.split())}\n" for text in texts)
        answers = await self._json_lines("ask", "--room", room, "--dry-run", typed=typed)
        return [answer["steps"] for answer in answers]

    async def _json_lines(self, *arguments: str, typed: str = "") -> list[dict[str, Any]]:
        command = [*_ROOMTONE, *arguments, "--json", "--config", str(self.config)]
        done = await asyncio.to_thread(
            subprocess.run, command, input=typed, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise Failure(f"`roomtone {arguments[0]}` failed: {done.stderr.strip()}")
        return [json.loads(line) for line in done.stdout.splitlines()]


@contextlib.asynccontextmanager
async def scratch_house(
    satellite_ports: Mapping[str, int],
    more_config: str = "",
    language: str = "en",
    connect: Sequence[Callable[[Config], object]] = (),
) -> AsyncIterator[ScratchHouse]:
    """Start a hub that dials a stock satellite in each of these rooms. It may not be ready yet.

    Each of `connect` is first called on a thread, to save a login.
    """
    with tempfile.TemporaryDirectory(prefix="roomtone-benchmark-") as folder:
        house = ScratchHouse(_write_config(Path(folder), satellite_ports, more_config, language))
        for save_login in connect:
            await asyncio.to_thread(save_login, load_config(house.config))
        await house.start()
        try:
            yield house
        finally:
            await house.kill()  # it has nothing to save


def free_port() -> int:
    """From this process's own block, as the kernel may give a port that it chose to another."""
    for port in itertools.islice(_OUR_PORTS, 100):
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise Failure(f"The 100 ports from {_FIRST_PORT} are all in use. Stop what listens on them.")


def wait_for_port(port: int, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + STARTS_WITHIN_S
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise Failure(f"This did not start: {server.args!r}")


def _write_config(
    folder: Path, satellite_ports: Mapping[str, int], more: str, language: str
) -> Path:
    sections = ['data_dir = "data"\ntimezone = "UTC"\ndiscovery = false']
    sections.append(f'language = "{language}"')
    sections += [f'[{name}]\nhost = "127.0.0.1"\nport = {free_port()}' for name in ("http", "link")]
    for room, port in satellite_ports.items():
        sections.append(f'[[satellite]]\nroom = "{room}"\nuri = "tcp://127.0.0.1:{port}"')
    lights = [{"name": name, "room": room} for name, room in LIGHTS.items()]
    house = {"virtual_light": lights} if language == "en" else script_in(language)["house"]
    for table in ("virtual_light", "virtual_device"):
        for device in house.get(table, ()):
            sections += [f"[[{table}]]", *(f'{key} = "{value}"' for key, value in device.items())]
    config = folder / "house.toml"
    config.write_text("\n".join([*sections, more]), "utf-8")
    return config

"""One supervised go-librespot, which is one speaker in the Spotify app.

Its API has no password and hands out the account's token, so it listens on loopback only.
"""

import asyncio
import json
import logging
import os
import socket
import tempfile
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, aclosing, suppress
from pathlib import Path
from typing import Any, NoReturn

import httpx
from pydantic import BaseModel, ValidationError
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from roomtone_hub.connectors.spotify.pipe import Pipe, open_fifo
from roomtone_hub.music.terms import Trouble, tidy
from roomtone_hub.store.private_files import write_private
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.processes import die_with_parent
from roomtone_hub.support.tasks import Tasks

log = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
GONE = "gone"  # our own event, for when the program has ended
START_WITHIN_S = 20
END_WITHIN_S = 2
RESTART_AFTER_S = (1, 2, 5, 15, 60)
STEADY_AFTER_S = 60
INSTALL = (
    "Download it from https://github.com/devgianlu/go-librespot/releases or run `brew install"
    " go-librespot`, and put it on the PATH or set `program` under [music.spotify]."
)

OnEvent = Callable[[str, Mapping[str, Any]], None]


class _Event(BaseModel):
    type: str
    data: dict[str, Any] | None = None


class _Status(BaseModel):
    device_id: str


class Librespot:
    def __init__(
        self, program: str, name: str, folder: Path, client: httpx.AsyncClient, on_event: OnEvent
    ) -> None:
        self._program, self.name, self._folder = program, name, folder
        self._client, self._on_event = client, on_event
        self.pipe = Pipe()
        self.fault = ""  # why it last ended, until it is running again
        self._port: int | None = None
        self._last_said = ""

    @property
    def is_running(self) -> bool:
        return self._port is not None

    async def keep_running(self) -> NoReturn:
        clock, failures = asyncio.get_running_loop().time, 0
        while True:
            began = clock()
            try:
                await self._run()
                fault = self._last_said or "it ended"
            except (OSError, WebSocketException, StartupError) as error:
                fault = self._last_said or str(error) or "its API did not answer"
            finally:
                self._port = None
            failures = 0 if clock() - began > STEADY_AFTER_S else failures
            if not failures:
                log.warning("go-librespot for %s stopped, and will restart: %s", self.name, fault)
            self.fault = fault
            self._on_event(GONE, {})
            await asyncio.sleep(RESTART_AFTER_S[min(failures, len(RESTART_AFTER_S) - 1)])
            failures += 1

    async def command(self, name: str, **body: object) -> None:
        if (await self._request("POST", f"/player/{name}", body)).status_code == 204:
            raise Trouble("spotify_no_speaker", name=self.name)  # nobody is signed in to it

    async def device_id(self) -> str | None:
        """None, until it is running and somebody has picked it in the app."""
        try:
            return _Status.model_validate_json(
                (await self._request("GET", "/status")).content
            ).device_id
        except (Trouble, ValidationError):
            return None

    async def _request(self, method: str, path: str, body: object = None) -> httpx.Response:
        if self._port:
            with suppress(httpx.HTTPError):
                url = f"http://{LOOPBACK}:{self._port}{path}"
                return (await self._client.request(method, url, json=body)).raise_for_status()
        raise Trouble("spotify_player_away")

    async def _run(self) -> None:
        self._last_said = ""
        async with AsyncExitStack() as stack:
            # Not in the data folder, where a backup would trip over it.
            fifo = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="roomtone-")), "pcm")
            stack.callback(os.close, descriptor := open_fifo(fifo))
            port = _free_port()
            config = json.dumps(self._config(fifo, port), indent=2, ensure_ascii=False)  # is YAML
            await asyncio.to_thread(write_private, self._folder / "config.yml", config.encode())
            tasks = await stack.enter_async_context(aclosing(Tasks()))
            process = await self._spawn()
            stack.push_async_callback(_end, process)
            tasks.start(self.pipe.keep_reading(descriptor))
            tasks.start(self._relay(process))
            async with await _events(port, process) as events:
                self._port, self.fault = port, ""
                async for message in events:
                    self._take(message)

    async def _spawn(self) -> asyncio.subprocess.Process:
        # If the hub is killed, an orphan would keep the folder's lock from every successor.
        return await asyncio.create_subprocess_exec(
            *die_with_parent(self._program),
            *("--config_dir", self._folder),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
            umask=0o077,  # it keeps the account's credentials
        )

    def _config(self, fifo: Path, port: int) -> dict[str, object]:
        return {
            "log_level": "warn",
            "log_disable_timestamp": True,
            "device_name": self.name,
            "device_type": "speaker",
            "audio_backend": "pipe",
            "audio_output_pipe": str(fifo),
            "audio_output_pipe_format": "s16le",
            "initial_volume": 100,
            "ignore_last_volume": True,
            "zeroconf_enabled": True,
            "credentials": {"type": "zeroconf", "zeroconf": {"persist_credentials": True}},
            "server": {"enabled": True, "address": LOOPBACK, "port": port},
        }

    def _take(self, message: str | bytes) -> None:
        try:
            event = _Event.model_validate_json(message)
        except ValidationError:
            log.debug("go-librespot sent something that is no event")
        else:
            self._on_event(event.type, event.data or {})

    async def _relay(self, process: asyncio.subprocess.Process) -> None:
        assert process.stderr
        while said := await process.stderr.read(65_536):
            for line in said.decode(errors="replace").splitlines():
                log.debug("go-librespot: %s", line)
                if "level=fatal" in line or line.startswith("panic"):
                    self._last_said = tidy(line.removeprefix("level=fatal "))


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


async def _events(port: int, process: asyncio.subprocess.Process) -> ClientConnection:
    async with asyncio.timeout(START_WITHIN_S):
        while process.returncode is None:
            with suppress(ConnectionError):
                return await connect(f"ws://{LOOPBACK}:{port}/events", proxy=None, close_timeout=1)
            await asyncio.sleep(0.1)
    raise OSError(f"it ended with status {process.returncode}")


async def _end(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.terminate()
        try:
            await asyncio.wait_for(process.wait(), END_WITHIN_S)
        except TimeoutError:
            process.kill()
            await process.wait()

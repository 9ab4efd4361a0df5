"""A process that is started again whenever it ends, as systemd would."""

import asyncio
import contextlib
import json
import os
from asyncio.subprocess import PIPE
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import psutil

RESTART_AFTER_S = 1


def faketime_library() -> Path | None:
    return next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)


class Program:
    """Each line that it prints is a JSON object, and `state` has the latest of each key."""

    _process: asyncio.subprocess.Process | None = None

    def __init__(
        self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self._command, self._log, self._env = command, log, {**os.environ, **(env or {})}
        self.state: dict[str, Any] = {}
        self.on_news: Callable[[dict[str, Any]], None] = lambda news: None
        self.starts = self.own_exits = 0
        self._wanted = asyncio.Event()

    @property
    def process(self) -> psutil.Process:
        assert self._process
        return psutil.Process(self._process.pid)

    def start(self) -> None:
        self._wanted.set()

    async def kill(self) -> None:
        """With SIGKILL, and only it: its children are its own affair. It stays down."""
        self._wanted.clear()
        if self._process:
            with contextlib.suppress(ProcessLookupError):
                self._process.kill()
            await self._process.wait()
        self.state = {}

    def kill_children(self) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            for child in self.process.children():
                child.kill()

    def tell(self, line: str) -> None:
        assert self._process
        assert self._process.stdin
        self._process.stdin.write(f"{line}\n".encode())

    async def supervise(self) -> NoReturn:
        while True:
            await self._wanted.wait()
            self.starts += 1
            with self._log.open("ab") as log:
                self._process = await asyncio.create_subprocess_exec(
                    *self._command, stdin=PIPE, stdout=PIPE, stderr=log, env=self._env
                )
            if not self._wanted.is_set():  # it was killed while it was being started
                self._process.kill()
            assert self._process.stdout
            async for line in self._process.stdout:
                self.state |= (news := json.loads(line))
                self.on_news(news)
            self.state = {}
            if await self._process.wait() >= 0:
                self.own_exits += 1
                await asyncio.sleep(RESTART_AFTER_S)

"""The audio that go-librespot writes. It writes as fast as it is read, so reading sets the pace.

It cannot pause while a write is blocked. So even when nobody takes the audio, the pipe is read at
half speed, and only the last few seconds are kept.
"""

import asyncio
import os
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from roomtone_hub.music.decoding import BYTES_A_SECOND
from roomtone_hub.music.stream import FRAME_BYTES, Notifier

CHUNK_BYTES = 16_384
ENOUGH_BYTES = BYTES_A_SECOND // 5
MOST_BYTES = 3 * BYTES_A_SECOND


class Pipe:
    def __init__(self) -> None:
        self.received = 0  # bytes, ever
        self._waiting = bytearray()
        self._is_finished = False
        self._news = Notifier()

    @property
    def unread(self) -> int:
        return len(self._waiting)

    async def keep_reading(self, descriptor: int) -> NoReturn:
        loop, readable = asyncio.get_running_loop(), asyncio.Event()
        self._waiting.clear()
        while True:
            readable.clear()
            loop.add_reader(descriptor, readable.set)
            try:
                await readable.wait()
            finally:
                loop.remove_reader(descriptor)
            with suppress(BlockingIOError):
                self._add(chunk := os.read(descriptor, CHUNK_BYTES))
                with suppress(TimeoutError):
                    async with asyncio.timeout(2 * len(chunk) / BYTES_A_SECOND):
                        await self._news.until(lambda: len(self._waiting) < ENOUGH_BYTES)

    async def read(self, frames: int) -> bytes:
        await self._news.until(lambda: len(self._waiting) >= FRAME_BYTES or self._is_finished)
        return self._take(frames * FRAME_BYTES)

    async def until_more(self) -> None:
        before = self.received
        await self._news.until(lambda: self.received > before)

    def clear(self) -> None:
        self._take(len(self._waiting))

    def finish(self, is_finished: bool = True) -> None:
        """Once what is left has been read, that is the end."""
        self._is_finished = is_finished
        self._news.tell()

    def _add(self, chunk: bytes) -> None:
        self.received += len(chunk)
        self._waiting += chunk
        self._take(max(0, len(self._waiting) - MOST_BYTES))

    def _take(self, most: int) -> bytes:
        size = min(most, len(self._waiting)) // FRAME_BYTES * FRAME_BYTES
        taken = bytes(self._waiting[:size])
        del self._waiting[:size]
        self._news.tell()
        return taken


def open_fifo(path: Path) -> int:
    """For writing too, so that it stays open when go-librespot closes it between two sessions."""
    os.mkfifo(path, 0o600)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)

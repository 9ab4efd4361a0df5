"""A stream that is read in a task of its own, whether or not anyone is waiting for it yet."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Generic, Self, TypeVar

from roomtone_hub.support.tasks import Tasks

Item = TypeVar("Item")


class ReadAhead(Generic[Item]):
    """The stream's error is raised after its items. Giving up a wait loses nothing."""

    def __init__(self, stream: AsyncGenerator[Item], owner: Tasks, most: int | None = None) -> None:
        self._items: deque[Item] = deque()
        self._most = most
        self._error: Exception | None = None
        self._news, self._room = asyncio.Event(), asyncio.Event()
        self._task = owner.start(self._read(stream))
        self._task.add_done_callback(lambda _: self._news.set())

    @property
    def is_over(self) -> bool:
        return self._task.done()

    async def ready(self) -> bool:
        """Wait for an item or the end, and tell whether there is an item."""
        while not self._items and not self.is_over:
            self._news.clear()
            await self._news.wait()
        return bool(self._items)

    def cancel(self) -> None:
        self._task.cancel()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Item:
        if not await self.ready():
            raise self._error or StopAsyncIteration
        self._room.set()
        return self._items.popleft()

    async def _read(self, stream: AsyncGenerator[Item]) -> None:
        try:
            async with aclosing(stream):
                async for item in stream:
                    self._items.append(item)
                    self._news.set()
                    while self._most and len(self._items) >= self._most:
                        self._room.clear()
                        await self._room.wait()
        except Exception as error:
            self._error = error

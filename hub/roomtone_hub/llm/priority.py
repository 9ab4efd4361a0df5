"""A home server answers one request at a time, so work that nobody waits for steps aside."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Result = TypeVar("Result")

CLEAR_FOR_S = 1.0  # one request of a turn follows on the heels of another


class LlmPriority:
    def __init__(self) -> None:
        self._people = 0
        self._clear_from = 0.0
        self._is_clear = asyncio.Event()
        self._is_clear.set()
        self._behind: set[asyncio.Timeout] = set()

    @contextmanager
    def taken(self) -> Iterator[None]:
        """For as long as a person waits."""
        self._people += 1
        self._is_clear.clear()
        while self._behind:
            self._behind.pop().reschedule(0)
        try:
            yield
        finally:
            self._people -= 1
            self._clear_from = asyncio.get_running_loop().time() + CLEAR_FOR_S
            if not self._people:
                self._is_clear.set()

    async def behind(self, work: Callable[[], Awaitable[Result]]) -> Result:
        """Do the work while nobody waits. If someone comes, drop it and start again after them."""
        clock = asyncio.get_running_loop().time
        while True:
            while self._people or clock() < self._clear_from:
                await self._is_clear.wait()
                await asyncio.sleep(self._clear_from - clock())
            attempt = asyncio.timeout(None)
            try:
                async with attempt:
                    self._behind.add(attempt)
                    return await work()
            except TimeoutError:
                if not attempt.expired():
                    raise
            finally:
                self._behind.discard(attempt)

"""An event loop that skips ahead whenever everyone is only waiting.

Loopback sockets work as usual. While a worker thread is busy the clock runs at its real pace, so
a real model's delay still counts.
"""

import asyncio
import contextlib
import selectors
import threading
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import Executor
from typing import Any, TypeVar

Result = TypeVar("Result")


class _SkippingSelector(selectors.DefaultSelector):
    def __init__(self, pace: float) -> None:
        super().__init__()
        self._pace = pace
        self.now = 0.0
        self.busy_threads = 0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if self.busy_threads or timeout is None:
            started = time.monotonic()
            ready = super().select(timeout and timeout / self._pace)
            waited = (time.monotonic() - started) * self._pace
            self.now += waited if timeout is None else min(waited, timeout)
        elif not (ready := super().select(0)):
            self.now += timeout
        return ready


class VirtualTimeLoop(asyncio.SelectorEventLoop):
    def __init__(self, pace: float = 1) -> None:
        self._clock = _SkippingSelector(pace)
        super().__init__(self._clock)

    def time(self) -> float:
        return self._clock.now

    def run_in_executor(  # type: ignore[override]
        self, executor: Executor | None, func: Callable[..., Result], *args: Any
    ) -> asyncio.Future[Result]:
        def finished(_: object) -> None:
            self._clock.busy_threads -= 1

        job = super().run_in_executor(executor, func, *args)
        self._clock.busy_threads += 1
        job.add_done_callback(finished)
        return job


def run_on_virtual_time(main: Coroutine[Any, Any, Result], pace: float = 1) -> Result:
    """With a `pace` under 1, a slow or busy computer does not make the models seem late."""
    with asyncio.Runner(loop_factory=lambda: VirtualTimeLoop(pace)) as runner:
        return runner.run(main)


@contextlib.asynccontextmanager
async def at_real_pace() -> AsyncIterator[None]:
    """Skip nothing meanwhile, as another process is at work."""
    done = threading.Event()
    holding = asyncio.get_running_loop().run_in_executor(None, done.wait)
    try:
        yield
    finally:
        done.set()
        await holding

"""Virtual time for MicroPython's asyncio: where the loop would sleep, its clock jumps."""

import asyncio
import time

# The loop stamps a task that is ready with the real clock, which must never look like the future.
AHEAD_MS = 3_600_000


def run_on_virtual_time(scenario):
    now = [time.ticks_add(time.ticks_ms(), AHEAD_MS)]

    def jump(_, ms):
        assert ms >= 0, "every task waits for ever"
        now[0] = time.ticks_add(now[0], ms)

    asyncio.core.ticks = lambda: now[0]
    asyncio.core.IOQueue.wait_io_event = jump
    asyncio.run(scenario)

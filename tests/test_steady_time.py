import asyncio
import threading
import time

from tests.kit.rooms import clock


async def test_a_slow_thread_is_not_overtaken_by_a_quick_one_or_by_a_timer():
    finished = []

    async def job(name, cpu_s):
        def work():
            until = time.thread_time() + cpu_s
            while time.thread_time() < until:
                pass

        await asyncio.to_thread(work)
        finished.append(name)

    async with asyncio.timeout(0.001):
        await asyncio.gather(job("slow", 0.1), job("quick", 0))
    assert finished == ["slow", "quick"]


async def test_the_clock_runs_on_past_a_thread_that_hangs():
    freed = threading.Event()
    asyncio.get_running_loop().call_later(0.01, freed.set)
    assert await asyncio.to_thread(freed.wait, 60)
    assert clock() >= 0.01

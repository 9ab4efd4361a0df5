"""Virtual time in which nothing depends on how fast or how busy the computer is.

Every job on a thread takes `JOB_S`: the clock stands still while the thread works, so results come
in the same order on every run. Only a job that hangs lets the clock run on without it.
"""

import asyncio
import contextlib
import selectors
import threading
import time
from pathlib import Path

JOB_S = 0.0001
LOOK_EVERY_S = 0.02  # real ones, as are the next two
HUNG_AFTER_IDLE_S = 0.3
HUNG_AFTER_CPU_S = 3  # an endless loop, or a model's long work
HUNG_PACE = 0.5


def _another_thread_works():
    """It counts if it only waits for a core or for the disk."""
    for thread in Path("/proc/self/task").glob("*"):
        with contextlib.suppress(OSError):  # it has ended
            state = (thread / "stat").read_text().rpartition(")")[2].split()[0]
            if state in "RD" and int(thread.name) != threading.get_native_id():
                return True
    return False


class _Clock(selectors.DefaultSelector):
    def __init__(self):
        super().__init__()
        self.now, self.working, self.hung = 0.0, set(), set()
        self._idle_s = self._cpu_s = 0

    def begin(self, job):
        self.working.add(job)
        job.add_done_callback(self.working.discard)
        job.add_done_callback(self.hung.discard)
        self._idle_s, self._cpu_s = 0, time.process_time() - time.thread_time()

    def select(self, timeout=None):
        if timeout == 0 or timeout is None:
            return super().select(timeout)
        if self.working:
            if not (ready := super().select(LOOK_EVERY_S)):
                self._idle_s = 0 if _another_thread_works() else self._idle_s + LOOK_EVERY_S
            worked_s = time.process_time() - time.thread_time() - self._cpu_s
            if self._idle_s > HUNG_AFTER_IDLE_S or worked_s > HUNG_AFTER_CPU_S:
                self.hung |= self.working
                self.working.clear()
        elif self.hung:
            started = time.monotonic()
            ready = super().select(timeout / HUNG_PACE)
            self.now += min((time.monotonic() - started) * HUNG_PACE, timeout)
        elif not (ready := super().select(0)):
            self.now += timeout
        return ready


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._clock = _Clock()
        super().__init__(self._clock)

    def time(self):
        return self._clock.now

    def run_in_executor(self, executor, func, *args):
        job, result = super().run_in_executor(executor, func, *args), self.create_future()

        def hand_over(_):
            if job.cancelled():
                result.cancel()
            elif (error := job.exception()) and not result.done():
                result.set_exception(error)
            elif not result.done():
                result.set_result(job.result())

        self._clock.begin(job)
        self.call_later(JOB_S, job.add_done_callback, hand_over)
        result.add_done_callback(lambda _: job.cancel())
        return result


def run_on_steady_time(main):
    with asyncio.Runner(loop_factory=_Loop) as runner:
        return runner.run(main)

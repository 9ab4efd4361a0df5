"""Making a process as slow as it would be on a weaker computer."""

import contextlib
import threading
import time
from collections.abc import Iterator

import psutil

RUNS_FOR_S = 0.002  # short beside a frame of audio


@contextlib.contextmanager
def throttled(pid: int, speed: float) -> Iterator[None]:
    """Let it run for that share of the time. Unlike a cgroup's quota, this slows each core."""
    process, done = psutil.Process(pid), threading.Event()

    def stop_and_go() -> None:
        ran_s, began_at = 0.0, time.monotonic()
        with contextlib.suppress(psutil.NoSuchProcess):
            while speed < 1 and not done.is_set():
                resumed_at = time.monotonic()
                time.sleep(RUNS_FOR_S)
                process.suspend()
                ran_s += time.monotonic() - resumed_at  # this thread may wake late
                time.sleep(max(0, began_at + ran_s / speed - time.monotonic()))
                process.resume()

    thread = threading.Thread(target=stop_and_go, name="throttle")
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()

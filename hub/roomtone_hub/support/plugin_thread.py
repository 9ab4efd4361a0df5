"""Running other people's code on a thread and a loop of its own, so the hub's never waits for it.

Whatever that code raises or however long it takes, the caller gets a value or `Broken`.
"""

import asyncio
import contextlib
import ctypes
import inspect
import logging
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Executor, Future, InvalidStateError
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote_plus

from roomtone_hub.support.health import Status

log = logging.getLogger(__name__)

Value = TypeVar("Value")

MOST_STUCK_THREADS = 3  # for each plug-in, as a thread in a blocking call cannot be ended
GIVE_UP_WITHIN_S = 0.05  # work that takes its cancellation keeps its loop, and what lives on it
MOST_ERROR_CHARACTERS = 300
SHORTEST_SECRET = 8  # characters


class Broken(Exception):
    """A plug-in failed; the message says how."""


class PluginThread:
    """One plug-in's thread, and its place in the hub's health."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._thread: _LoopThread | None = None
        self._stuck: list[_LoopThread] = []
        self._troubles: dict[str, str] = {}  # by job, until that job goes well again
        self._concealed: dict[str, str] = {}  # each setting's name, by its value

    def conceal(self, settings: object, name: str = "") -> None:
        """An error often quotes a key or a URL, and errors go into the log."""
        if isinstance(settings, dict):
            for key, value in settings.items():
                self.conceal(value, key)
        elif isinstance(settings, list):
            for value in settings:
                self.conceal(value, name)
        elif isinstance(settings, str) and len(settings) >= SHORTEST_SECRET:
            self._concealed |= dict.fromkeys([settings, quote_plus(settings)], name)

    def fit_to_log(self, error_text: str) -> str:
        for value in sorted(self._concealed, key=len, reverse=True):
            error_text = error_text.replace(value, f"<{self._concealed[value]}>")
        return error_text.partition("\n")[0][:MOST_ERROR_CHARACTERS]

    def status(self) -> Status:
        return Status(self.name, not self._troubles, " ".join(self._troubles.values()) or "Loaded.")

    def start(self, work: Callable[[], Any], check: Callable[[Any], Value]) -> Future[Value]:
        """`work` may be async. `check` vets its result on the same thread, and raises `Broken`."""
        self._stuck = [thread for thread in self._stuck if thread.is_alive()]
        if len(self._stuck) >= MOST_STUCK_THREADS:
            raise Broken("it is still stuck in earlier calls")
        self._thread = self._thread or _LoopThread(self.name, self._described)
        return self._thread.submit(work, check)

    async def call(
        self, job: str, work: Callable[[], Any], check: Callable[[Any], Value], within_s: float
    ) -> Value:
        loop = asyncio.get_running_loop()
        try:
            future = self.start(work, check)
            # The watch outlives a caller who gives up, as the work may not give up with it.
            loop.call_later(within_s + GIVE_UP_WITHIN_S, self._leave_if_stuck, self._thread, future)
            async with asyncio.timeout(within_s):
                value: Value = await loop.run_in_executor(_Started(future), work)
        except TimeoutError:
            await asyncio.sleep(2 * GIVE_UP_WITHIN_S)  # so that the next call finds a free thread
            raise self.failed(job, f"it took more than {within_s:g} s") from None
        except Broken as error:
            raise self.failed(job, str(error)) from None
        self._troubles.pop(job, None)
        return value

    def failed(self, job: str, how: str) -> Broken:
        cause = how if how.endswith("?") else f"{how}."
        trouble = f"{job} failed: {cause} Mend the plug-in or remove it, and restart the hub."
        if self._troubles.get(job) != trouble:
            log.error("%s: %s", self.name, trouble)
        self._troubles[job] = trouble
        return Broken(how)

    def close(self) -> None:
        if thread := self._thread:
            self._thread = None
            self._stuck.append(thread)
            thread.stop()

    def _described(self, error: BaseException) -> str:
        if isinstance(error, Broken):
            return str(error)
        text = self.fit_to_log(traceback.format_exception_only(error)[-1].strip())
        frame = traceback.extract_tb(error.__traceback__)[-1]
        file, line = frame.filename, frame.lineno
        if isinstance(error, SyntaxError):
            file, line = error.filename or file, error.lineno
        return f"{text} ({Path(file).name}, line {line})"

    def _leave_if_stuck(self, thread: "_LoopThread | None", future: Future[Any]) -> None:
        if thread and thread is self._thread and future in thread.begun:
            self.close()


class _Started(Executor):
    """Hands over work that is under way, so that a loop on virtual time knows to wait for it."""

    def __init__(self, future: Future[Any]) -> None:
        self._future = future

    def submit(self, *_: Any, **__: Any) -> Future[Any]:
        return self._future


class _LoopThread(threading.Thread):
    """A daemon, so that the hub can exit while it hangs."""

    def __init__(self, name: str, describe: Callable[[BaseException], str]) -> None:
        super().__init__(name=name, daemon=True)
        self._describe = describe
        self.begun: set[Future[Any]] = set()  # those whose work has started and not ended
        self._loop, self._stopping = asyncio.new_event_loop(), False
        self.start()

    def run(self) -> None:
        with contextlib.suppress(BaseException), asyncio.Runner(loop_factory=lambda: self._loop):
            while not self._stopping:
                with contextlib.suppress(BaseException):  # a task of the plug-in's own has exited
                    self._loop.run_forever()

    def submit(self, work: Callable[[], Any], check: Callable[[Any], Value]) -> Future[Value]:
        future: Future[Value] = Future()

        def begin() -> None:
            task = self._loop.create_task(self._do(work, check, future))
            future.add_done_callback(lambda _: self._soon(task.cancel))

        self._soon(begin)
        return future

    def stop(self) -> None:
        self._stopping = True
        self._soon(self._loop.stop)
        if self.begun:  # an endless loop would otherwise hold a core, and the GIL, for good
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                ctypes.c_ulong(self.ident or 0), ctypes.py_object(SystemExit)
            )

    def _soon(self, callback: Callable[[], object]) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(callback)

    async def _do(
        self, work: Callable[[], Any], check: Callable[[Any], Value], future: Future[Value]
    ) -> None:
        if future.cancelled():  # it waited behind another call, and nobody wants it now
            return
        self.begun.add(future)
        with contextlib.suppress(InvalidStateError):  # the caller has given up
            try:
                value = work()
                value = check(await value if inspect.isawaitable(value) else value)
            except BaseException as error:
                self.begun.discard(future)
                future.set_exception(Broken(self._describe(error)))
            else:
                self.begun.discard(future)
                future.set_result(value)


def text_or_nothing(value: object, most_characters: int) -> str:
    if value is not None and not isinstance(value, str):
        raise Broken(f"it returned {type(value).__name__}, not text")
    if len(text := value or "") > most_characters:
        raise Broken(f"it returned {len(text):,} characters, and the limit is {most_characters:,}")
    return str.encode(text, errors="replace").decode()  # SQLite refuses a lone surrogate

"""An agent behind a few lines of the owner's Python, which run apart from the hub's loop."""

import asyncio
import inspect
import runpy
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, closing
from functools import partial
from typing import Any

from roomtone_hub.assistant.external.request import AgentRequest, Ask
from roomtone_hub.config.assistant import Agent
from roomtone_hub.llm.endpoint import MAX_CHARACTERS, LlmFailed
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.plugin_thread import Broken, PluginThread, text_or_nothing
from roomtone_hub.support.tasks import Tasks

LOAD_WITHIN_S = 30

Answer = Callable[[AgentRequest], Any]


@asynccontextmanager
async def adapter_agent(settings: Agent) -> AsyncIterator[Ask]:
    with closing(PluginThread("The agent's adapter")) as thread:
        try:
            load = partial(runpy.run_path, str(settings.file), run_name="adapter")
            answer = await thread.call("loading", load, _answer_in, LOAD_WITHIN_S)
        except Broken as why:
            raise StartupError(f"Cannot load the adapter {settings.file}: {why}.") from None
        yield partial(_ask, thread, answer, settings.timeout_seconds)


def _answer_in(names: dict[str, Any]) -> Answer:
    answer: Answer | None = names.get("answer")
    if not callable(answer):
        raise Broken("it has no function `answer(request)`")
    return answer


async def _ask(
    thread: PluginThread, answer: Answer, within_s: float, request: AgentRequest
) -> AsyncGenerator[str]:
    loop, pieces = asyncio.get_running_loop(), asyncio.Queue[str | None]()

    async def relay() -> None:
        left = MAX_CHARACTERS
        async with aclosing(_pieces(answer(request))) as given:
            async for piece in given:
                if request.cancelled.is_set():
                    return
                left -= len(text := text_or_nothing(piece, left))
                loop.call_soon_threadsafe(pieces.put_nowait, text)

    async with aclosing(Tasks()) as tasks:

        async def call() -> Broken | None:
            try:
                await thread.call("answer", relay, lambda _: None, within_s)
                return None
            except Broken as why:
                request.cancelled.set()
                return why
            finally:
                pieces.put_nowait(None)

        calling = tasks.start(call())
        while (piece := await pieces.get()) is not None:
            yield piece
        if why := await calling:
            raise LlmFailed(str(why))


async def _pieces(given: Any) -> AsyncGenerator[object]:
    """An adapter may return its text or yield it, and be async or not."""
    if inspect.isasyncgen(given):
        async with aclosing(given):
            async for piece in given:
                yield piece
    elif isinstance(given, Iterator):
        for piece in given:
            yield piece
    else:
        yield await given if inspect.isawaitable(given) else given

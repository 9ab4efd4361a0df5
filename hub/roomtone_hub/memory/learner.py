"""The background work of turning conversation into facts, one turn at a time."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NoReturn

from roomtone_hub.memory.facts import Fact, Owner
from roomtone_hub.memory.forgotten import Forgotten
from roomtone_hub.store.traces import Origin

log = logging.getLogger(__name__)

MOST_WAITING = 100  # past it, the oldest turn is not learnt from


# By the id of a fact or a statement, the key words that show a later reply to repeat it.
Clues = dict[int, list[str]]


@dataclass
class Said:
    """What a turn stated, and the facts that it kept or used: the "that" of "forget that"."""

    speaker: Owner
    at: float
    origin: Origin
    clues: Clues  # to what it brought into the conversation
    statements: str = ""
    statement_id: int = 0  # stands for them in provenance, before any fact is learnt
    ids: list[int] = field(default_factory=list)  # kept or read out
    replaced: list[Fact] = field(default_factory=list)  # by those that were kept
    used: list[int] = field(default_factory=list)  # by the LLM, unasked
    is_forgotten: bool = False


Learn = Callable[[Said], Awaitable[None]]


class Learner:
    """Its queue is in memory alone, so nothing waits on disk to be forgotten."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[Said, Learn]] = deque(maxlen=MOST_WAITING)
        self._current: Said | None = None
        self._has_work, self._is_idle = asyncio.Event(), asyncio.Event()
        self._is_idle.set()

    def add(self, said: Said, learn: Learn) -> None:
        self._waiting.append((said, learn))
        self._is_idle.clear()
        self._has_work.set()

    def drop(self, forgotten: Forgotten) -> None:
        for said in filter(None, [self._current, *(said for said, _ in self._waiting)]):
            if forgotten.takes_all(said.statements, said.origin):
                said.is_forgotten = True

    async def finish(self) -> None:
        await self._is_idle.wait()

    async def run(self) -> NoReturn:
        while True:
            await self._has_work.wait()
            while self._waiting:
                self._current, learn = self._waiting.popleft()
                try:
                    if not self._current.is_forgotten:
                        await learn(self._current)
                except Exception as error:  # its message might quote the words
                    log.warning("Could not learn from a turn: %s", type(error).__name__)
            self._current = None
            self._has_work.clear()
            self._is_idle.set()

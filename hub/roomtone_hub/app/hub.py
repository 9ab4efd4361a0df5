"""A running hub, as its interfaces see it."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field

from roomtone_hub.actions.hooks import Hooks
from roomtone_hub.actions.registry import Registry
from roomtone_hub.assistant.assistant import Assistant
from roomtone_hub.config import Config
from roomtone_hub.home.asker import TYPED, Asker
from roomtone_hub.home.house import House, room_name
from roomtone_hub.home.readings import Readings
from roomtone_hub.memory.action_log import ActionLog
from roomtone_hub.memory.memory import Memory
from roomtone_hub.music.jukebox import Jukebox
from roomtone_hub.research.job_queue import JobQueue
from roomtone_hub.satellites.own.pairing import Pairing
from roomtone_hub.satellites.roster import SatelliteRoster
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_hub.skills.lists.store import ListStore
from roomtone_hub.store.traces import Trace, Traces
from roomtone_hub.support.health import Health
from roomtone_hub.turn.household import Household
from roomtone_hub.understanding.plan import Plan
from roomtone_protocols.wire.invitation import Invitation

Invite = Callable[[str, str | None, bool], Awaitable[Invitation]]  # as `Pairing.invite`


@dataclass
class Hub:
    config: Config
    house: House
    health: Health
    household: Household
    switchboard: Switchboard
    pairing: Pairing
    stock: SatelliteRoster
    lists: ListStore
    music: Jukebox
    memory: Memory
    actions: ActionLog
    research: JobQueue
    # The interfaces are built on the hub, and leave these here once they are up.
    http_port: int = field(init=False)
    sign_in_link: Callable[[], str] = field(init=False)  # a new one at each call
    invite_by_broker: Invite | None = field(default=None, init=False)

    @property
    def assistant(self) -> Assistant:
        return self.household.assistant

    @property
    def skills(self) -> Registry:
        return self.household.responder.registry

    @property
    def hooks(self) -> Hooks:
        return self.skills.hooks

    @property
    def traces(self) -> Traces:
        return self.household.traces

    @property
    def readings(self) -> Readings:
        return self.switchboard.readings

    def hide_pin(self, text: str) -> str:
        """Call it on a thread."""
        return self.household.responder.approvals.hide_pin(text)

    async def answer(
        self, text: str, asker: Asker, picture: bytes | None = None
    ) -> AsyncGenerator[str | Trace]:
        """Yield the reply to typed words in pieces, and last the finished `Trace`.

        Closing this closes any request to an LLM.
        """
        household, clock = self.household, asyncio.get_running_loop().time
        trace, asked_at = Trace(household.now(), asker.room or "", source=asker.channel), clock()
        try:
            plan = await asyncio.to_thread(household.responder.plan, text, asker)
            trace.timings_ms["planned"] = round(1000 * (clock() - asked_at))
            async with aclosing(self._reply(plan, asker, trace, picture)) as pieces:
                async for piece in pieces:
                    yield piece
            trace.timings_ms["acted"] = round(1000 * (clock() - asked_at))
        finally:
            household.finish(asker, trace)
        yield trace

    async def ask(self, text: str, room: str) -> Trace:
        """Take a typed command as if it had been said in that room, and answer in writing."""
        *_, trace = [part async for part in self.answer(text, Asker(room_name(room), TYPED))]
        assert isinstance(trace, Trace)
        return trace

    async def _reply(
        self, plan: Plan, asker: Asker, trace: Trace, picture: bytes | None
    ) -> AsyncGenerator[str]:
        """Words that come with a picture are about it, unless they are plainly a command."""
        is_command = plan.is_exact and plan.is_whole
        if self.assistant.takes(plan) or (picture is not None and not is_command):
            clauses = self.assistant.answer(plan, asker, trace, picture=picture)
            async with aclosing(clauses):
                async for clause in clauses:
                    yield clause
        elif (reply := await self.household.carry_out(plan, trace, asker)).text:
            yield reply.text

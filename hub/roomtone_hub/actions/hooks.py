"""The four points at which a plug-in may watch a turn or step in (docs/reference/plugins.md).

A guard that cannot give its verdict has refused. Any other hook that fails is passed over.
"""

import asyncio
import contextlib
import copy
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from roomtone_hub.home.asker import Asker
from roomtone_hub.support.plugin_thread import Broken, PluginThread, text_or_nothing
from roomtone_hub.support.tasks import Tasks

if TYPE_CHECKING:
    from roomtone_hub.language.language import Language
    from roomtone_hub.store.traces import Trace

GUARD = "before_skill"
POINTS = ("before_prompt", GUARD, "after_skill", "after_turn")
AWAITED_WITHIN_S = 1  # someone is waiting for the reply
UNAWAITED_WITHIN_S = 10
MOST_CHARACTERS = 2000


@dataclass(frozen=True)
class Action:
    skill: str  # such as "lights", or a plug-in's id
    intent: str  # such as "lights.on"
    arguments: Mapping[str, Any]
    asker: Asker


@dataclass(frozen=True)
class Result:
    text: str
    failed: bool = False
    refused_by: str | None = None  # a guard's id


class Hook:
    """Write any of the four methods. Each may be `async`."""

    id: str
    skills: Sequence[str] = ()  # those whose actions it sees; all, if none are listed
    settings: Mapping[str, Any] = {}  # its table under [plugins.settings]

    def before_prompt(self, text: str, asker: Asker) -> str | Awaitable[str | None] | None:
        """Return a few lines to add to the LLM's instructions."""
        return None

    def before_skill(self, action: Action) -> str | Awaitable[str | None] | None:
        """Return a sentence to refuse the action with, or None to allow it."""
        return None

    def after_skill(self, action: Action, result: Result) -> Awaitable[None] | None:
        return None

    def after_turn(self, trace: "Trace") -> Awaitable[None] | None:
        return None


@dataclass(frozen=True)
class LoadedHook:
    """A hook as it was loaded. The hub's own thread reads nothing of the hook itself."""

    id: str
    thread: PluginThread
    methods: Mapping[str, Callable[..., Any]]  # by point
    skills: frozenset[str] = frozenset()

    async def call(self, point: str, *values: object) -> str:
        work = partial(self.methods[point], *copy.deepcopy(values))
        if point.startswith("after"):
            return await self.thread.call(point, work, lambda _: "", UNAWAITED_WITHIN_S)
        check = _verdict if point == GUARD else _lines
        return await self.thread.call(point, work, check, AWAITED_WITHIN_S)


class Hooks:
    def __init__(self, language: "Language") -> None:
        self._say = language.wording_of(__file__).say
        self.loaded: list[LoadedHook] = []
        # The hub's own listeners after a skill. They must not wait for anything.
        self.recorders: list[Callable[[Action, Result], None]] = []
        self.unawaited = Tasks()

    def in_language(self, language: "Language") -> "Hooks":
        """The same hooks."""
        other = copy.copy(self)
        other._say = language.wording_of(__file__).say
        return other

    def broken_guard(self, id: str, thread: PluginThread) -> LoadedHook:
        """What stands in for a guard that could not be loaded."""
        return LoadedHook(id, thread, {GUARD: lambda action: self._say("broken_guard", name=id)})

    async def before_prompt(self, text: str, asker: Asker) -> str:
        """Lines for the talker's system prompt, or nothing."""
        calls = [_tolerant(one, "before_prompt", text, asker) for one in self._at("before_prompt")]
        return "\n".join(filter(None, await asyncio.gather(*calls))) if calls else ""

    async def around(self, action: Action, work: Callable[[], Awaitable[Result]]) -> Result:
        """Do the work unless a guard refuses, and tell the hooks how it went."""
        result = Result("", failed=True)  # if it is cancelled, or raises
        try:
            result = await self._refusal(action) or await work()
        finally:
            for record in self.recorders:
                record(action, result)
            for hook in self._at("after_skill", action.skill):
                self.unawaited.start(_tolerant(hook, "after_skill", action, result))
        return result

    def after_turn(self, trace: "Trace") -> None:
        for hook in self._at("after_turn"):
            self.unawaited.start(_tolerant(hook, "after_turn", trace))

    async def _refusal(self, action: Action) -> Result | None:
        for hook in self._at(GUARD, action.skill):
            try:
                refusal = await hook.call(GUARD, action)
            except Broken:
                refusal = self._say("broken_guard", name=hook.id)
            if refusal:
                return Result(refusal, failed=True, refused_by=hook.id)
        return None

    def _at(self, point: str, skill: str | None = None) -> list[LoadedHook]:
        return [
            hook
            for hook in self.loaded
            if point in hook.methods and (not skill or not hook.skills or skill in hook.skills)
        ]


async def _tolerant(hook: LoadedHook, point: str, *values: object) -> str:
    with contextlib.suppress(Broken):  # it has been named already
        return await hook.call(point, *values)
    return ""


def _lines(value: object) -> str:
    return text_or_nothing(value, MOST_CHARACTERS)


def _verdict(value: object) -> str:
    """Only None allows."""
    if not (refusal := _lines(value).strip()) and value is not None:
        raise Broken("it returned empty text, not None or a sentence")
    return refusal

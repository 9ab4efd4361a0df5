"""A plug-in's skill as the hub sees it. The plug-in's own code runs only on its thread."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from roomtone_hub.actions.skill import (
    Arguments,
    BadArguments,
    Skill,
    SkillError,
    result_of,
    validated,
)
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.support.plugin_thread import Broken, PluginThread

DOCUMENTED = {"run", "schema", "outward", "destructive", "fetched", "verbatim", "within_s"}


class PluginSkill(Skill):
    """It uses only the names in docs/reference/plugins.md; any other is the plug-in's own."""

    is_plugin = True

    def __init__(self, language: Language, plugin: Skill, thread: PluginThread) -> None:
        """Call this on the plug-in's thread, as even reading an attribute may run its code."""
        super().__init__(language)
        self.id, self.description = plugin.id, plugin.description
        self.examples, self.within_s = tuple(plugin.examples), float(plugin.within_s)
        self.outward, self.destructive = bool(plugin.outward), bool(plugin.destructive)
        self.fetched, self.verbatim = bool(plugin.fetched), bool(plugin.verbatim)
        self._json_schema = plugin.schema.model_json_schema()
        self._plugin, self._thread = plugin, thread

    def json_schema(self) -> dict[str, Any]:
        return self._json_schema

    async def check(self, arguments: Arguments) -> None:
        try:
            await self._on_thread("schema", partial(_checked, self._plugin, arguments))
        except Broken:
            raise BadArguments("the skill is broken") from None

    async def call(self, arguments: Arguments, asker: Asker) -> str:
        return await self._on_thread("run", partial(result_of, self._plugin, arguments, asker))

    async def _on_thread(self, job: str, work: Callable[[], Awaitable[str]]) -> str:
        """A refusal is carried back as a value, as to the thread any error is a fault."""

        async def attempt() -> str | Exception:
            try:
                return await work()
            except (SkillError, BadArguments) as error:
                return error

        result = await self._thread.call(job, attempt, lambda result: result, self.within_s)
        if isinstance(result, Exception):
            raise result
        return str(result)


def uncover_mixins(kind: type[Skill]) -> None:
    """In `class Bins(Skill, Client)`, `self.call` must be the client's, and not the hub's."""
    for mixin in kind.__mro__[kind.__mro__.index(Skill) + 1 :]:
        for name in (vars(mixin).keys() & vars(Skill).keys()) - DOCUMENTED:
            is_hidden = next(one for one in kind.__mro__ if name in vars(one)) is Skill
            if is_hidden and not name.startswith("__"):
                setattr(kind, name, vars(mixin)[name])


async def _checked(plugin: Skill, arguments: Arguments) -> str:
    validated(plugin, arguments)
    return ""

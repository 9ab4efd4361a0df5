"""All the skills that have a schema, and the one way to run them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import BaseModel, ValidationError

from roomtone_hub.actions.hooks import Action, Hooks, Result
from roomtone_hub.actions.schema_skill import Skill, SkillError
from roomtone_hub.home.asker import Asker
from roomtone_hub.support.health import Status
from roomtone_hub.support.plugin_thread import Broken, PluginThread, text_or_nothing

log = logging.getLogger(__name__)

MOST_RESULT_CHARACTERS = 8000

Arguments = Mapping[str, Any]


class BadArguments(ValueError):
    """The message says what is wrong, in a way that an LLM can act on."""


@dataclass(frozen=True)
class Listed:
    """A copy of what a skill says of itself, so that reading it runs none of a plug-in's code."""

    id: str
    description: str
    examples: tuple[str, ...]
    json_schema: dict[str, Any]
    needs_approval: bool
    fetched: bool
    verbatim: bool
    within_s: float
    skill: Skill
    off: str | None = None  # what to say, if it is not set up
    apart: PluginThread | None = None  # where a plug-in runs

    @classmethod
    def of(
        cls, skill: Skill, off: str | None = None, apart: PluginThread | None = None
    ) -> "Listed":
        return cls(
            skill.id,
            skill.description,
            tuple(skill.examples),
            skill.schema.model_json_schema(),
            bool(skill.outward or skill.destructive),
            bool(skill.fetched),
            bool(skill.verbatim),
            float(skill.within_s),
            skill,
            off,
            apart,
        )


class Registry:
    """Any thread may call `list` and `get`."""

    def __init__(self) -> None:
        self.hooks = Hooks()
        self.checks: list[Callable[[], Status]] = []  # of the services that are set up
        self._listed: dict[str, Listed] = {}

    def add(self, listed: Listed) -> None:
        self._listed = {**self._listed, listed.id: listed}

    def get(self, id: str) -> Listed | None:
        return self._listed.get(id)

    def list(self) -> list[Listed]:
        """Those that are off too: running one says how to set it up."""
        return [*self._listed.values()]

    async def check(self, id: str, arguments: Arguments) -> None:
        """Raises `BadArguments`. A plug-in's validators run apart, like the rest of its code."""
        listed = self._listed[id]
        if not listed.apart:
            problem = _problem(listed.skill, arguments)
        else:
            work = partial(_problem, listed.skill, arguments)
            try:
                problem = await listed.apart.call("schema", work, str, listed.within_s)
            except Broken:
                problem = "the skill is broken"
        if problem:
            raise BadArguments(problem)

    async def run(
        self, id: str, arguments: Arguments, asker: Asker, *, approved: bool = False
    ) -> Result:
        """Run a skill between its hooks. A failure is a result too, with a sentence to say."""
        work = partial(self.run_unhooked, id, arguments, asker, approved=approved)
        return await self.hooks.around(Action(id, f"{id}.run", dict(arguments), asker), work)

    async def run_unhooked(
        self, id: str, arguments: Arguments, asker: Asker, *, approved: bool = False
    ) -> Result:
        """For a step of a plan, around which the hooks have been called already."""
        if (listed := self.get(id)) is None:
            return Result("Sorry, I don't have that skill.", failed=True)
        if listed.off:
            return Result(listed.off, failed=True)
        if listed.needs_approval and not approved:
            return Result("Sorry, that needs approval.", failed=True)
        work = partial(_answer, listed.skill, arguments, asker)
        try:
            if listed.apart:
                return await listed.apart.call("run", work, _as_it_is, listed.within_s)
            return await _in_time(work, listed.within_s)
        except Broken:
            pass  # it has been named already
        except Exception:
            log.exception("The %s skill failed", id)
        return Result(f"Sorry, the {id.replace('_', ' ')} skill isn't working.", failed=True)


async def _in_time(work: Callable[[], Awaitable[Result]], within_s: float) -> Result:
    try:
        async with asyncio.timeout(within_s):
            return await work()
    except TimeoutError:
        return Result("Sorry, that took too long.", failed=True)


async def _answer(skill: Skill, arguments: Arguments, asker: Asker) -> Result:
    try:
        valid = _validated(skill, arguments)
    except BadArguments:
        return Result("Sorry, I didn't get the details of that.", failed=True)
    try:
        answer = skill.run(valid, asker)
        answer = await answer if isinstance(answer, Awaitable) else answer
    except SkillError as error:
        return Result(text_or_nothing(str(error), MOST_RESULT_CHARACTERS), failed=True)
    return Result(text_or_nothing(answer, MOST_RESULT_CHARACTERS) or "Done.")


def _validated(skill: Skill, arguments: Arguments) -> BaseModel:
    try:
        return skill.schema.model_validate(dict(arguments))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
        raise BadArguments("; ".join(problems)) from None


def _problem(skill: Skill, arguments: Arguments) -> str:
    try:
        _validated(skill, arguments)
    except BadArguments as error:
        return str(error)
    return ""


def _as_it_is(result: Result) -> Result:
    return result

"""One tool of an MCP server, as a skill.

Only the owner says what it is for, whose it is and whether it is safe. The server's description
and annotations are fetched text: no model is shown them, and they decide nothing.
"""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from roomtone_hub.actions.permission import Caller, caller_of
from roomtone_hub.actions.skill import PATIENT, Arguments, BadArguments, Outcome, Skill, SkillError
from roomtone_hub.config.mcp import HOUSEHOLD, SEPARATOR
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.plugins.mcp.results import text_of
from roomtone_hub.plugins.mcp.server import AWAY, ServerAway, ServerLost, ToolRefused, ToolServer
from roomtone_hub.support.fetching import plain
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.support.words import name_key
from roomtone_hub.understanding.plan import Step

ANSWER_WITHIN_S = 1.5  # with hearing and speaking, the reason then comes within 3 s
MOST_SPOKEN_CHARACTERS = 500
_AT_HOME = (Caller.ROOM, Caller.PERSON, Caller.TELEGRAM)


@dataclass
class ToolContext:
    person_of: Callable[[Asker], str | None]
    tasks: Tasks
    tell: list[Callable[[Asker, str], None]]  # each is given an answer that came too late to say


class ToolSkill(Skill):
    is_plugin = fetched = runs_alongside = True

    def __init__(
        self, language: Language, server: ToolServer, name: str, context: ToolContext
    ) -> None:
        super().__init__(language)
        self._server, self._name, self._context = server, name, context
        self._tool = tool = server.settings.tools[name]
        self.id, self._people = f"{server.name}{SEPARATOR}{name}", set(map(name_key, tool.people))
        self.description = tool.description or self.wording.say("use", name=self.spoken_name())
        self.examples, self.fixed_arguments = tool.examples, tool.arguments
        self.outward, self.verbatim = not tool.safe, bool(tool.reply)

    @property
    def off(self) -> str | None:  # type: ignore[override]
        if self._server.trouble:
            return self._say(self._server.trouble)
        return self._say("gone") if self._server.lacks(self._name) else None

    def spoken_name(self) -> str:
        """With its server's, unless it has that already, as git/git_status does."""
        return re.sub(r"[\W_]+", " ", self._name if self._server.name in self._name else self.id)

    def is_for(self, asker: Asker) -> bool:
        caller, person = caller_of(asker), self._context.person_of(asker)
        if caller is Caller.OWNER or (person and name_key(person) in self._people):
            return True
        return HOUSEHOLD in self._people and caller in _AT_HOME

    def json_schema(self) -> dict[str, Any]:
        return self._server.schemas[self._name]

    async def check(self, arguments: Arguments) -> None:
        # The SDK has imported these by now.
        from jsonschema import Draft202012Validator
        from referencing import Registry

        validator = Draft202012Validator(self.json_schema(), registry=Registry())
        free = {key: one for key, one in arguments.items() if key not in self.fixed_arguments}
        try:
            problems = [f"{one.json_path}: {one.message}" for one in validator.iter_errors(free)]
        except Exception:  # the schema is at fault, so the server will have to judge
            return
        if problems:
            raise BadArguments("; ".join(problems))

    async def call(self, arguments: Arguments, asker: Asker) -> str:
        await self.check(arguments)
        try:
            async with asyncio.timeout(self._tool.timeout_seconds):
                result = await self._server.call(self._name, arguments)
            if result.is_error:
                raise ToolRefused(text_of(result))
        except ServerAway:
            raise SkillError(self._say(AWAY)) from None
        except (ServerLost, TimeoutError):
            raise SkillError(self._say("lost")) from None
        except ToolRefused as why:
            raise SkillError(self._say("refused", why=_in_brief(str(why)))) from None
        return text_of(result, self._tool.reply)

    async def carry_out(self, step: Step, room: str) -> Outcome:
        """A slow tool is left to finish, as breaking it off could leave its work half done."""
        work = self._context.tasks.start(self._outcome(step, room))
        await asyncio.wait([work], timeout=None if PATIENT in step.slots else ANSWER_WITHIN_S)
        if work.done():
            return work.result()
        self._context.tasks.start(self._tell_later(work, step.asker or Asker(room)))
        return Outcome(self._say("slow"))

    async def _outcome(self, step: Step, room: str) -> Outcome:
        outcome = await super().carry_out(step, room)
        text = _in_brief(outcome.to_reword or outcome.text)
        return replace(outcome, text=text or self.wording.say("run_done"))

    async def _tell_later(self, work: asyncio.Task[Outcome], asker: Asker) -> None:
        news = self._say("late", answer=(await work).text)
        for tell in self._context.tell:
            tell(asker, news)

    def _say(self, key: str, **values: str) -> str:
        server = self._server.name.replace("_", " ")
        return self.wording.say(key, server=server, name=self.spoken_name(), **values)


def _in_brief(text: str) -> str:
    """Each line ends in a mark, so that a voice pauses there."""
    lines = filter(None, map(str.strip, text.splitlines()))
    marked = (line + "." * line[-1].isalnum() for line in lines)
    # Nothing in it is markup: "git add <file>" keeps its word.
    return plain(" ".join(marked).replace("<", "&lt;"), MOST_SPOKEN_CHARACTERS)

"""Research as skills with a schema, so that the router can reach it from other wordings."""

from typing import Annotated

from pydantic import BaseModel, Field

from roomtone_hub.actions.registry import Listed, Registry
from roomtone_hub.actions.schema_skill import NoArguments, Skill, SkillError
from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.asker import Asker
from roomtone_hub.research.job_queue import MOST_TOPIC_CHARACTERS
from roomtone_hub.skills.research.skill import Researching


class Topic(BaseModel):
    topic: Annotated[str, Field(min_length=1, max_length=MOST_TOPIC_CHARACTERS)]


class _Routed(Skill):
    def __init__(self, researching: Researching) -> None:
        self._researching = researching


class Start(_Routed):
    id = "research"
    description = "Start a long job that writes a report. Only when a report is asked for."
    examples = ("put together a report on heat pumps",)
    schema = Topic

    async def run(self, arguments: Topic, asker: Asker) -> str:
        return _said(await self._researching.start(arguments.topic, asker))


class Progress(_Routed):
    id = "research_progress"
    description = "Say how far a research job has got."
    examples = ("any word on that report",)

    async def run(self, arguments: NoArguments, asker: Asker) -> str:
        return _said(await self._researching.tell("", asker, wants_summary=False))


class Cancel(_Routed):
    id = "research_cancel"
    description = "Cancel the latest research job."
    examples = ("I don't need that report any more",)
    destructive = True

    async def run(self, arguments: NoArguments, asker: Asker) -> str:
        return _said(await self._researching.cancel("", asker))


def offer_to_the_router(researching: Researching, registry: Registry) -> None:
    for kind in (Start, Progress, Cancel):
        if not registry.get(kind.id):  # a plug-in keeps its name
            registry.add(Listed.of(kind(researching)))


def _said(outcome: Outcome) -> str:
    if outcome.failed:
        raise SkillError(outcome.text)
    return outcome.text

"""Asking after research and cancelling it, as skills that the router can choose."""

from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.skill import NoArguments, Skill
from roomtone_hub.home.asker import Asker
from roomtone_hub.skills.research.skill import Researching, as_result


class _Routed(Skill):
    def __init__(self, researching: Researching) -> None:
        super().__init__(researching.language)
        own, self._researching = self.wording.data[self.id], researching
        self.description, self.examples = own["description"], own["examples"]


class Progress(_Routed):
    id = "research_progress"

    async def run(self, arguments: NoArguments, asker: Asker) -> str:
        return as_result(await self._researching.tell("", asker, wants_summary=False))


class Cancel(_Routed):
    id = "research_cancel"
    destructive = True

    async def run(self, arguments: NoArguments, asker: Asker) -> str:
        return as_result(await self._researching.cancel("", asker))


def offer_to_the_router(researching: Researching, registry: Registry) -> None:
    for kind in (Progress, Cancel):
        if not registry.get(kind.id):  # a plug-in keeps its name
            registry.add(kind(researching))

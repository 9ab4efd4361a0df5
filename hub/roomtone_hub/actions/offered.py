"""The grammar's way to a skill with a schema, so that everyday words need no LLM.

A step only holds the arguments. The skill runs in `carry_out`, and so never on a guess.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from roomtone_hub.actions.registry import Listed, Registry
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Slot
from roomtone_hub.understanding.plan import Completeness, Step, family_of

PLUGGED = "skill"  # the family of a step that names its skill
ARGUMENTS = "arguments"  # the slot that holds them, as JSON


def listed_for(registry: Registry, step: Step) -> Listed | None:
    family = family_of(step.intent)
    return registry.get(step.name or "" if family == PLUGGED else family)


def arguments_of(step: Step) -> dict[str, Any]:
    return dict(json.loads(dict(step.slots).get(ARGUMENTS, "{}")))


class Offered(Skill):
    """Its family is the id of the skill that it offers."""

    def __init__(self, module_file: str, language: Language, registry: Registry) -> None:
        super().__init__(module_file, language)
        self.registry = registry

    def arguments(self, said: Mapping[str, Any]) -> Mapping[str, Any]:
        """By default, the slots are named as the schema's fields are."""
        return said

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        slots = tuple(slot for slot in step.slots if slot.name != ARGUMENTS)
        arguments = Slot(ARGUMENTS, json.dumps(self.arguments(dict(slots))))
        return replace(step, slots=(*slots, arguments)), Completeness.COULD_GO_ON

    def foresee(self, step: Step, room: str) -> Outcome:
        listed = listed_for(self.registry, step)
        return Outcome(listed.off, failed=True) if listed and listed.off else Outcome()

    async def carry_out(self, step: Step, room: str) -> Outcome:
        listed = listed_for(self.registry, step)
        result = await self.registry.run_unhooked(
            listed.id if listed else "",
            arguments_of(step),
            step.asker or Asker(room),
            approved=step.approval is not None,
        )
        # With no LLM to reword it, a result's first paragraph stands for the whole.
        text = result.text if listed and listed.verbatim else result.text.partition("\n\n")[0]
        return Outcome(text, failed=result.failed)

    def is_set_up(self) -> bool:
        listed = self.registry.get(self.family)
        return listed is not None and not listed.off

"""All the skills by id, and the hooks around them."""

from collections.abc import Iterator

from roomtone_hub.actions.hooks import Hooks
from roomtone_hub.actions.skill import Skill, skill_id
from roomtone_hub.language.language import Language
from roomtone_hub.understanding.plan import Step


class Registry:
    """Of two skills that could read a sentence, the earlier wins. Any thread may read it."""

    def __init__(self, language: Language, hooks: Hooks | None = None) -> None:
        self.hooks = hooks or Hooks(language)
        self._skills: dict[str, Skill] = {}

    def add(self, *skills: Skill) -> None:
        self._skills = self._skills | {skill.id: skill for skill in skills}

    def __iter__(self) -> Iterator[Skill]:
        return iter(self._skills.values())

    def __getitem__(self, id: str) -> Skill:
        return self._skills[id]

    def get(self, id: str) -> Skill | None:
        return self._skills.get(id)

    def for_step(self, step: Step) -> Skill | None:
        """The assistant's steps have none, and nor does the answer to a request for approval."""
        return self.get(skill_id(step))

    def is_relative(self, step: Step) -> bool:
        """It goes by an amount, so taking it again goes further."""
        skill = self.for_step(step)
        return bool(skill and not skill.is_plugin and skill.traits(step).is_relative)

    def routable(self) -> dict[str, Skill]:
        """Those that the router may choose. One that is off says how to set it up."""
        plugins_last = sorted(self, key=lambda skill: skill.is_plugin)
        return {skill.id: skill for skill in plugins_last if skill.description}

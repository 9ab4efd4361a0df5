"""The answer to "what can you do?", from the skills that the hub has at this moment."""

from collections.abc import Sequence

from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.schema_skill import NoArguments, Skill
from roomtone_hub.actions.skill import Skill as HouseSkill
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language, Wording

MOST_PLUGINS_SAID = 12


class Abilities(Skill):
    id = "abilities"
    description = "Say what this assistant can do."
    examples = ("what can you do",)

    def __init__(
        self, language: Language, registry: Registry, house_skills: Sequence[HouseSkill]
    ) -> None:
        self._language, self._registry, self._house_skills = language, registry, house_skills
        self._wording = Wording(__file__, language.code)

    def run(self, arguments: NoArguments, asker: Asker) -> str:
        say, listed = self._wording.say, self._language.listed
        working: dict[bool, list[str]] = {True: [], False: []}
        for skill in self._house_skills:
            known = self._wording.data["families"].get(skill.family)
            if ability := skill.wording.data.get("ability", known):
                working[skill.is_set_up()].append(ability)
        sentences = [say("can", abilities=listed(working[True]))]
        added = [one.description.rstrip(".") for one in self._registry.list() if one.apart]
        if added:
            said = [text[0].lower() + text[1:] for text in added[:MOST_PLUGINS_SAID]]
            sentences.append(say("added", abilities=listed(said)))
        if len(added) > MOST_PLUGINS_SAID:
            sentences.append(say("more", count=len(added) - MOST_PLUGINS_SAID))
        if working[False]:
            sentences.append(say("off", abilities=listed(working[False], "or")))
        return " ".join(sentences)

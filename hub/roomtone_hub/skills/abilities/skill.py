"""The answer to "what can you do?", from the skills that the hub has at this moment."""

from roomtone_hub.actions.registry import Registry
from roomtone_hub.actions.skill import NoArguments, Skill
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language

MOST_PLUGINS_SAID = 12


class Abilities(Skill):
    id = "abilities"

    def __init__(self, language: Language, skills: Registry) -> None:
        super().__init__(language)
        self._skills = skills

    def run(self, arguments: NoArguments, asker: Asker) -> str:
        say, listed = self.wording.say, self.language.listed
        ready, off, added = list[str](), list[str](), list[str]()
        for skill in self._skills:
            if skill.is_plugin:
                added.append(skill.description[0].lower() + skill.description[1:].rstrip("."))
            elif ability := skill.wording.data["ability"]:
                (ready if skill.is_set_up() else off).append(ability)
        sentences = [say("can", abilities=listed(ready))]
        if added:
            sentences.append(say("added", abilities=listed(added[:MOST_PLUGINS_SAID])))
        if len(added) > MOST_PLUGINS_SAID:
            sentences.append(say("more", count=len(added) - MOST_PLUGINS_SAID))
        if off:
            sentences.append(say("off", abilities=listed(off, "or")))
        return " ".join(sentences)

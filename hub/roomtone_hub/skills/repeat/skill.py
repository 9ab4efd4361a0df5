"""Say the last reply again, whoever made it. Nothing is done again."""

from roomtone_hub.actions.dialogue import Dialogue
from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import Language
from roomtone_hub.understanding.plan import Step


class Repeat(Skill):
    id = "repeat"
    is_an_aside = True
    # The reply may have been a private one.
    is_private = True
    joins_conversation = False

    def __init__(self, language: Language, dialogue: Dialogue) -> None:
        super().__init__(language)
        self._dialogue = dialogue

    def is_off_the_record(self, intent: str, failed: bool) -> bool:
        return True

    def foresee(self, step: Step, room: str) -> Outcome:
        if said := self._dialogue.reply_to(step.asker or Asker(room)):
            return Outcome(said.text, asks_for="answer" if said.asks else None)
        return Outcome(self.wording.say("nothing"))

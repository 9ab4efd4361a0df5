"""Which audiobooks and podcasts there are."""

from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.language.language import Language
from roomtone_hub.music.terms import Controls, MusicKind
from roomtone_hub.understanding.plan import Step

MOST_SAID = 8


class Listing(Skill):
    id = "listing"

    def __init__(self, language: Language, controls: Controls) -> None:
        super().__init__(language)
        self._controls = controls

    def foresee(self, step: Step, room: str) -> Outcome:
        kind = MusicKind(dict(step.slots)["kind"])
        if not (titles := sorted(self._controls.titles(kind), key=str.casefold)):
            return Outcome(self.wording.say(f"no_{kind}"))
        said = titles[:MOST_SAID]
        if more := len(titles) - len(said):
            said.append(self.wording.phrase("more", count=more))
        return Outcome(self.wording.say(kind, count=len(titles), titles=self.language.listed(said)))

    async def carry_out(self, step: Step, room: str) -> Outcome:
        return self.foresee(step, room)

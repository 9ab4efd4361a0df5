"""Questions about the weather are recognised, so that an indoor sensor never answers one."""

from collections.abc import Iterator

from hub.skills.skill import Outcome, Skill
from hub.understanding.language import Language
from hub.understanding.plan import Completeness, Step


class Weather(Skill):
    family = "weather"

    def __init__(self, language: Language) -> None:
        super().__init__(__file__, language)

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        return step, Completeness.COULD_GO_ON

    def foresee(self, step: Step, room: str) -> Outcome:
        return Outcome(self.wording.say("not_set_up"), failed=True)

    def stock_replies(self) -> Iterator[str]:
        yield self.wording.say("not_set_up")

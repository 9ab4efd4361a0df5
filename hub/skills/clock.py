"""The time and the date."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from hub.skills.skill import Outcome, Skill
from hub.understanding.language import Language
from hub.understanding.plan import Step


class Clock(Skill):
    family = "clock"

    def __init__(self, language: Language, now: Callable[[], datetime]) -> None:
        super().__init__(__file__, language)
        self._now = now

    def foresee(self, step: Step, room: str) -> Outcome:
        assert step.about
        moment = self._now() + timedelta(days=1 if step.about == "tomorrow" else 0)
        names = self.wording.data["calendar"]
        text = self.wording.say(
            "hour" if step.about == "time" and moment.minute == 0 else step.about,
            hour=moment.hour % 12 or 12,
            minute=moment.minute,
            half=names["halves"][moment.hour >= 12],
            weekday=names["weekdays"][moment.weekday()],
            day=f"{moment.day}{names['ordinals'].get(str(moment.day), names['ordinal'])}",
            month=names["months"][moment.month - 1],
            year=moment.year,
        )
        return Outcome(text)

    def stock_replies(self) -> Iterator[str]:
        yield self.foresee(Step("clock.query", about="date"), "").text

"""Requests for music are recognised, so that no title is taken for a command. Nothing plays."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from hub.house import House
from hub.skills.places import RoomSkill
from hub.skills.skill import Outcome
from hub.understanding.free_text import read_the_rest
from hub.understanding.language import Language
from hub.understanding.patterns import Reader
from hub.understanding.plan import Completeness, Step


class Music(RoomSkill):
    family = "music"

    def __init__(self, language: Language, house: House) -> None:
        super().__init__(__file__, language, house)

    def readers(self) -> Mapping[str, Reader]:
        return {**super().readers(), "title": read_the_rest}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        return replace(step, name=dict(step.slots).get("title")), Completeness.COULD_GO_ON

    def foresee(self, step: Step, room: str) -> Outcome:
        if step.intent in ("music.pause", "music.query"):
            return Outcome(self.wording.say("not_playing"))
        return Outcome(self.wording.say("not_set_up"), failed=True)

    def stock_replies(self) -> Iterator[str]:
        yield self.wording.say("not_set_up")

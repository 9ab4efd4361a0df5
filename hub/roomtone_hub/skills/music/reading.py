"""Requests for music that are two steps: "play jazz at volume 3", "play this and then that"."""

from dataclasses import replace

from roomtone_hub.actions.skill import DELAY
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Slot
from roomtone_hub.music.terms import Controls
from roomtone_hub.skills.music.skill import PLAY
from roomtone_hub.skills.shared.rooms import PLACES
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Plan, Step

_STARTING = (PLAY, "music.resume", "music.add")


class MusicReading:
    """A stage. A title takes all the words that follow it, so these are cut out beforehand."""

    def __init__(self, language: Language, controls: Controls) -> None:
        self._wording, self._controls = language.wording_of(__file__), controls

    def plan(self, request: Request, rest: Rest) -> Plan:
        text, patterns, phrase = request.text, self._wording.patterns, self._wording.phrase
        # After another command, "again" is that command once more.
        is_bare = not request.earlier and patterns["again"].fullmatch(text)
        if is_bare and any(request.room in one.rooms for one in self._controls.playing()):
            return replace(rest(phrase("start_over")), text=text)
        if said := patterns["volume"].search(text):
            music = rest(text[: said.start()] + text[said.end() :])
            if (
                _starts_music(music)
                and (volume := rest(phrase("volume", level=said["level"]))).is_whole
            ):
                # With `about`, it is not taken for the volume of a TV that is playing now.
                return _followed_by(music, replace(volume.steps[0], about="music"), text)
        if said := patterns["then"].fullmatch(text):
            music, more = rest(said["first"]), rest(said["second"])
            if _starts_music(music) and [step.intent for step in more.steps] == [PLAY]:
                slots = (*more.steps[0].slots, Slot("placing", "last"))
                return _followed_by(music, replace(more.steps[0], about="last", slots=slots), text)
        return rest(text)


def _starts_music(plan: Plan) -> bool:
    return plan.is_whole and plan.steps[-1].intent in _STARTING


def _followed_by(plan: Plan, step: Step, text: str) -> Plan:
    """In the same rooms, and at the same time."""
    music = plan.steps[-1]
    shared = (slot for slot in music.slots if slot.name in (*PLACES, DELAY))
    step = replace(step, at=music.at, slots=(*step.slots, *shared))
    return replace(plan, text=text, steps=(*plan.steps, step))

"""Words for music that no one sentence takes: "play jazz at volume 3", "no, Let It Be"."""

from dataclasses import replace

from roomtone_hub.actions.skill import DELAY
from roomtone_hub.language.patterns import Slot
from roomtone_hub.music.terms import Controls
from roomtone_hub.skills.music.skill import PLAY, Music
from roomtone_hub.skills.shared.rooms import PLACES
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Plan, Step

_STARTING = (PLAY, "music.resume", "music.add")


class MusicReading:
    """A stage. A title takes all the words that follow it, and may look like any of them."""

    def __init__(self, skill: Music, controls: Controls) -> None:
        self._wording, self._controls = skill.language.wording_of(__file__), controls
        self._titles = skill.titles

    def plan(self, request: Request, rest: Rest) -> Plan:
        text, patterns, phrase = request.text, self._wording.patterns, self._wording.phrase
        # After another command, "again" is that command once more.
        is_bare = not request.earlier and patterns["again"].fullmatch(text)
        if is_bare and any(request.room in one.rooms for one in self._controls.playing()):
            return replace(rest(phrase("start_over")), text=text)
        earlier = request.earlier.intent if request.earlier else ""
        if earlier.startswith("music.sleep") and patterns["how_long"].fullmatch(text):
            return replace(rest(phrase("sleep_timer")), text=text)
        said = patterns["other_title"].fullmatch(text) if earlier == PLAY else None
        if said and (plan := self._for_another(said["title"], bool(said["also"]), request, rest)):
            return plan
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
                return _followed_by(music, _queued(more.steps[0]), text)
        return rest(text)

    def _for_another(self, title: str, as_well: bool, request: Request, rest: Rest) -> Plan | None:
        """The last request, for another title. Only the folder can tell that it is one."""
        before = request.last and request.last.sentence
        if not before or len(before.steps) != 1 or not self._titles.is_known_whole(title):
            return None
        (old,) = before.steps
        if not old.name or old.name not in before.text:
            return None
        plan = rest(title.join(before.text.rsplit(old.name, 1)))
        if not _starts_music(plan):
            return None
        step = _queued(plan.steps[-1]) if as_well else replace(plan.steps[-1], replaces=(old,))
        return replace(plan, steps=(step,), continues=True)


def _starts_music(plan: Plan) -> bool:
    return plan.is_whole and plan.steps[-1].intent in _STARTING


def _queued(step: Step) -> Step:
    return replace(step, about="last", slots=(*step.slots, Slot("placing", "last")))


def _followed_by(plan: Plan, step: Step, text: str) -> Plan:
    """In the same rooms, and at the same time."""
    music = plan.steps[-1]
    shared = (slot for slot in music.slots if slot.name in (*PLACES, DELAY))
    step = replace(step, at=music.at, slots=(*step.slots, *shared))
    return replace(plan, text=text, steps=(*plan.steps, step))

"""Questions about single sensors, and about the whole house: "is anything open?".

A device that is out of reach, jammed or moving is never counted as shut, off or clear.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from roomtone_hub.actions.skill import Outcome, Skill
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Reader, Slot, Slots
from roomtone_hub.skills.shared.readers import place_reader
from roomtone_hub.skills.shared.targets import Unclear
from roomtone_hub.skills.shared.yes_or_no import asks_for_a_list, state_asked, verdict, with_verdict
from roomtone_hub.skills.status.states import StateWords, fits, is_known, is_running
from roomtone_hub.skills.status.targets import SENSORS, TELL_ACTIVITY, SensorTargets
from roomtone_hub.understanding.plan import Completeness, Step

_OPENINGS = (Kind.DOOR, Kind.CONTACT)
_LEFT_ON = (Kind.LIGHT, Kind.SWITCH, Kind.FAN, Kind.MEDIA_PLAYER, Kind.HUMIDIFIER)
# For each state that the house may be asked about: the kinds to check, and how all should be.
_CHECKS = {
    **dict.fromkeys(("open", "closed"), (_OPENINGS, "closed")),
    **dict.fromkeys(("unlocked", "locked"), ((Kind.LOCK, *_OPENINGS), "locked")),
    **dict.fromkeys(("on", "off"), (_LEFT_ON, "off")),
}


class HouseStatus(Skill):
    id = "status"

    def __init__(self, language: Language, house: House, now: Callable[[], datetime]) -> None:
        super().__init__(language)
        self._house = house
        self._targets = SensorTargets(house, language, self.wording)
        self._words = StateWords(language, self.wording, house, now)

    def is_set_up(self) -> bool:
        return any(one.kind in (*SENSORS, *_OPENINGS, Kind.LOCK) for one in self._house.devices)

    def readers(self) -> Mapping[str, Reader]:
        return {"room": place_reader(self.language, self._house), **self._targets.readers()}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        try:
            devices = self._resolve(step, room)
        except Unclear:
            return replace(step, missing="targets"), Completeness.COULD_GO_ON
        names, ids = zip(*((one.name, one.id) for one in devices), strict=True)
        return replace(step, targets=names, ids=ids), Completeness.COULD_GO_ON

    def foresee(self, step: Step, room: str) -> Outcome:
        if step.missing:
            try:
                self._resolve(step, room)
            except Unclear as unclear:
                is_of_the_house = step.about == "house" and unclear.question == "none"
                key = "nothing_to_check" if is_of_the_house else unclear.question
                return Outcome(self.wording.say(key, name=unclear.name))
        if not (devices := self._house.find(step.ids)):
            return Outcome(self.wording.say("gone"), failed=True)
        if step.about in ("house", "alert"):
            return Outcome(self._all_or_exceptions(step, devices))
        if step.about == "activity":
            return Outcome(self._activity(step.slots, devices))
        return Outcome(self._report(step.slots, devices))

    def _resolve(self, step: Step, room: str) -> list[Device]:
        kinds: Sequence[Kind] = SENSORS
        if step.about == "house":
            kinds = _CHECKS[dict(step.slots)["state"]][0]
        elif step.about == "alert":
            kinds = [Kind.BINARY_SENSOR]
        everywhere = [Slot("everywhere", True)] * (step.about == "alert")
        devices = self._targets.resolve((*everywhere, *step.slots), room, kinds)
        classes = (dict(step.slots).get("state") or "").split()[1:]
        # Of the car's sensors, "is the car charging?" is after one.
        return [one for one in devices if self._targets.class_of(one) in classes] or devices

    def _all_or_exceptions(self, step: Step, devices: Sequence[Device]) -> str:
        asked = dict(step.slots).get("state")
        safe = _CHECKS[asked][1] if asked else "clear"
        states = {one: self._house.state(one) for one in devices}
        active = [one for one in devices if is_known(states[one]) and states[one].on]
        unknown = [one for one in devices if not is_known(states[one])]
        details = self._words.sentences([*active, *unknown]) or self.wording.say(f"all_{safe}")
        if not active and unknown:
            return f"{self.wording.say('cannot_tell')} {details}"
        if not active and safe == "locked" and all(one.kind is not Kind.LOCK for one in devices):
            return f"{self.wording.say('no_locks')} {self.wording.say('all_closed')}"
        is_a_list = asks_for_a_list(step.slots)
        return with_verdict(
            self.language, None if is_a_list else bool(active) != (asked == safe), details
        )

    def _activity(self, slots: Slots, devices: Sequence[Device]) -> str:
        telling = [
            one for key in TELL_ACTIVITY for one in devices if self._targets.class_of(one) == key
        ] or list(filter(self._targets.tells_in_words, devices))
        if not (asked := state_asked(slots)) or not telling:
            return self._words.sentences(telling or devices)
        running = is_running(telling[0], self._house.state(telling[0]))
        answer = None if running is None else running == (asked == "running")
        return with_verdict(self.language, answer, self._words.sentences(telling[:1]))

    def _report(self, slots: Slots, devices: Sequence[Device]) -> str:
        """A yes or a no comes first, and then only the sensors that decide it."""
        said, state, class_of = dict(slots), self._house.state, self._targets.class_of
        if "state" not in said:
            return self._words.sentences(devices)
        fitting = {one: fits(one, class_of(one), state(one), said["state"]) for one in devices}
        is_a_list = asks_for_a_list(slots)
        answer = verdict(slots, fitting.values()) if state_asked(slots) else None
        deciding = True if is_a_list else answer
        if deciding is not None and (is_a_list or deciding in fitting.values()):
            devices = [one for one in devices if fitting[one] in (deciding, None)]
        details = self._words.sentences(devices) or self.wording.say("none_are")
        if said.get("all") == "count":
            count = sum(map(bool, fitting.values()))
            return f"{self.wording.say('count', count=count, total=len(fitting))} {details}"
        return with_verdict(self.language, answer, details)

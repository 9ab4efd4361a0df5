"""Words that name nothing are for what is going on: the TV that plays, or the blind that moves."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from roomtone_hub.actions.skill import DELAY, ENDS, Skill
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.kinds import commands_of
from roomtone_hub.music.terms import Controls
from roomtone_hub.skills.devices.skill import Devices
from roomtone_hub.support.words import split_words
from roomtone_hub.understanding.device_steps import (
    BadCommand,
    command_step,
    query_step,
    relative_step,
)
from roomtone_hub.understanding.pipeline import Request, Rest
from roomtone_hub.understanding.plan import Plan, Step

_WIDER = {"everywhere", "unknown_room", "spared"}  # slots that reach beyond one known room


class Players:
    """A stage. A skill says which of its steps a media player could take, with `on_a_player`."""

    def __init__(
        self,
        devices: Devices,
        house: House,
        music: Controls,
        skill_for: Callable[[Step], Skill | None],
    ) -> None:
        self._house, self._music, self._skill_for = house, music, skill_for
        self._own_voice = frozenset(devices.wording.data["words"]["own_voice"])

    def plan(self, request: Request, rest: Rest) -> Plan:
        plan = rest(request.text)
        if plan.only_stops:
            return self._stopping_covers(plan, request.earlier)
        if not plan.is_whole or self._own_voice.intersection(split_words(request.text)):
            return plan
        return replace(plan, steps=tuple(self._redirected(one, request) for one in plan.steps))

    def _stopping_covers(self, plan: Plan, earlier: Step | None) -> Plan:
        """Only those that were just set moving, and no door, which would stay open."""
        moving = [
            one
            for one in self._house.find(earlier.ids if earlier else ())
            if self._house.state(one).moving and "stop" in commands_of(one) and not one.is_a_way_in
        ]
        if not moving or "halt" not in dict(plan.steps[0].slots):
            return plan
        return replace(plan, steps=(replace(plan.steps[0], slots=()), command_step("stop", moving)))

    def _redirected(self, step: Step, request: Request) -> Step:
        skill, said = self._skill_for(step), dict(step.slots)
        command = skill.traits(step).on_a_player if skill and not step.about else None
        rooms = {value for name, value in step.slots if name == "room"} if command else ()
        if not command or said.keys() & _WIDER or len(rooms) > 1:
            return step
        if not (player := self._player(next(iter(rooms), request.room), command, request.earlier)):
            return step
        name, _, way = command.partition(" ")
        # "Volume five" is half way on our dial, and would be deafening on a TV's.
        numbers = (one for one in said.values() if type(one) in (int, Fraction))
        percent = next(map(round, numbers), step.percent)
        try:
            if way == "query":
                meant = query_step([player], name)
            elif way:
                meant = relative_step(name, [player], way == "up", percent)
            else:
                meant = command_step(name, [player], percent)
        except BadCommand:
            return step
        timing = (slot for slot in step.slots if slot.name in (DELAY, ENDS.name))
        return replace(meant, at=step.at, slots=(*meant.slots, *timing))

    def _player(self, room: str, command: str, earlier: Step | None) -> Device | None:
        """Our own music comes first, and then what plays before what is only on."""
        ours = [one for one in self._music.playing() if room in one.rooms]
        if not room or any(not one.paused for one in ours):
            return None
        players = [
            one for one in self._house.devices if one.kind is Kind.MEDIA_PLAYER and one.room == room
        ]
        just_used = [one for one in players if earlier and one.id in earlier.ids]
        if command == "play" and ours:  # both are paused
            players = just_used
        for activity in ["paused"] if command == "play" else ["playing", "on"]:
            found = [one for one in players if self._house.state(one).read("activity") == activity]
            if found:
                return next((one for one in found if one in just_used), found[0])
        return next((one for one in just_used if self._house.state(one).on), None)

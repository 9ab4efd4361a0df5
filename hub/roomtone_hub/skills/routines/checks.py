"""What is wrong with the config's routines, found at start-up and not at bedtime."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from roomtone_hub.config import Config, Routine
from roomtone_hub.config.fields import did_you_mean
from roomtone_hub.home.asker import ROUTINE, Asker
from roomtone_hub.home.house import House
from roomtone_hub.skills.routines.skill import RUN, Routines, digest
from roomtone_hub.skills.routines.store import Automation
from roomtone_hub.skills.routines.trigger_words import Unclear
from roomtone_hub.skills.routines.triggers import Saying, SensorLimit, TimeOfDay, Trigger, presence
from roomtone_hub.skills.shared.scripted import Unusable
from roomtone_hub.support.toml_file import ConfigError
from roomtone_hub.understanding.plan import Step

log = logging.getLogger(__name__)

_NAMES = ("room", "targets")  # what a step lacks when a name is not known
_PASSING = ("name", "item", "alert", "agreement")  # lacking only with the timers and lists of today


class _Mistake(NamedTuple):
    key: str
    cure: str
    # A room is paired and a bridge is linked through a running hub, so that must still start.
    may_come_right: bool = False
    is_passing: bool = False  # it is none with other timers or lists


def written_automations(config: Config, routines: Routines) -> list[Automation]:
    """Raises `ConfigError`. Names that the house does not know yet are only logged."""
    errors, taken, house = [], set[tuple[str, str | None]](), routines.house
    automations: dict[str, Automation] = {}
    for number, routine in enumerate(config.routine, start=1):
        if not routines.is_in_our_language(routine):
            continue
        trigger = _trigger(routine, routines) if routine.when else None
        if trigger and not isinstance(trigger, _Mistake):
            id_, asker = (
                digest(trigger, routine.do, routine.room, routine.between),
                Asker(routine.room, ROUTINE),
            )
            automations[id_] = Automation(id_, trigger, asker, written=routine)
        for key, cure, may_come_right, _ in (
            *([trigger] if isinstance(trigger, _Mistake) else []),
            *_of_its_start(routine, house),
            *_of_its_phrases(routine, routines, taken),
            *_of_its_sentences(routine, routines, house),
        ):
            line = f"{config._file or 'The config'}: [[routine]] number {number}, {key}: {cure}"
            if may_come_right:
                log.warning("%s", line)
            else:
                errors.append(line)
    if errors:
        raise ConfigError("\n".join(errors))
    return list(automations.values())


def mistakes_in(routine: Routine, others: Sequence[Routine], routines: Routines) -> Iterator[str]:
    """For one that is being typed in, when the house's names are known and must be right."""
    trigger = _trigger(routine, routines) if routine.when else None
    taken = {
        routines.phrase(said) for one in others if one.room == routine.room for said in one.say
    }
    for mistake in (
        *([trigger] if isinstance(trigger, _Mistake) else []),
        *_of_its_start(routine, routines.house),
        *(_taken(one) for one in routine.say if routines.phrase(one) in taken),
        *_of_its_sentences(routine, routines, routines.house),
    ):
        if not mistake.is_passing:
            yield f"{mistake.key}: {mistake.cure}"


def _trigger(routine: Routine, routines: Routines) -> Trigger | _Mistake:
    house, when, room = routines.house, routine.when or "", routine.room or ""
    fixed: dict[str, Trigger] = {  # these are the same in every language
        "someone arrives": presence(room, True),
        "everyone leaves": presence(room, False),
        "something is near": SensorLimit(room, "proximity", False, routine.within_cm),
    }
    if not (trigger := fixed.get(when)):
        if (slots := routines.read_as("written", when)) is None:
            cure = (
                'must be a time, like "7:30 on weekdays" or "sunset", or a change, like "someone '
                'arrives" or "the back door opens"; check its words and names'
            )
            return _Mistake("when", cure, may_come_right=_may_be_renamed(house))
        step = routines.placed(Step(RUN, slots=slots), room)
        if step.missing:
            return _Mistake("when", "names no room that the house has", may_come_right=True)
        try:
            trigger, _ = routines.trigger_words.trigger(step.slots, routines.rooms(step, room)[0])
        except Unclear as why:
            is_renamed = "unknown" in dict(slots) and _may_be_renamed(house)
            return _Mistake("when", f'"{when}" cannot start a routine. {why}', is_renamed)
    if isinstance(trigger, SensorLimit) and not trigger.room:
        return _Mistake("room", "is missing; name the room whose sensor starts the routine")
    if isinstance(trigger, Saying):
        return _Mistake("when", "is a phrase; give it as `say` instead")
    if not isinstance(trigger, TimeOfDay):
        return replace(trigger, for_s=routine.after_seconds or trigger.for_s)
    if routine.after_seconds:
        return _Mistake("after_seconds", "is not for a time; remove it, and change the time")
    if trigger.since != "midnight" and not routines.monitor.find_place:
        return _Mistake("when", "follows the sun; add a [weather] section with your place")
    return trigger


def _may_be_renamed(house: House) -> bool:
    """A device that was renamed in another app must not keep the whole hub from starting."""
    return any(house.connectors) or any(one.source for one in house.devices)


def _of_its_start(routine: Routine, house: House) -> Iterator[_Mistake]:
    if not routine.say and not routine.when:
        yield _Mistake("say", 'is missing; add a phrase, like say = "good night", or a when')
    for key in ("between", "after_seconds"):
        if key in routine.model_fields_set and not routine.when:
            yield _Mistake(key, "is only for a routine that has a when; remove it, or add one")
    if "within_cm" in routine.model_fields_set and routine.when != "something is near":
        yield _Mistake("within_cm", 'is only for when = "something is near"; remove it')
    if routine.room and routine.room not in house.rooms:
        hint = did_you_mean(routine.room, house.rooms) or "; pair a satellite there, or change it"
        yield _Mistake("room", f'the house has no "{routine.room}"{hint}', may_come_right=True)


def _of_its_phrases(
    routine: Routine, routines: Routines, taken: set[tuple[str, str | None]]
) -> Iterator[_Mistake]:
    phrases = {(routines.phrase(written), routine.room): written for written in routine.say}
    for key, written in phrases.items():
        steps = routines.planning(written, routine.room or "").steps
        if key in taken:
            yield _taken(written)
        elif [step.intent for step in steps] != [RUN]:
            yield _Mistake("say", f'"{written}" cannot start a routine; choose other words')
    taken.update(phrases)


def _taken(written: str) -> _Mistake:
    return _Mistake("say", f'"{written}" starts an earlier routine too; change one of them')


def _of_its_sentences(routine: Routine, routines: Routines, house: House) -> Iterator[_Mistake]:
    """With no room of its own, a phrase's sentence need only work in one."""
    rooms = [routine.room or ""] if routine.room or routine.when else house.rooms or [""]
    if routines.read_as("wait", routine.do[-1]):
        yield _Mistake("do", "ends on a wait; add what is to follow it, or remove it")
    try:
        routines.steps(routine, rooms[0])
        for sentence in (one for one in routine.do if not routines.read_as("wait", one)):
            gaps = (_gap(routines.steps_of(sentence, room, (routine,))) for room in rooms)
            if (gap := next(gaps)) and all(gaps):
                cure = "names no room or device that the house has; check the name"
                if gap not in _NAMES:
                    cure = "would need an answer to a question; say it in full, or remove it"
                yield _Mistake(
                    "do", f'"{sentence}" {cure}', gap in _NAMES + _PASSING, gap in _PASSING
                )
    except Unusable as why:
        yield _Mistake("do", str(why), why.not_understood and _may_be_renamed(house))


def _gap(steps: list[Step]) -> str | None:
    return next((step.missing for step in steps if step.missing), None)

"""What is wrong with the config's routines, found at start-up and not at bedtime."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from roomtone_hub.config import Config, Routine
from roomtone_hub.config.fields import did_you_mean
from roomtone_hub.config.file import ConfigError
from roomtone_hub.home.house import House
from roomtone_hub.skills.routines.skill import RUN, Routines
from roomtone_hub.skills.shared.scripted import Unusable
from roomtone_hub.understanding.plan import Step

log = logging.getLogger(__name__)

_NAMES = ("room", "targets")  # what a step lacks when a name is not known
_PASSING = ("name", "item", "alert", "agreement")  # lacking only with the timers and lists of today


class _Mistake(NamedTuple):
    key: str
    cure: str
    # A room is paired and a bridge is linked through a running hub, so that must still start.
    may_come_right: bool = False


def check_routines(config: Config, house: House, routines: Routines) -> None:
    """Raises `ConfigError`. Names that the house does not know yet are only logged."""
    errors, taken = [], set[tuple[str, str | None]]()
    for number, routine in enumerate(config.routine, start=1):
        for key, cure, may_come_right in (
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


def _of_its_start(routine: Routine, house: House) -> Iterator[_Mistake]:
    if not routine.say and not routine.when:
        yield _Mistake("say", 'is missing; add a phrase, like say = "good night", or a when')
    if routine.when and not routine.room:
        yield _Mistake("room", "is missing; name the room whose sensor starts the routine")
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
            yield _Mistake("say", f'"{written}" starts an earlier routine too; change one of them')
        elif [step.intent for step in steps] != [RUN]:
            yield _Mistake("say", f'"{written}" cannot start a routine; choose other words')
    taken.update(phrases)


def _of_its_sentences(routine: Routine, routines: Routines, house: House) -> Iterator[_Mistake]:
    """With no room of its own, a sentence need only work in one."""
    rooms = [routine.room] if routine.room else house.rooms or [""]
    try:
        routines.steps(routine, rooms[0])
        for sentence in routine.do:
            gaps = (_gap(routines.steps_of(sentence, room, (routine,))) for room in rooms)
            if (gap := next(gaps)) and all(gaps):
                cure = "names no room or device that the house has; check the name"
                if gap not in _NAMES:
                    cure = "would need an answer to a question; say it in full, or remove it"
                yield _Mistake(
                    "do", f'"{sentence}" {cure}', may_come_right=gap in _NAMES + _PASSING
                )
    except Unusable as why:
        # A device that was renamed in another app must not keep the whole hub from starting.
        yield _Mistake("do", str(why), why.not_understood and any(house.connectors))


def _gap(steps: list[Step]) -> str | None:
    return next((step.missing for step in steps if step.missing), None)

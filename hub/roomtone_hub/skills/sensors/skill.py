"""Questions about the rooms' sensors: now, in the past, and which room leads."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.home.history import Summary
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import Reading, Readings
from roomtone_hub.language.language import Language
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader, Slot
from roomtone_hub.skills.sensors.periods import named_period, recent_period
from roomtone_hub.skills.shared.readers import place_reader
from roomtone_hub.skills.shared.rooms import RoomSkill, names_a_place
from roomtone_hub.skills.shared.units import UNITS
from roomtone_hub.skills.shared.yes_or_no import with_verdict
from roomtone_hub.understanding.plan import Completeness, Step

MOST_ROOMS_SAID = 8
LONGEST_PERIOD_S = 20 * 365 * 86_400
WELL_COVERED = 0.8  # of a period; with less, the answer says that readings are missing


class Sensors(RoomSkill):
    id = "sensor"

    def __init__(
        self,
        language: Language,
        house: House,
        readings: Readings,
        units: str,
        now: Callable[[], datetime],
    ) -> None:
        super().__init__(language, house)
        self._readings, self._units, self._now = readings, units, now

    def readers(self) -> Mapping[str, Reader]:
        places = place_reader(self.language, self.house)

        def sensing(quantity: str, reading: MatchAttempt, at: int) -> Iterator[Found]:
            """With no thermometer out there, "outside" is left to the forecast."""
            for found in places(reading, at):
                sensed = self._readings.by_room(quantity) if found.value else {}
                if rooms := tuple(room for room in found.value or () if room in sensed):
                    yield found._replace(value=rooms)

        wide = {
            "measured": partial(sensing, "temperature"),
            "watched": partial(sensing, "presence"),
        }
        return {**super().readers(), **wide}

    def interpret(self, step: Step, room: str) -> tuple[Step, Completeness]:
        quantity = _said(step).get("quantity") or step.about or "temperature"
        if not room and not names_a_place(step.slots):  # a chat is in no room
            step = replace(step, slots=(*step.slots, Slot("everywhere", True)))
        step = self.placed(replace(step, about=quantity), room)
        said = dict(step.slots)
        closed = names_a_place(step.slots) and ("period" in said or not _is_of_the_past(step))
        return step, Completeness.CLOSED if closed else Completeness.COULD_GO_ON

    def foresee(self, step: Step, room: str) -> Outcome:
        if step.missing:
            return self.ask_for_room(step)
        assert step.about
        latest = self._readings.by_room(step.about)
        if _is_of_the_past(step):  # the history cannot be read without waiting
            return Outcome("" if latest else self._past(step, room, {}))
        if "compare" in _said(step) and step.about != "presence":
            return Outcome(self._leader_now(step, latest))
        if _is_of_the_house(step) and step.about == "presence":
            return Outcome(self._occupied(step, latest))
        rooms = sorted(latest) if _is_of_the_house(step) else self.rooms(step, room)
        sentences = [self._present(step, name, latest.get(name)) for name in rooms]
        answer = _is_as_asked(step, [latest.get(name) for name in rooms])
        return Outcome(with_verdict(self.language, answer, self._in_brief(step, sentences)))

    async def carry_out(self, step: Step, room: str) -> Outcome:
        if step.missing or not _is_of_the_past(step):
            return self.foresee(step, room)
        assert step.about
        since, until, _ = self._period(step)
        rooms = self.rooms(step, room)
        only = rooms[0] if len(rooms) == 1 and not _is_of_the_house(step) else None
        summaries = await self._readings.summaries(step.about, since, until, only)
        return Outcome(self._past(step, room, summaries))

    def _present(self, step: Step, room: str, reading: Reading | None) -> str:
        if not reading:
            return self._say(step, "none", room=room)
        key = f"{step.about}"
        if step.about == "presence":
            key = "someone" if reading.value else "nobody"
        value = self._amount(step, reading.value)
        if reading.stale:
            age = self.language.duration(60 * round(reading.age_s / 60))
            key = f"stale_{key}" if step.about == "presence" else "stale"
            return self._say(step, key, room=room, value=value, age=age)
        return self._say(step, key, room=room, value=value)

    def _leader_now(self, step: Step, latest: Mapping[str, Reading]) -> str:
        fresh = {room: one.value for room, one in latest.items() if not one.stale}
        leader = self._leader(step, fresh, "leader") if fresh else self._say(step, "none_fresh")
        return leader + self._left_out(latest)

    def _leader(self, step: Step, values: Mapping[str, float], key: str, when: str = "") -> str:
        end = _said(step).get("end", "highest")
        best = self._amount(step, (min if end == "lowest" else max)(values.values()))
        rooms = [
            room for room, value in sorted(values.items()) if self._amount(step, value) == best
        ]
        most = self.wording.phrase(f"{end}_{step.about}")
        key = "only_room" if len(values) == 1 else key
        return self._say(
            step, key, rooms=self.the(rooms), count=len(rooms), most=most, value=best, when=when
        )

    def _occupied(self, step: Step, latest: Mapping[str, Reading]) -> str:
        fresh = {room: one.value for room, one in sorted(latest.items()) if not one.stale}
        if occupied := [room for room, value in fresh.items() if value]:
            text = self._say(step, "occupied", rooms=self.the(occupied))
        elif fresh:  # the other rooms have no sensor, so "nobody is home" would be a guess
            text = self._say(step, "unoccupied", rooms=self.the(list(fresh), "or"))
        else:
            text = self._say(step, "none_fresh")
        return text + self._left_out(latest)

    def _left_out(self, latest: Mapping[str, Reading]) -> str:
        stale = sorted(room for room, one in latest.items() if one.stale)
        return " " + self.wording.say("left_out", rooms=self.the(stale)) if stale else ""

    def _past(self, step: Step, room: str, summaries: Mapping[str, Summary]) -> str:
        said, (since, until, when) = _said(step), self._period(step)
        if "compare" in said and summaries and step.about != "presence":
            means = {name: summary.mean for name, summary in summaries.items()}
            return self._leader(step, means, "past_leader", when=f" {when}")
        rooms = sorted(summaries) if _is_of_the_house(step) else self.rooms(step, room)
        sentences = [self._summed_up(step, name, summaries.get(name), when) for name in rooms]
        length_s = min(until.timestamp(), self._now().timestamp()) - since.timestamp()
        patchy = any(
            summaries[r].measured_s < WELL_COVERED * length_s for r in rooms if r in summaries
        )
        return self._in_brief(step, sentences) + patchy * f" {self.wording.say('patchy')}"

    def _summed_up(self, step: Step, room: str, summary: Summary | None, when: str) -> str:
        if not summary:
            return self._say(step, "no_history", room=room, when=when)
        if step.about == "presence":
            minutes = max(1, round(summary.mean * summary.measured_s / 60))
            key, time = (
                "visited" if summary.highest else "unvisited",
                self.language.duration(60 * minutes),
            )
            return self._say(step, key, room=room, when=when, time=time)
        figures = {
            name: self._amount(step, getattr(summary, name))
            for name in ("lowest", "highest", "mean")
        }
        return self._say(step, _said(step).get("end", "range"), room=room, when=when, **figures)

    def _period(self, step: Step) -> tuple[datetime, datetime, str]:
        said = _said(step)
        if "span" in said:
            count = said.get("count", 1)
            seconds = min(LONGEST_PERIOD_S, float(count) * int(said["span"]))
            when = self.wording.phrase(f"last_{said['span']}_s", count=count, n=float(count))
            return *recent_period(seconds, self._now()), when
        name = said.get("period", "today")
        return *named_period(name, self._now()), self.wording.data["periods"].get(name, name)

    def _in_brief(self, step: Step, sentences: list[str]) -> str:
        if (more := len(sentences) - MOST_ROOMS_SAID) > 0:
            sentences = [*sentences[:MOST_ROOMS_SAID], self.wording.say("more", count=more)]
        return " ".join(sentences) or self._say(step, "none_at_all")

    def _amount(self, step: Step, value: float) -> str:
        unit = UNITS[_said(step).get("units", self._units)].get(step.about or "")
        return unit.say(self.language, value) if unit else ""

    def _say(self, step: Step, key: str, **values: object) -> str:
        return self.wording.say(key, quantity=self.wording.data["quantities"][step.about], **values)


def _said(step: Step) -> dict[str, Any]:
    """A word such as "coldest" gives both a quantity and an end of its range."""
    said = dict(step.slots)
    if "extreme" in said:
        said["end"], said["quantity"] = said["extreme"].split()
    return said


def _is_as_asked(step: Step, readings: Sequence[Reading | None]) -> bool | None:
    """The yes or no to "is anyone there?" and "is it empty?"."""
    fresh = [one.value for one in readings if one and not one.stale]
    if not (asked := _said(step).get("use")) or not (any(fresh) or len(fresh) == len(readings)):
        return None
    return any(fresh) is (asked == "occupied")


def _is_of_the_past(step: Step) -> bool:
    said = _said(step)
    return bool(said.keys() & {"period", "span", "was"}) or (
        "end" in said and "compare" not in said
    )


def _is_of_the_house(step: Step) -> bool:
    return bool(dict(step.slots).keys() & {"everywhere", "compare"})

"""From a sentence's slots to a trigger, and from a trigger back to words."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.readings import QUANTITIES
from roomtone_hub.language.language import Language, Wording
from roomtone_hub.language.names import Names
from roomtone_hub.language.patterns import Found, MatchAttempt, Reader, Slots
from roomtone_hub.language.time_reading import times
from roomtone_hub.language.time_said import Day, Repeat, When
from roomtone_hub.schedule.time_meaning import NoTime, Purpose, dates, on_calendar_days, resolve
from roomtone_hub.schedule.time_wording import time_wording
from roomtone_hub.skills.routines.triggers import (
    EVERY_DAY,
    OF_PEOPLE,
    DeviceState,
    Saying,
    SensorLimit,
    TimeOfDay,
    Trigger,
    Watched,
    able_to_be,
    is_measured,
    presence,
)
from roomtone_hub.skills.shared.rooms import names_a_place
from roomtone_hub.skills.shared.units import UNITS
from roomtone_hub.support.words import split_words

NEAR_CM = 50
LONGEST_OFFSET_S = 12 * 3600


class Unclear(Exception):
    """The words give no trigger. The message is spoken."""

    def __init__(self, reply: str, asks_for: str | None = None) -> None:
        super().__init__(reply)
        self.asks_for = asks_for


class TriggerWords:
    """Any thread may call it."""

    def __init__(
        self,
        language: Language,
        wording: Wording,
        house: House,
        units: str,
        now: Callable[[], datetime],
    ) -> None:
        self._language, self._house, self._units, self._now = language, house, units, now
        self._wording, self._say, self._phrase = wording, wording.say, wording.phrase
        self._index: tuple[Sequence[Device], Names[Device]] = (), Names(language, ())

    def readers(self) -> Mapping[str, Reader]:
        own = {
            "device": self._read_device,
            "negative": self._read_negative,
            "days": self._read_days,
        }
        return {**times(self._language).readers(), **own}

    def plain_words(self, written: str) -> list[str]:
        return [word for word in split_words(written) if word not in self._language.ignored]

    def key(self, phrase: str) -> str:
        """Spaces do not count, as "good night" is also written "goodnight"."""
        return "".join(self.plain_words(phrase))

    def quantity(self, slots: Slots) -> str | None:
        said = dict(slots)
        if "quantity" in said or "unit" in said:
            return str(said.get("quantity") or said["unit"])
        if "than" in said:
            return str(said["than"].split()[1])
        return "temperature" if said.keys() & {"units", "freezing", "minus"} else None

    def trigger(self, slots: Slots, room: str) -> tuple[Trigger, bool]:
        """With whether it is for one time only. Raises `Unclear`."""
        said = dict(slots)
        for_s, once = int(said.get("held", 0)), "once" in said
        if "unknown" in said:
            raise Unclear(self._say("no_device", name=said["unknown"]))
        if "saying" in said:
            return Saying(said["saying"]), False
        if "sun" in said:
            return self._by_the_sun(said)
        if "clock" in said:
            return self._by_the_clock(said["clock"]), False
        if "device" in said:
            device, state = self._device(slots, room)
            return DeviceState(device.id, self._name(device), state, for_s), once
        if "presence" in said:
            return presence(room, said["presence"] == "there", for_s), once
        if "near" in said:
            return SensorLimit(room, "proximity", False, NEAR_CM, for_s), once
        if not (quantity := self.quantity(slots)):
            raise Unclear(self._say("of_what"), asks_for="quantity")
        value, possible = self._limit(said, quantity), QUANTITIES[quantity]
        is_its_unit = said.get("unit", quantity) == quantity
        if value is None or not is_its_unit or not possible.lowest < value < possible.highest:
            raise Unclear(self._say("impossible"))
        return SensorLimit(room, quantity, _is_above(said), value, for_s), once

    def fits(self, slots: Slots, rooms: Sequence[str], trigger: Trigger, command: str) -> bool:
        """Whether all that the words say of a routine is true of this one."""
        said, stems = dict(slots), self._language.stems
        names = [self._name(one) for one in said.get("device", ())]
        names += rooms if names_a_place(slots) and not names else []
        in_command = any(set(stems(name)) <= set(stems(command)) for name in names)
        if "unknown" in said:
            return False
        if "phrase" in said:
            return isinstance(trigger, Saying) and self.key(trigger.words) == said["phrase"]
        if "sun" in said and not (isinstance(trigger, TimeOfDay) and trigger.since == said["sun"]):
            return False
        if "device" in said:
            if not (isinstance(trigger, DeviceState) and self._house.find([trigger.id])):
                return in_command and "state" not in said
            is_named = trigger.id in (one.id for one in self._placed(slots, rooms[0]))
            if "state" in said:
                return is_named and trigger.state in said["state"].split()
            return is_named or in_command
        quantity = "presence" if "presence" in said else self.quantity(slots)
        if not isinstance(trigger, SensorLimit):
            ids = [trigger.id] if isinstance(trigger, DeviceState) else []
            is_there = any(one.room in rooms for one in self._house.find(ids))
            is_about_a_sensor = quantity or said.keys() & {"side", "than"}
            return not is_about_a_sensor and (not names or in_command or is_there)
        limit = self._limit(said, trigger.quantity) if is_measured(trigger) else None
        return (
            quantity in (None, trigger.quantity)
            and (not names or in_command or trigger.room in rooms)
            and (not said.keys() & {"side", "than"} or _is_above(said) == trigger.above)
            and (limit is None or abs(limit - trigger.value) < 0.05)
        )

    def opening(self, trigger: Trigger, once: bool) -> str:
        """Such as "whenever the Back Door is open", or "at sunset every day"."""
        phrase = self._phrase
        if isinstance(trigger, Saying):
            return phrase("when_said", words=trigger.words)
        if not isinstance(trigger, TimeOfDay):
            key = "next_time" if once else "whenever"
            return phrase(key, condition=self.described(trigger, "when"))
        spoken, today = time_wording(self._language), self._now().date()
        moment = datetime.combine(today, time()) + timedelta(minutes=trigger.minutes)
        if trigger.since == "midnight":
            text = phrase("at", time=spoken.time(moment))
        elif trigger.minutes:
            length = self._language.duration(60 * abs(trigger.minutes))
            key = "after" if trigger.minutes > 0 else "before"
            text = phrase(key, length=length, time=phrase(trigger.since))
        else:
            text = phrase("at_sun", time=phrase(trigger.since))
        if not once:
            days = spoken.repeat(Repeat("week", 1, trigger.weekdays), moment)
        elif trigger.weekdays != EVERY_DAY:
            days = spoken.day(today + timedelta((trigger.weekdays[0] - today.weekday()) % 7), today)
        else:
            return phrase("once", time=text)
        return phrase("on_days", time=text, days=days)

    def described(self, trigger: Trigger, form: str, value: float | None = None) -> str:
        """`form` is "label", "when", "now" or "earlier". For "now", give a sensor's value."""
        assert isinstance(trigger, Watched)
        phrase = self._phrase
        put = self._say if form in ("now", "earlier") else phrase
        held = (
            phrase("held", length=self._language.duration(trigger.for_s)) if trigger.for_s else ""
        )
        if isinstance(trigger, DeviceState):
            is_a_person = trigger.state in OF_PEOPLE
            name = trigger.name if is_a_person else phrase("the_device", name=trigger.name)
            return put(f"device_{form}", name=name, state=phrase(trigger.state), held=held)
        if not is_measured(trigger):
            key = (
                "near" if trigger.quantity == "proximity" else "there" if trigger.above else "gone"
            )
            return put(f"{key}_{form}", room=trigger.room, held=held)
        return put(
            f"limit_{form}",
            quantity=phrase(trigger.quantity),
            room=trigger.room,
            side=phrase("over" if trigger.above else "under"),
            limit=self.amount(trigger.quantity, trigger.value, more_decimals=1),
            now=value is not None and self.amount(trigger.quantity, value),
            held=held,
        )

    def amount(self, quantity: str, value: float, more_decimals: int = 0) -> str:
        return UNITS[self._units][quantity].say(self._language, value, more_decimals)

    def _by_the_sun(self, said: Mapping[str, Any]) -> tuple[TimeOfDay, bool]:
        when: When = said.get("days", When())
        offset_s = int(said.get("by", 0)) * (-1 if said.get("offset") == "before" else 1)
        if abs(offset_s) > LONGEST_OFFSET_S or when.once:
            raise Unclear(self._say("odd_days"))
        trigger = TimeOfDay(said["sun"], round(offset_s / 60), self._weekdays(when))
        return trigger, not (when.repeat or "always" in said)

    def _by_the_clock(self, when: When) -> TimeOfDay:
        """Only the config has these, and there a time with no AM or PM is on the 24-hour clock."""
        if not when.face:
            raise Unclear(self._say("odd_days"))
        if not (when.half or when.part):
            when = replace(when, face=replace(when.face, on_24=True))
        when = replace(when, repeat=Repeat("week", 1, self._weekdays(when)), day=None)
        first = resolve(when, self._now(), Purpose.COMMAND)
        repeat = on_calendar_days(when, self._now(), Purpose.COMMAND)
        assert repeat
        return TimeOfDay("midnight", 60 * first.hour + first.minute, repeat.weekdays)

    def _weekdays(self, when: When) -> tuple[int, ...]:
        today, repeat = self._now().date(), when.repeat
        if repeat and not when.day and repeat.every == 1:
            if repeat.unit == "day" or (repeat.unit == "week" and repeat.weekdays):
                return repeat.weekdays or EVERY_DAY
        elif not repeat and when.day in (None, Day(0)):
            return EVERY_DAY
        elif not repeat and when.day:
            with suppress(NoTime):
                if 0 <= ((day := next(dates(when.day, today))) - today).days < 7:
                    return (day.weekday(),)
        raise Unclear(self._say("odd_days"))

    def _device(self, slots: Slots, room: str) -> tuple[Device, str]:
        said = dict(slots)
        named = self._placed(slots, room)
        for state in said["state"].split():
            if able := able_to_be(state, named):
                able = [one for one in able if one.room == room] or able
                if len(able) > 1:
                    raise Unclear(self._say("which_device", name=self._name(able[0])))
                return able[0], state
        name = self._phrase("the_device", name=self._name(said["device"][0]))
        raise Unclear(self._say("never_so", name=name, state=self._phrase(state)))

    def _placed(self, slots: Slots, room: str) -> list[Device]:
        return [
            one for one in dict(slots)["device"] if one.room == room or not names_a_place(slots)
        ]

    def _limit(self, said: Mapping[str, Any], quantity: str) -> float | None:
        if "freezing" in said:
            return 0 if quantity == "temperature" else None
        if "value" not in said:
            return None
        unit = UNITS[said.get("units", self._units)][quantity]
        return unit.to_metric(float(said["value"]) * (-1 if "minus" in said else 1))

    def _name(self, device: Device) -> str:
        """What opens is the "Back Door", and not the "Back Door Sensor"."""
        *first, last = device.name.split()
        data, is_a_door = self._wording.data, device.kind in (Kind.CONTACT, Kind.LOCK)
        parts = (
            data["door_parts"]
            if is_a_door
            else data["machine_parts"]
            if device.kind is Kind.SENSOR
            else ()
        )
        return " ".join(first) if first and last.lower() in parts else device.name

    def _read_device(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        if self._index[0] is not (devices := self._house.devices):
            named = [(name, one) for one in devices for name in self._names_of(one)]
            self._index = devices, Names(self._language, named)
        return self._index[1].read(reading, at)

    def _names_of(self, device: Device) -> Iterator[str]:
        room = " ".join(split_words(device.room))
        for written in (device.name, self._name(device), *device.aliases):
            yield (name := " ".join(split_words(written)))
            yield name.removeprefix(f"{room} ")

    def _read_days(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        for found in times(self._language).readers()["when"](reading, at):
            if not (found.value and found.value.is_exact):
                yield found

    def _read_negative(self, reading: MatchAttempt, at: int) -> Iterator[Found]:
        if (word := reading.words[at])[0] in "-\u2013" and word[1:]:
            for found in self._language.numbers.read(MatchAttempt([word[1:]]), 0):
                yield Found(at + 1, -found.value)


def _is_above(said: Mapping[str, Any]) -> bool:
    return str(said.get("side") or said["than"]).startswith("above")

"""Timers, alarms and reminders, to see and to change. They are the ones that speech sets."""

import uuid
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import date, datetime, time, tzinfo
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException
from pydantic import AfterValidator, Field, WithJsonSchema

from roomtone_hub.config.fields import Name, Room, Section
from roomtone_hub.home.speakers import Speakers
from roomtone_hub.language.language import Language
from roomtone_hub.language.time_said import Day, Face, Repeat, When
from roomtone_hub.schedule.agenda import Agenda, root_id
from roomtone_hub.schedule.appointment_store import Appointment
from roomtone_hub.schedule.time_meaning import NoTime, local_iso, resolve
from roomtone_hub.schedule.time_wording import time_wording
from roomtone_hub.schedule.timer_store import Timer
from roomtone_hub.schedule.timers import TimerService
from roomtone_hub.skills.shared.appointments import MOST_OF_A_KIND
from roomtone_hub.skills.shared.earshot import Earshot
from roomtone_hub.skills.timers.skill import LONGEST_S, MOST_TIMERS
from roomtone_hub.web.dashboard.lists import Line
from roomtone_hub.web.turns import CheckRoom

DAYS_A_WEEK = 7
# A reminder's words follow "This is your reminder".
LINKS = ("to ", "that ", "about ")

Seconds = Annotated[int, Field(strict=True, ge=1, le=LONGEST_S)]
Weekday = Annotated[int, Field(strict=True, ge=0, lt=DAYS_A_WEEK)]
Spoken = Annotated[Name, AfterValidator(str.lower)]  # as speech gives it, or speech cannot find it
# JSON Schema's own format for a time demands a zone.
_ON_A_CLOCK = WithJsonSchema({"type": "string", "pattern": r"^([01]\d|2[0-3])(:[0-5]\d){1,2}$"})


def _local(at: time) -> time:
    if at.tzinfo:
        raise ValueError("leave out the time zone, as it is always the house's")
    return at


class NewTimer(Section):
    room: Room
    seconds: Seconds
    name: Spoken | None = None


class TimerEdit(Section):
    seconds: Seconds | None = None  # left
    name: Spoken | None = None
    paused: Annotated[bool, Field(strict=True)] | None = None


class Timing(Section):
    """With neither a day nor weekdays, it is the next time that the clock shows this."""

    at: Annotated[time, AfterValidator(_local), _ON_A_CLOCK]
    day: Annotated[date, Field(ge=date(1970, 1, 1), lt=date(2200, 1, 1))] | None = None
    weekdays: frozenset[Weekday] = frozenset()  # Monday is 0


class NewAppointment(Section):
    kind: Literal["alarm", "reminder"]
    room: Room
    words: Line | None = None
    when: Timing


class AppointmentChange(Section):
    room: Room | None = None
    words: Line | None = None
    when: Timing | None = None


class ScheduleView:
    def __init__(
        self, timers: TimerService, speakers: Speakers, language: Language, zone: tzinfo
    ) -> None:
        self.timers, self.agenda, self._zone = timers, timers.agenda, zone
        self._spoken, self._earshot = time_wording(language), Earshot(language, speakers)

    def warning(self, room: str) -> dict[str, str]:
        """What speech would add, if the room has no speaker to ring."""
        text = self._earshot.with_warning("", room, self.agenda).strip()
        return {"warning": text} if text else {}

    def timers_now(self) -> list[dict[str, object]]:
        wall_lead = self.agenda.scheduler.wall_lead
        return [
            {
                "id": one.id,
                "room": one.room,
                "name": one.name,
                "total_s": one.total_seconds,
                "paused_with_s": one.seconds_left if one.counting_since is None else None,
                "ends": None if one.counting_since is None else one.left_at(-wall_lead),
                **self.warning(one.room),
            }
            for one in self.timers.timers
        ]

    def appointments_now(self) -> list[dict[str, object]]:
        def shown(one: Appointment) -> dict[str, object]:
            due = datetime.fromtimestamp(one.due, self._zone)
            first = datetime.fromisoformat(one.on_clock) if one.on_clock else due
            return {
                **{
                    key: getattr(one, key)
                    for key in ("id", "kind", "room", "words", "due", "state", "person")
                },
                "local": local_iso(due),
                "repeat": one.repeat and self._spoken.repeat(one.repeat, first),
                "weekdays": _weekdays(one.repeat, first),
                **({} if one.kind == "delay" else self.warning(one.room)),
            }

        return [shown(one) for one in sorted(self.agenda.appointments, key=lambda one: one.due)]


def timer_routes(view: ScheduleView, check_room: CheckRoom) -> APIRouter:
    routes, timers = APIRouter(prefix="/timers"), view.timers

    def find(id: str) -> Timer:
        if timer := next((one for one in timers.timers if one.id == id), None):
            return timer
        raise HTTPException(404, "That timer has ended or has been cancelled.")

    @routes.post("", status_code=201)
    async def add_timer(new: NewTimer) -> dict[str, str]:
        """Start a timer. The answer has a `warning` if the room has no speaker."""
        room, seconds = check_room(new.room), new.seconds
        async with timers.lock:
            if len(timers.timers) >= MOST_TIMERS:
                raise HTTPException(409, f"There are {MOST_TIMERS} timers. Cancel one first.")
            timer = Timer(_new_id(), room, new.name, seconds, seconds, seconds, timers.clock())
            await timers.change([timer], ())
        return {"id": timer.id, **view.warning(room)}

    @routes.patch("/{id}", status_code=204)
    async def change_timer(id: str, change: TimerEdit) -> None:
        """Pause, resume or rename a timer, or set the time that it has left."""
        async with timers.lock:
            timer, now = find(id), timers.clock()
            if (left := timer.left_at(now)) <= 0:
                raise HTTPException(409, "That timer has ended. Start a new one.")
            paused = timer.counting_since is None if change.paused is None else change.paused
            changed = replace(
                timer,
                name=change.name if "name" in change.model_fields_set else timer.name,
                total_seconds=round(timer.total_seconds - left + (change.seconds or left)),
                seconds_left=change.seconds or left,
                counting_since=None if paused else now,
            )
            await timers.change([changed], ())

    @routes.delete("/{id}", status_code=204)
    async def cancel_timer(id: str) -> None:
        """Cancel a timer."""
        async with timers.lock:
            await timers.change((), [find(id)])

    return routes


def appointment_routes(
    view: ScheduleView, check_room: CheckRoom, now: Callable[[], datetime]
) -> APIRouter:
    routes, agenda = APIRouter(prefix="/appointments"), view.agenda

    def find(id: str) -> Appointment:
        if found := next((one for one in agenda.appointments if one.id == id), None):
            return found
        raise HTTPException(404, "That is over, or has been cancelled.")

    @routes.post("", status_code=201)
    async def add_appointment(new: NewAppointment) -> dict[str, str]:
        """Set an alarm or a reminder. The answer has a `warning` if the room has no speaker."""
        room, words = check_room(new.room), _words(new.kind, new.words)
        async with _changing(agenda):
            if sum(one.kind == new.kind for one in agenda.appointments) >= MOST_OF_A_KIND:
                raise HTTPException(409, f"There are {MOST_OF_A_KIND} already. Cancel one first.")
            blank = Appointment(_new_id(), new.kind, room, words, None, 0, None, None, 0)
            await agenda.change([_timed(blank, new.when, now())], ())
        return {"id": blank.id, **view.warning(room)}

    @routes.patch("/{id}", status_code=204)
    async def change_appointment(id: str, change: AppointmentChange) -> None:
        """Change an alarm or a reminder. What is left out stays."""
        async with _changing(agenda):
            one = find(id)
            if one.kind == "delay":  # it may have been approved, for that very action and time
                raise HTTPException(409, "A delayed command can only be cancelled.")
            if change.room and change.room != one.room:
                one = replace(one, room=check_room(change.room))
            if "words" in change.model_fields_set and change.words != one.words:
                one = replace(one, words=_words(one.kind, change.words))
            if change.when:
                one = _timed(one, change.when, now())
            await agenda.change([one], ())

    @routes.delete("/{id}", status_code=204)
    async def cancel_appointment(id: str) -> None:
        """Cancel an alarm, a reminder or a delayed command."""
        async with _changing(agenda):
            find(id)
            gone = [one for one in agenda.appointments if id in (one.id, root_id(one))]
            await agenda.change((), gone)
            for one in gone:
                if one.kind != "delay" and one.due <= now().timestamp():
                    agenda.scheduler.hush(one.room)

    return routes


@asynccontextmanager
async def _changing(agenda: Agenda) -> AsyncIterator[None]:
    async with agenda.scheduler.lock:
        await agenda.scheduler.follow_wall_clock()
        yield


def _timed(appointment: Appointment, timing: Timing, now: datetime) -> Appointment:
    if timing.day and timing.weekdays:
        raise HTTPException(422, "Give a date or days of the week, not both.")
    repeat = Repeat("week", 1, tuple(sorted(timing.weekdays))) if timing.weekdays else None
    if len(timing.weekdays) == DAYS_A_WEEK:
        repeat = Repeat("day")
    day = Day((timing.day - now.date()).days) if timing.day else None
    try:
        first = resolve(
            When(face=Face(timing.at.hour, timing.at.minute, True), day=day, repeat=repeat), now
        )
    except NoTime:
        raise HTTPException(422, "That time has gone by. Choose a later one.") from None
    return replace(
        appointment,
        due=first.timestamp(),
        on_clock=local_iso(first),
        repeat=repeat,
        set_at=now.timestamp(),
        state="waiting",
    )


def _weekdays(repeat: Repeat | None, first: datetime) -> list[int]:
    """None, for a repeat that days of the week cannot describe."""
    if repeat and (repeat.unit, repeat.every) == ("day", 1):
        return list(range(DAYS_A_WEEK))
    is_weekly = repeat and (repeat.unit, repeat.every) == ("week", 1)
    return list(repeat.weekdays or [first.weekday()]) if repeat and is_weekly else []


def _words(kind: str, words: str | None) -> str | None:
    if kind != "reminder":
        return words and words.lower()
    if not words:
        raise HTTPException(422, "A reminder needs some words.")
    return words if words.lower().startswith(LINKS) else f"to {words}"


def _new_id() -> str:
    return uuid.uuid4().hex

"""Timers, alarms and reminders, to see and to change. They are the ones that speech sets."""

import math
import uuid
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import date, datetime, time, tzinfo
from functools import partial
from typing import Annotated, Literal, TypeVar

from fastapi import APIRouter, HTTPException, Response
from pydantic import AfterValidator, Field, WithJsonSchema

from roomtone_hub.actions.hooks import Hooks
from roomtone_hub.config.fields import Name, Room, Section
from roomtone_hub.language.language import Language
from roomtone_hub.language.time_said import Day, Face, Repeat, When
from roomtone_hub.satellites.switchboard import Switchboard
from roomtone_hub.schedule.agenda import SINGLE, Agenda, rings_after, root_id
from roomtone_hub.schedule.appointment_store import Appointment
from roomtone_hub.schedule.time_meaning import NoTime, local_iso, occurrences, resolve
from roomtone_hub.schedule.time_wording import time_wording
from roomtone_hub.schedule.timer_store import Timer
from roomtone_hub.schedule.timers import TimerService
from roomtone_hub.skills.reminders.skill import as_typed, linked
from roomtone_hub.skills.shared.appointments import MOST_OF_A_KIND, step_of_form
from roomtone_hub.skills.shared.earshot import Earshot
from roomtone_hub.skills.timers.decisions import LONGEST_S, MOST_TIMERS
from roomtone_hub.skills.timers.forms import step_to_cancel, step_to_edit, step_to_start
from roomtone_hub.understanding.plan import UNDO, Step
from roomtone_hub.web.dashboard.acting import between_hooks
from roomtone_hub.web.dashboard.lists import Line
from roomtone_hub.web.removed import Removed
from roomtone_hub.web.turns import CheckRoom

DAYS_A_WEEK = 7
YEARS = range(1970, 2200)
GONE_BY = "That time has gone by. Choose a later one."
TOO_LATE = "Its time has gone by. Set a new one."

Kept = TypeVar("Kept", Timer, Appointment)
Weekday = Annotated[int, Field(strict=True, ge=0, lt=DAYS_A_WEEK)]
Spoken = Annotated[Name, AfterValidator(str.lower)]  # as speech gives it, or speech cannot find it
# JSON Schema's own format for a time demands a zone.
_ON_A_CLOCK = WithJsonSchema({"type": "string", "pattern": r"^([01]\d|2[0-3])(:[0-5]\d){1,2}$"})


def _local(at: time) -> time:
    if at.tzinfo:
        raise ValueError("leave out the time zone, as it is always the house's")
    return at


def _within_reach(day: date) -> date:
    if day.year not in YEARS:
        raise ValueError(f"must be in a year from {YEARS[0]} to {YEARS[-1]}")
    return day


def _not_too_long(seconds: int) -> int:
    if seconds > LONGEST_S:
        raise ValueError(f"a timer runs for {LONGEST_S // 3600} hours at most. Set a reminder")
    return seconds


Seconds = Annotated[
    int,
    Field(strict=True, ge=1, json_schema_extra={"maximum": LONGEST_S}),
    AfterValidator(_not_too_long),
]
ClockTime = Annotated[time, AfterValidator(_local), _ON_A_CLOCK]


class NewTimer(Section):
    room: Room
    seconds: Seconds
    name: Spoken | None = None


class TimerEdit(Section):
    seconds: Seconds | None = None  # left
    name: Spoken | None = None
    paused: Annotated[bool, Field(strict=True)] | None = None


class Timing(Section):
    """With neither a day nor weekdays, it is the next time that the clock shows this.

    With both, it repeats from that day on.
    """

    at: ClockTime
    day: Annotated[date, AfterValidator(_within_reach)] | None = None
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
    at: ClockTime | None = None  # in place of `when`: a new time on the same days


class ScheduleView:
    def __init__(
        self, timers: TimerService, speakers: Switchboard, language: Language, zone: tzinfo
    ) -> None:
        self.timers, self.agenda, self._zone = timers, timers.agenda, zone
        self._spoken, self._earshot = time_wording(language), Earshot(language, speakers)
        self._speakers, self.language = speakers, language

    def ringing(self) -> dict[str, str]:
        """The ids of what rings or waits to, each with the room that it is for."""
        return {ring.id: ring.for_room or "" for ring in self._speakers.rings()}

    def _with_ringing(
        self, kept: Sequence[Kept], rang_in: Callable[[str], Kept | None]
    ) -> list[Kept]:
        """One that has been heard is done with, but it is listed for as long as it sounds."""
        listed = {one.id: one for one in kept}
        for id, room in self.ringing().items():
            if (rang := rang_in(room)) and rang.id == id:
                listed.setdefault(id, rang)
        return list(listed.values())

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
            for one in self._with_ringing(self.timers.timers, self.timers.just_rang)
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
                "typed": one.words and as_typed(one.words, self.language),
                "local": local_iso(due),
                "repeat": one.repeat and self._spoken.repeat(one.repeat, first),
                "weekdays": _weekdays(one.repeat, first),
                **({} if one.kind == "delay" else self.warning(one.room)),
            }

        rang_in = partial(self.agenda.last_ring, within_s=math.inf)
        listed = self._with_ringing(self.agenda.appointments, rang_in)
        return [shown(one) for one in sorted(listed, key=lambda one: one.due)]

    def described(self, one: Appointment) -> str:
        due = datetime.fromtimestamp(one.due, self._zone)
        kind = "command" if one.kind == "delay" else one.kind
        words = f": {as_typed(one.words, self.language)}" if one.words else ""
        return f"The {self._spoken.time(due)} {kind}{words}"


def timer_routes(
    view: ScheduleView, check_room: CheckRoom, removed: Removed, hooks: Hooks
) -> APIRouter:
    routes, timers = APIRouter(prefix="/timers"), view.timers

    async def keep(timer: Timer, step: Step) -> None:
        await between_hooks(hooks, partial(timers.change, [timer], ()), step, timer.room)

    def find(id: str) -> Timer:
        if timer := next((one for one in timers.timers if one.id == id), None):
            return timer
        raise HTTPException(404, "That timer has ended or has been cancelled.")

    def need_room_for_one() -> None:
        if len(timers.timers) >= MOST_TIMERS:
            raise HTTPException(409, f"There are {MOST_TIMERS} timers. Cancel one first.")

    @removed.restorer
    async def put_back(timer: Timer) -> None:
        """It has gone on counting."""
        async with timers.lock:
            if timers.left(timer) <= 0:
                raise HTTPException(409, TOO_LATE)
            need_room_for_one()
            await keep(timer, Step(UNDO))

    @routes.post("", status_code=201)
    async def add_timer(new: NewTimer) -> dict[str, str]:
        """Start a timer. The answer has a `warning` if the room has no speaker."""
        room, seconds = check_room(new.room), new.seconds
        async with timers.lock:
            need_room_for_one()
            timer = Timer(_new_id(), room, new.name, seconds, seconds, seconds, timers.clock())
            await keep(timer, step_to_start(timer))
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
            await keep(changed, step_to_edit(changed, change.seconds, change.paused))

    @routes.delete("/{id}", status_code=204)
    async def cancel_timer(id: str, response: Response) -> None:
        """Cancel a timer."""
        async with timers.lock:
            cancel = partial(timers.change, (), [timer := find(id)])
            await between_hooks(hooks, cancel, step_to_cancel(timer), timer.room)
        name = timer.name or view.language.duration(timer.total_seconds)
        removed.keep(response, f"The timer for {name}", partial(put_back, timer))

    return routes


def appointment_routes(
    view: ScheduleView,
    check_room: CheckRoom,
    now: Callable[[], datetime],
    removed: Removed,
    hooks: Hooks,
) -> APIRouter:
    routes, agenda = APIRouter(prefix="/appointments"), view.agenda

    async def keep(one: Appointment, verb: Literal["set", "move"]) -> None:
        change = partial(agenda.change, [one], ())
        await between_hooks(hooks, change, step_of_form(one, verb), one.room)

    def find(id: str) -> Appointment:
        if found := next((one for one in agenda.appointments if one.id == id), None):
            return found
        raise HTTPException(404, "That is over, or has been cancelled.")

    def worded(one: Appointment, words: str | None) -> Appointment:
        if one.kind != "reminder":
            return replace(one, words=words and words.lower())
        if not words:
            raise HTTPException(422, "A reminder needs some words.")
        return replace(one, words=linked(words, view.language), language=view.language.code)

    @removed.restorer
    async def put_back(gone: Sequence[Appointment]) -> None:
        """What fell due meanwhile does not happen late: a series goes on from its next time."""
        async with _changing(agenda):
            times = ((one, next(rings_after(one, now().timestamp(), now()), None)) for one in gone)
            if not (back := [replace(one, due=due) for one, due in times if due]):
                raise HTTPException(409, TOO_LATE)
            await between_hooks(hooks, partial(agenda.change, back, ()), Step(UNDO), back[0].room)

    @routes.post("", status_code=201)
    async def add_appointment(new: NewAppointment) -> dict[str, str]:
        """Set an alarm or a reminder. The answer has a `warning` if the room has no speaker."""
        room = check_room(new.room)
        async with _changing(agenda):
            if sum(one.kind == new.kind for one in agenda.appointments) >= MOST_OF_A_KIND:
                raise HTTPException(409, f"There are {MOST_OF_A_KIND} already. Cancel one first.")
            blank = Appointment(_new_id(), new.kind, room, None, None, 0, None, None, 0)
            await keep(_timed(worded(blank, new.words), new.when, now()), "set")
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
                one = worded(one, change.words)
            if change.when:
                one = _timed(one, change.when, now())
            elif change.at:
                one = _moved_to(one, change.at, now())
            await keep(one, "move")

    @routes.delete("/{id}", status_code=204)
    async def cancel_appointment(id: str, response: Response) -> None:
        """Cancel an alarm, a reminder or a delayed command. If it is ringing, that stops."""
        async with _changing(agenda):
            named, ringing = find(id), view.ringing()
            gone = [one for one in agenda.appointments if id in (one.id, root_id(one))]
            cancel = partial(agenda.change, (), gone)
            await between_hooks(hooks, cancel, step_of_form(named, "cancel"), named.room)
            for ring in {id, id + SINGLE} & ringing.keys():
                agenda.scheduler.hush(ringing[ring])
        removed.keep(response, view.described(named), partial(put_back, gone))

    return routes


@asynccontextmanager
async def _changing(agenda: Agenda) -> AsyncIterator[None]:
    async with agenda.scheduler.lock:
        await agenda.scheduler.follow_wall_clock()
        yield


def _timed(appointment: Appointment, timing: Timing, now: datetime) -> Appointment:
    if timing.day and timing.day < now.date():
        raise HTTPException(422, GONE_BY)
    repeat = Repeat("week", 1, tuple(sorted(timing.weekdays))) if timing.weekdays else None
    if len(timing.weekdays) == DAYS_A_WEEK:
        repeat = Repeat("day")
    day = Day((timing.day - now.date()).days) if timing.day else None
    try:
        first = resolve(
            When(face=Face(timing.at.hour, timing.at.minute, True), day=day, repeat=repeat), now
        )
    except NoTime:
        raise HTTPException(422, GONE_BY) from None
    return replace(
        appointment,
        due=first.timestamp(),
        on_clock=local_iso(first),
        repeat=repeat,
        set_at=now.timestamp(),
        state="waiting",
    )


def _moved_to(one: Appointment, at: time, now: datetime) -> Appointment:
    """A series keeps its first day, from which every other week or the 31st is counted."""
    due = datetime.fromtimestamp(one.due, now.tzinfo)
    if not one.repeat:
        return _timed(one, Timing(at=at, day=due.date()), now)
    day = datetime.fromisoformat(one.on_clock) if one.on_clock else due
    first = datetime.combine(day, at.replace(second=0), now.tzinfo)
    return replace(
        one,
        due=next(occurrences(one.repeat, first, now.timestamp())),
        on_clock=one.on_clock and local_iso(first),
        set_at=now.timestamp(),
    )


def _weekdays(repeat: Repeat | None, first: datetime) -> list[int]:
    """None, for a repeat that days of the week cannot describe."""
    if repeat and (repeat.unit, repeat.every) == ("day", 1):
        return list(range(DAYS_A_WEEK))
    is_weekly = repeat and (repeat.unit, repeat.every) == ("week", 1)
    return list(repeat.weekdays or [first.weekday()]) if repeat and is_weekly else []


def _new_id() -> str:
    return uuid.uuid4().hex

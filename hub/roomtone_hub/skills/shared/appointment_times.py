"""When an appointment is due, in words."""

from collections.abc import Callable, Sequence
from datetime import date, datetime

from roomtone_hub.language.language import Language, Wording
from roomtone_hub.schedule.appointment_store import Appointment
from roomtone_hub.schedule.time_meaning import STEADY_S
from roomtone_hub.schedule.time_wording import time_wording


class AppointmentTimes:
    def __init__(self, language: Language, wording: Wording, now: Callable[[], datetime]) -> None:
        self._language, self._wording, self._now = language, wording, now
        self._spoken = time_wording(language)

    def time_of(self, appointment: Appointment) -> str:
        """Such as "7 AM tomorrow" or "7 AM every weekday"."""
        now = self._now()
        due = datetime.fromtimestamp(appointment.due, now.tzinfo)
        if not (repeat := appointment.repeat):
            return self._spoken.moment(due, now.date())
        first = datetime.fromisoformat(appointment.on_clock) if appointment.on_clock else due
        text = self._spoken.repeating(repeat, due if repeat.unit in STEADY_S else first)
        # A skipped day, a later start or every other week would otherwise go unsaid.
        is_unusual = (repeat.unit not in STEADY_S and repeat.every > 1) or (
            repeat.unit == "day" and (due.date() - now.date()).days > 1
        )
        left_out = [day for day in map(date.fromisoformat, repeat.skipped) if day >= now.date()]
        if is_unusual:
            text = self._spoken.starting(text, due.date(), now.date())
            left_out = [day for day in left_out if day > due.date()]
        return (
            self._wording.phrase("except", time=text, days=self.days(left_out))
            if left_out
            else text
        )

    def due(self, appointment: Appointment) -> str:
        """Its time, with the day unless that is today."""
        now = self._now()
        due = datetime.fromtimestamp(appointment.due, now.tzinfo)
        return (
            self._spoken.time(due)
            if due.date() == now.date()
            else self._spoken.moment(due, now.date())
        )

    def promise(self, new: Appointment) -> str:
        """Such as "in 10 minutes" or "at 7 AM tomorrow"."""
        if new.on_clock or new.repeat:
            return self._wording.phrase("at", time=self.time_of(new))
        return self._wording.phrase("in", time=self._language.duration(round(new.due - new.set_at)))

    def day(self, day: date) -> str:
        return self._spoken.day(day, self._now().date())

    def days(self, days: Sequence[date]) -> str:
        if len(days) <= 2:
            return self._language.listed([self.day(day) for day in days])
        first, last = (self._spoken.full_date(days[at], self._now().date()) for at in (0, -1))
        return self._wording.phrase("days", count=len(days), first=first, last=last)

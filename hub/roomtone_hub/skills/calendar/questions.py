"""The answers to questions, from the local copies."""

from roomtone_hub.skills.calendar.calendars import Calendar
from roomtone_hub.skills.calendar.request import Request


def answer(request: Request) -> list[str]:
    """Its sentences. Raises `Incomplete`."""
    calendars = request.calendars()
    is_about_one = request.step.about in ("when", "next", "length", "where", "until")
    text, found = (_one_event if is_about_one else _agenda)(request, calendars)
    return [text, *request.report.doubts(calendars, not found)]


def _one_event(request: Request, calendars: list[Calendar]) -> tuple[str, bool]:
    if not (entry := next(request.entries(calendars), None)):
        return request.wording.say("no_such"), False
    return request.report.one_event(entry.event, request.step.about), True


def _agenda(request: Request, calendars: list[Calendar]) -> tuple[str, bool]:
    period, report, about = request.period(), request.report, request.step.about
    everything = (one.copy.listing.events for one in calendars if one.copy)
    within = (one for some in everything for one in some if period.has(one))
    events = sorted({one[:3]: one for one in within}.values())  # two calendars may share one
    if about in ("free", "rest"):
        stamp = request.now.timestamp()
        events = [one for one in events if one.end > stamp]
    if about != "free":
        return report.agenda(events, period), bool(events)
    if busy := [one for one in events if one.is_busy]:
        return report.agenda(busy, period), True
    free = request.wording.say("free", period=report.period(period))
    return f"{free} {report.agenda(events, period)}" if events else free, False

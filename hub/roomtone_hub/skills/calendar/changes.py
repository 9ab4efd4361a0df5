"""Working out a change, and the question that reads it back. Nothing is written here."""

from typing import NamedTuple

from roomtone_hub.actions.skill import Outcome
from roomtone_hub.schedule.time_meaning import NoTime
from roomtone_hub.skills.calendar.calendars import Calendar
from roomtone_hub.skills.calendar.events import ADD, CANCEL, LONGEST_TITLE, Event
from roomtone_hub.skills.calendar.finding import Entry
from roomtone_hub.skills.calendar.request import Incomplete, Request
from roomtone_hub.skills.calendar.times import moved, new_event, repeat_in
from roomtone_hub.skills.shared.appointments import AT
from roomtone_hub.understanding.plan import Step

AGREEMENT = "agreement"
MOST_CHOICES = 4


class Change(NamedTuple):
    calendar: Calendar
    old: Event | None
    new: Event | None


def verb_of(step: Step) -> str:
    return step.intent.partition(".")[2]


def propose(request: Request) -> tuple[Outcome, Change | None]:
    """With no change, the outcome says why or asks for more."""
    say, report, verb = request.wording.say, request.report, verb_of(request.step)
    try:
        calendar, old, new = change = (_addition if verb == ADD else _alteration)(request, verb)
    except Incomplete as incomplete:
        return incomplete.outcome, None
    except NoTime as error:
        fails = error.why == "series"
        return Outcome(say(error.why), None if fails else AT, failed=fails), None
    event = report.in_full(old) if old else new and report.in_full(new, with_end=True)
    question = say(f"ask_{verb}", name=calendar.name, event=event, time=new and report.time(new))
    if old and old.repeats:
        question = f"{say('only_this_one')} {question}"
    elif new and new.rule and (repeat := repeat_in(request.step.slots, request.now)):
        question = f"{report.series(new, repeat)} {question}"
    return Outcome(question, asks_for=AGREEMENT), change


def _addition(request: Request, verb: str) -> Change:
    if not (calendars := [one for one in request.calendars() if one.allows(verb)]):
        raise request.refusal("read_only")
    if not (words := request.step.name):
        raise request.question("call_it", "title")
    is_shared = "shared" in request.said
    calendar = max(calendars, key=lambda one: bool(one.person) != is_shared)
    title = (words[0].upper() + words[1:])[:LONGEST_TITLE]
    return Change(calendar, None, new_event(title, request.step.slots, request.now))


def _alteration(request: Request, verb: str) -> Change:
    calendars, report = request.calendars(), request.report
    choices: dict[object, Entry] = {}  # of a series, the next
    for entry in request.entries([one for one in calendars if one.allows(verb)]):
        choices.setdefault(entry.event.title if entry.event.repeats else entry.event[:3], entry)
        if len(choices) > MOST_CHOICES:
            raise request.question("which", "name")
    if len(choices) > 1:
        few = [report.in_full(one.event) for one in choices.values()]
        raise request.question("which_of", "name", events=request.language.listed(few, "or"))
    if not choices:
        if any(request.entries([one for one in calendars if not one.allows(verb)])):
            raise request.refusal("read_only")
        raise request.refusal("no_such", *report.doubts(calendars, True))
    ((old, calendar),) = choices.values()
    new = None if verb == CANCEL else moved(old, request.step.slots, request.now)
    return Change(calendar, old, new)

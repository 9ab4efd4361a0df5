"""How much CPU a question takes, from its words to its reply, with a large calendar."""

import asyncio
import random
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import typer

from benchmarks.report import percentile, report
from roomtone_hub.app.responder import build_responder, dry_services
from roomtone_hub.config import Config
from roomtone_hub.home.house import House
from roomtone_hub.language.language import load_language

app = typer.Typer()

NOW = datetime(2027, 3, 10, 15, 5, tzinfo=UTC)
KINDS = ["meeting", "piano lesson", "dentist", "lunch", "review", "call", "football", "party"]
QUESTIONS = [
    "what's on today",
    "what's on my calendar next week",
    "what's on the calendar next month",
    "am I free tomorrow afternoon",
    "when is my next appointment",
    "when is the piano lesson with {name}",
    "what does my day look like",
    "cancel my 3 o'clock appointment",
    "cancel my 3:17 appointment",  # which is not there
    "move the review with {name} to Friday at 4",
]


def made_up_calendar(
    count: int, names: list[str], chance: random.Random, now: datetime = NOW
) -> str:
    """All are in the coming year, and one in fifty repeats every week as well."""
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0"]
    for number in range(count):
        start = now.replace(minute=0) + timedelta(hours=chance.randrange(365 * 24))
        lines += ["BEGIN:VEVENT", f"UID:{number}", "DURATION:PT1H"]
        lines += [f"DTSTART;TZID=Europe/London:{start:%Y%m%dT%H%M%S}"]
        lines += [f"SUMMARY:{chance.choice(KINDS)} with {chance.choice(names)}"]
        lines += ["RRULE:FREQ=WEEKLY"] * (number % 50 == 0) + ["END:VEVENT"]
    return "\r\n".join([*lines, "END:VCALENDAR"])


async def measure(folder: Path, events: int) -> dict[str, float | None]:
    chance = random.Random(0)
    syllables = [start + vowel for start in "bdfklmnprstv" for vowel in "aeio"]
    names = ["".join(chance.choices(syllables, k=3)) for _ in range(3000)]
    (file := folder / "large.ics").write_text(made_up_calendar(events, names, chance))
    settings = {"data_dir": folder, "timezone": "Europe/London"}
    config = Config.model_validate(settings | {"calendar": [{"name": "Large", "url": str(file)}]})
    now = NOW.astimezone(config.zone)
    services = await dry_services(config, load_language(), House(["kitchen"]), lambda: now)
    (calendar,) = services.calendars
    began = time.process_time()
    await calendar.refresh()
    reading_s = time.process_time() - began
    assert calendar.copy, calendar.trouble
    responder, spent = build_responder(services), []
    responder.plan("what is the capital of Peru", "kitchen")  # a hub warms up as it starts
    for question in QUESTIONS * 20:
        began = time.process_time()
        plan = responder.plan(question.format(name=chance.choice(names)), "kitchen")
        responder.foresee(plan)
        spent.append(1000 * (time.process_time() - began))
    return {
        "events": events,
        "occurrences": len(calendar.copy.listing.events),
        "reading_cpu_in_the_hub_s": reading_s,
        "median_ms": percentile(spent, 50),
        "p95_ms": percentile(spent, 95),
        "slowest_ms": percentile(spent, 100),
    }


@app.command()
def main(events: int = 10_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        report("Calendar", asyncio.run(measure(Path(folder), events)), {"p95_ms": "<= 50"})

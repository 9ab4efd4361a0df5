"""The steps that the page's forms stand for."""

from roomtone_hub.schedule.timer_store import Timer
from roomtone_hub.understanding.plan import Step


def step_to_start(timer: Timer) -> Step:
    return Step("timer.set", seconds=round(timer.total_seconds), name=timer.name)


def step_to_edit(timer: Timer, seconds: int | None, paused: bool | None) -> Step:
    if seconds:
        return Step("timer.change", seconds=seconds, name=timer.name)
    intent = {True: "timer.pause", False: "timer.resume", None: "timer.rename"}[paused]
    return Step(intent, name=timer.name)


def step_to_cancel(timer: Timer) -> Step:
    return Step("timer.cancel", name=timer.name)

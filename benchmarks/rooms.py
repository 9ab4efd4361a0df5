"""Whether the nearest room answers, and it alone, when two satellites hear one person.

Real "alexa" recordings, each followed by a real command, are said in one of two measured living
rooms. The other hears them muffled and 6 to 15 dB quieter. Everything favours the wrong one: its
microphone has 6 to 18 dB more gain, so the voice is often louder there, and the near one's Wi-Fi
adds 150 ms each way, so the far one reports first. The two rooms change parts every ten trials.

Of the trials in which either light came on, `right_room` is the share that the near room alone took
up, understood or not. `duplicates` counts those that were taken up twice.

`lone_delay_ms` is the median of how much later a reply comes when another satellite is connected
but out of earshot, against a hub with one satellite. Each of the two runs has a new hub.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import typer

from benchmarks import staging
from benchmarks.clips import load_recordings
from benchmarks.report import percentile, report
from benchmarks.staging import share
from roomtone_sim.air import Acoustics
from roomtone_sim.exchange import was_taken_up
from roomtone_sim.home import home_around, private_hub
from roomtone_sim.people import Clip

TRIALS = 100
LONE_TRIALS = 15
TRIALS_A_LAYOUT = 10
NEAR_WIFI_DELAY_MS = 150
WALLS_DB = (6, 9, 12, 15)
FAR_EXTRA_GAINS_DB = (12, 18, 6)

TARGETS = {"right_room": ">= 0.97", "duplicates": "0", "lone_delay_ms": "<= 32"}

app = typer.Typer(add_completion=False)


@dataclass(frozen=True)
class Trial:
    near: str
    woke: set[str]
    answered: list[str]


@app.command()
def rooms(data: staging.DataFolder, limit: staging.Limit = None) -> None:
    """Speak where two satellites can hear."""
    count = min(limit or TRIALS, TRIALS)
    wake_words = staging.spread(load_recordings(data / "wake", "alexa"), count)
    commands = staging.spread(load_recordings(data / "commands", "home"), count)
    pairs = zip(map(staging.words_of, wake_words), itertools.cycle(map(staging.words_of, commands)))
    clips = list(itertools.starmap(staging.addressed, pairs))
    report("Rooms", staging.simulate(_measure(staging.living_room(data), clips)), TARGETS)


async def _measure(acoustics: Acoustics, clips: Sequence[Clip]) -> dict[str, Any]:
    trials = await _contested(acoustics, clips)
    heard = [trial for trial in trials if trial.woke]
    few = staging.spread(clips, LONE_TRIALS)
    only, among = [await _reply_times(acoustics, few, satellites) for satellites in (1, 2)]
    delays = [b - a for a, b in zip(only, among, strict=True) if a is not None and b is not None]
    return {
        "trials": len(trials),
        "none_woke": len(trials) - len(heard),
        "both_woke": sum(len(trial.woke) == 2 for trial in heard),
        "right_room": share([set(trial.answered) == {trial.near} for trial in heard]),
        "duplicates": sum(len(trial.answered) > 1 for trial in heard),
        "unanswered": sum(not trial.answered for trial in heard),
        "lone_reply_ms_p50": percentile([ms for ms in only if ms is not None], 50),
        "lone_delay_ms": percentile(delays, 50),
    }


async def _contested(acoustics: Acoustics, clips: Sequence[Clip]) -> list[Trial]:
    trials = []
    async with private_hub(staging.house_config("alexa")) as hub:
        for layout, first in enumerate(range(0, len(clips), TRIALS_A_LAYOUT)):
            extra_db = FAR_EXTRA_GAINS_DB[layout % len(FAR_EXTRA_GAINS_DB)]
            names = ("kitchen", "office") if layout % 2 else ("office", "kitchen")
            async with home_around(hub, seed=layout) as home:
                near, far = [
                    await home.add_room(name, replace(acoustics, microphone_gain_db=gain_db))
                    for name, gain_db in zip(names, (-extra_db / 2, extra_db / 2), strict=True)
                ]
                near.wifi.delay_ms = NEAR_WIFI_DELAY_MS
                home.house.adjoin(near, far, WALLS_DB[layout % len(WALLS_DB)])
                for clip in clips[first : first + TRIALS_A_LAYOUT]:
                    await home.house.settle()
                    exchange = await staging.trial(home, near, clip)
                    began = exchange.said[0].utterance.start
                    woke = {room.name for room in (near, far) if room.wakes(began)}
                    answered = [turn.room for turn in exchange.turns if was_taken_up(turn)]
                    if answered != [near.name]:
                        staging.explain(f"Said in the {near.name}", exchange.turns)
                    trials.append(Trial(near.name, woke, answered))
    return trials


async def _reply_times(
    acoustics: Acoustics, clips: Sequence[Clip], satellites: int
) -> list[int | None]:
    async with private_hub(staging.house_config("alexa")) as hub, home_around(hub) as home:
        room, *_ = [await home.add_room(name, acoustics) for name in staging.ROOMS[:satellites]]
        await home.house.settle()
        return [(await staging.trial(home, room, clip)).said[0].reply_ms for clip in clips]

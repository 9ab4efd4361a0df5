"""Whether talking over a reply stops it, and whether nothing else does.

The hub speaks replies of 5 to 8 s that may be talked over, in a measured living room, through a
loudspeaker that distorts and whose clock drifts by up to 50 ppm. Every tenth reply comes from a
newly started satellite, whose echo canceller knows nothing of the room.

Undisturbed: a false pause is the light turning to listening, and a false cancel is a reply that the
hub does not finish. With a TV, read speech plays 10 dB below the echo from 10 s before the first
reply, and an action is any step that the hub takes on it.

Talked over: a real voice (home commands, "stop", and coffee orders, which mean nothing to the hub)
begins 0.5 to 2.5 s into the reply, as loud at the microphone as the echo is. `silence_ms` runs from
its first sound to the last sample that the satellite plays before it stays silent (a pause that
ends while they still talk does not count); a sound card's buffer adds to that. A talker is missed
if that takes over 1 s, or if the reply is played to its end after all. Misses stay in the
percentiles. A reply that was `silent_already` has no time, and counts as a miss. This is repeated
10 dB quieter, and with the TV on, so that a satellite cannot do well with a TV by going deaf.
"""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import typer

from benchmarks import staging
from benchmarks.clips import load_recordings
from benchmarks.report import percentile, report
from benchmarks.staging import share
from roomtone_hub.app.hub import Hub
from roomtone_sim.air import Acoustics
from roomtone_sim.exchange import TurnWatch
from roomtone_sim.home import Home, home_around, private_hub
from roomtone_sim.people import Clip
from roomtone_sim.playback import Playback
from roomtone_sim.room import Room, Utterance, now, until
from roomtone_sim.sound import Wave

ROOM = "living room"
REPLIES_TRIED = 100
SIDE_TALKERS = 30  # for the figures that have no target
REPLIES_A_BOOT = 10
SILENT_WITHIN_MS = 1000
TV_LEAD_S = 10

REPLIES = (
    "Tomorrow starts cloudy with a light wind, and showers will spread from the west by evening.",
    "You have three timers running, and the first of them will finish in about twelve minutes.",
    "The kitchen lights are on, the bedroom lights are off, and the hall is at forty percent.",
    "Your shopping list has bread, two kinds of cheese, washing powder and a bag of oranges.",
    "Octopuses have three hearts, and two of them stop beating whenever the animal is swimming.",
    "To make the sauce, melt the butter slowly, stir in the flour, then add the warm milk.",
    "The next train leaves at a quarter past eight from platform four, and it is running on time.",
)

TARGETS = {
    "silence_ms_p50": "<= 250",
    "missed": "<= 0.03",
    "false_cancels": "<= 0.01",
    "false_pauses": "<= 0.05",
    "false_cancels_tv": "<= 0.05",
    "false_pauses_tv": "<= 0.10",
    "tv_actions": "0",
    "talker_with_tv.missed": "<= 0.20",
}

app = typer.Typer(add_completion=False)


@dataclass(frozen=True)
class Trial:
    paused: bool
    cancelled: bool
    actions: int
    silence_ms: float | None

    @property
    def missed(self) -> bool:
        return not self.cancelled or self.silence_ms is None or self.silence_ms > SILENT_WITHIN_MS


@dataclass(frozen=True)
class Stage:
    hub: Hub
    acoustics: Acoustics
    echo_db: float
    seed: int

    async def trials(
        self, talkers: Sequence[Clip | None], below_db: float = 0, tv: Wave | None = None
    ) -> list[Trial]:
        trials = []
        for first in range(0, len(talkers), REPLIES_A_BOOT):
            seed = self.seed * REPLIES_TRIED + first
            chance = random.Random(seed)
            acoustics = replace(self.acoustics, drift_ppm=chance.uniform(-50, 50))
            async with home_around(self.hub, seed=seed) as home:
                room = await home.add_room(ROOM, acoustics)
                if tv is not None:
                    programme = np.roll(tv, chance.randrange(len(tv)))
                    await room.turn_on(programme, self.echo_db - staging.TV_BELOW_DB)
                    await asyncio.sleep(TV_LEAD_S)
                for talker in talkers[first : first + REPLIES_A_BOOT]:
                    trials.append(await _trial(home, room, talker, self.echo_db - below_db, chance))
        return trials


@app.command()
def barge_in(
    data: staging.DataFolder,
    limit: staging.Limit = None,
    seed: staging.Seed = 0,
    pace: staging.Pace = 1,
) -> None:
    """Talk over replies, and leave others undisturbed."""
    count = min(limit or REPLIES_TRIED, REPLIES_TRIED)
    commands = data / "commands"
    recordings = load_recordings(commands, "home") + staging.spread(
        load_recordings(commands, "coffee"), REPLIES_TRIED // 2
    )
    recordings += [each for each in load_recordings(commands, "words") if each.text == "stop"]
    talkers = [staging.words_of(each) for each in staging.spread(recordings, count)]
    measuring = _measure(staging.living_room(data), talkers, count, staging.television(data), seed)
    report("Talking over a reply", staging.simulate(measuring, pace), TARGETS)


async def _measure(
    acoustics: Acoustics, talkers: Sequence[Clip], count: int, tv: Wave, seed: int
) -> dict[str, Any]:
    few = staging.spread(talkers, SIDE_TALKERS)
    async with private_hub(staging.house_config()) as hub:
        stage = Stage(hub, acoustics, await _echo_db(hub, acoustics), seed)
        alone = await stage.trials([None] * count)
        with_tv = await stage.trials([None] * count, tv=tv)
        return _talked_over(await stage.trials(talkers)) | {
            "undisturbed_replies": len(alone),
            "false_cancels": share([trial.cancelled for trial in alone]),
            "false_pauses": share([trial.paused for trial in alone]),
            "false_pauses_after_boot": share([trial.paused for trial in alone[::REPLIES_A_BOOT]]),
            "false_cancels_tv": share([trial.cancelled for trial in with_tv]),
            "false_pauses_tv": share([trial.paused for trial in with_tv]),
            "tv_actions": sum(trial.actions for trial in with_tv),
            "talker_10db_quieter": _talked_over(await stage.trials(few, below_db=10)),
            "talker_with_tv": _talked_over(await stage.trials(talkers, tv=tv)),
        }


def _talked_over(trials: Sequence[Trial]) -> dict[str, Any]:
    times = [trial.silence_ms for trial in trials if trial.silence_ms is not None]
    return {
        "talkers": len(trials),
        "silence_ms_p50": percentile(times, 50),
        "silence_ms_p95": percentile(times, 95),
        "missed": share([trial.missed for trial in trials]),
        "silent_already": len(trials) - len(times),
    }


async def _echo_db(hub: Hub, acoustics: Acoustics) -> float:
    async with home_around(hub) as home:
        room, began = await home.add_room(ROOM, acoustics), now()
        for text in REPLIES:
            await hub.switchboard.announce(ROOM, text)
        return float(np.median([room.echo_level_db(reply) for reply in room.replies(began)]))


async def _trial(
    home: Home, room: Room, talker: Clip | None, level_db: float, chance: random.Random
) -> Trial:
    await home.house.settle()
    watch, began, said = TurnWatch(home.hub.traces.recent), now(), None
    await watch.fresh()
    async with asyncio.TaskGroup() as tasks:
        speaking = tasks.create_task(_speak(home.hub, chance.choice(REPLIES)))
        # A TV can have it cancelled before its first word.
        await until(lambda: room.replies(began) or speaking.done(), within_s=60)
        if talker:
            await asyncio.sleep(chance.uniform(0.5, 2.5))
            said = await room.say(talker.trimmed(), level_db=level_db)
    finished, ended_at = speaking.result()
    paused = bool(room.wakes(began))
    parts = [each for each in room.replies(began) if each.start < ended_at]
    await home.house.settle()
    turns = await watch.fresh()
    actions = sum(len(turn.steps) for turn in turns)
    await staging.cancel_timers(home)
    trial = Trial(paused, not finished, actions, _silence_ms(parts, said) if said else None)
    if trial.missed if talker else trial.paused:
        staging.explain(f"{'Missed' if talker else 'Disturbed'}: {trial}", turns)
    return trial


async def _speak(hub: Hub, text: str) -> tuple[bool, float]:
    return await hub.switchboard.announce(ROOM, text, talk_over=True), now()


def _silence_ms(parts: Sequence[Playback], said: Utterance) -> float | None:
    """Return None if the reply never sounded while the talker spoke."""
    ends = [each.end for each in parts if each.start < said.end and each.end > said.start]
    return round(1000 * (ends[-1] - said.start)) if ends else None

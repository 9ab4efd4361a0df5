"""Whether commands still work with a TV talking 10 dB below the person.

The real "home" commands that the hub can carry out when they are typed are said in a measured
living room, each after a synthetic "hey jarvis". One is right if the hub takes just the steps that
it takes for the typed words. Those that are right in quiet are said three more times, over
different stretches of read speech that never pauses.

`tv_right` is the share of these that are right and whose light stops showing listening within 2 s
of the true end of speech. A missed wake word counts against it.
"""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer

from benchmarks import staging
from benchmarks.clips import Recording, load_recordings
from benchmarks.report import percentile, report
from benchmarks.scoring import Steps, does_as_expected
from roomtone_sim.air import Acoustics
from roomtone_sim.home import Home, home_around, private_hub
from roomtone_sim.people import Clip, Person
from roomtone_sim.room import TALKER_DB, Room
from roomtone_sim.sound import Wave

ROOM = "living room"
PASSES = 3
ENDS_WITHIN_MS = 2000
BETWEEN_COMMANDS_S = 4

TARGETS = {"tv_right": ">= 0.85", "tv_end_ms_p95": f"<= {ENDS_WITHIN_MS}"}

app = typer.Typer(add_completion=False)


@app.command()
def tv(data: staging.DataFolder, limit: staging.Limit = None) -> None:
    """Say commands over a talking TV."""
    report("Commands with a TV on", measure(data, limit), TARGETS)


def measure(data: Path, limit: int | None = None) -> dict[str, Any]:
    commands = load_recordings(data / "commands", "home")
    acoustics, programme = staging.living_room(data), staging.television(data)
    return staging.simulate(_measure(commands, acoustics, programme, limit))


async def _measure(
    recordings: Sequence[Recording], acoustics: Acoustics, programme: Wave, limit: int | None
) -> dict[str, Any]:
    wake_word = await asyncio.to_thread(Person().saying, "hey jarvis")
    async with private_hub(staging.house_config()) as hub, home_around(hub) as home:
        room = await home.add_room(ROOM, acoustics)
        doable = []
        for recording in recordings:
            steps = hub.responder.plan(recording.text, ROOM).steps
            if steps and not any(step.missing for step in steps):
                doable.append((recording, [step.as_json() for step in steps]))
        commands = [
            (staging.addressed(wake_word, staging.words_of(recording)), expected)
            for recording, expected in staging.spread(doable, limit)
        ]
        right_in_quiet = [each for each in commands if (await _try(home, room, *each))[0]]
        await room.turn_on(programme, TALKER_DB - staging.TV_BELOW_DB)
        tries = [await _try(home, room, *each) for each in right_in_quiet * PASSES]
    ends_ms = [ms for _, ms in tries if ms is not None]
    in_time = [right and ms is not None and ms <= ENDS_WITHIN_MS for right, ms in tries]
    return {
        "tv_commands": len(commands),
        "tv_right_in_quiet": len(right_in_quiet),
        "tv_right": staging.share(in_time),
        "tv_right_at_any_time": staging.share([right for right, _ in tries]),
        "tv_end_ms_p50": percentile(ends_ms, 50),
        "tv_end_ms_p95": percentile(ends_ms, 95),
    }


async def _try(home: Home, room: Room, clip: Clip, expected: Steps) -> tuple[bool, float | None]:
    """Return whether it was right, and when the listening ended."""
    await home.house.settle(BETWEEN_COMMANDS_S)
    exchange = await staging.trial(home, room, clip)
    said = exchange.said[0].utterance
    ended_at = room.stopped_listening_at(said.start)
    steps = [step for turn in exchange.turns for step in turn.steps]
    if not (right := does_as_expected(steps, expected)):
        staging.explain(f"Not {expected}", exchange.turns)
    return right, ended_at and 1000 * (ended_at - said.end)

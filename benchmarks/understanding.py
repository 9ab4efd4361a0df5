"""How long words take to become a plan, and whether real voices end in the right one.

`plan_ms` is over a mix of sentences: of the grammar, corrected, paraphrased and unrelated. It
is the thread's CPU time, so other work on the machine counts for little. Half of the devices are
lights, and the rest are of other kinds, sensors among them.

`spoken` plays each real "home" command as it was recorded, after a synthetic "hey jarvis", through
a simulated satellite to a hub with the real models. One is right if the hub takes just the steps
that it plans for the typed words, those lack nothing, and they agree with a keyword label that owes
nothing to the hub. `--far` is harder: it adds a room's reverberation to that of the recording.
"""

import asyncio
import re
import time
import tomllib
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import cycle, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks import staging
from benchmarks.clips import Recording, load_recordings
from benchmarks.report import report
from benchmarks.scoring import does_as_expected
from roomtone_hub.app.responder import build_responder, dry_services
from roomtone_hub.config import Config
from roomtone_hub.home.devices import Device, Kind
from roomtone_hub.home.house import House
from roomtone_hub.home.layout import Floor, Room
from roomtone_hub.language.language import load_language
from roomtone_hub.understanding.plan import Plan
from roomtone_models.embeddings import MiniLM
from roomtone_sim.air import Acoustics
from roomtone_sim.home import home_around, private_hub
from roomtone_sim.people import Person

ROOM = "living room"
ROUNDS = 5
DRY_REVERB_S = 0.02
BETWEEN_COMMANDS_S = 4
TARGETS = {
    "devices_50.plan_ms_p95": "<= 20",
    "devices_1000.plan_ms_p95": "<= 20",
    "spoken.right": ">= 0.90",
}

_SETTINGS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_ROOMS = (
    ROOM,
    "kitchen",
    "bedroom",
    "office",
    "hall",
    "nursery",
    "attic",
    "garage",
    "den",
    "porch",
)
_FITTINGS = {
    **dict.fromkeys(("Ceiling", "Reading Lamp", "Spotlight", "Wall Light", "Pendant"), Kind.LIGHT),
    "Plug": Kind.SWITCH,
    "Blind": Kind.COVER,
    "Window": Kind.CONTACT,
    "Remote Battery": Kind.SENSOR,
    "Leak Sensor": Kind.BINARY_SENSOR,
}
_SENTENCES = (
    "Turn on the lights.",
    "Switch off the kitchen pendant.",
    "Set the bedroom lights to 35%.",
    "Turn off all the lights except the nursery and the hall.",
    "Turn on the offise spotlite.",
    "Turn on the greenhouse lights.",
    "Are the attic lights on?",
    "Dim the den lights and set a timer for ten minutes.",
    "Turn off the porch lights in twenty minutes.",
    "Wake me up at a quarter past seven tomorrow.",
    "Put oat milk on the shopping list.",
    "How warm is it in the nursery?",
    "Turn on the hall, no, the garage lights.",
    "It's rather gloomy in the kitchen.",
    "Could you knock the bedroom lights down a notch?",
    "Do I need to take a coat with me?",
    "Crank up the lights and give me a shout in five minutes.",
    "Don't turn off the lights.",
    "Turn off the upstairs lights.",
    "Close the blinds in the office.",
    "Are any windows open?",
    "Is the house locked up?",
    "Is there a leak downstairs?",
    "Who painted the ceiling of the Sistine Chapel?",
    "I was thinking that we could go and see your mother some time next month.",
)

app = typer.Typer(add_completion=False)


@app.command()
def understanding(
    data: Annotated[Path | None, typer.Option(help="The folder of recordings.")] = None,
    limit: staging.Limit = None,
    far: Annotated[bool, typer.Option("--far", help="Add a room's reverberation.")] = False,
) -> None:
    """Time the planning of sentences. With recordings, also say them to a hub."""
    embedder = MiniLM()
    figures: dict[str, Any] = {f"devices_{n}": plan_times(n, embedder) for n in (50, 1000)}
    if data:
        recordings = staging.spread(load_recordings(data / "commands", "home"), limit)
        figures["spoken"] = staging.simulate(_spoken(recordings, far))
    report("Understanding", figures, TARGETS)


def plan_times(devices: int, embedder: MiniLM) -> dict[str, float]:
    numbers = ["", *(f" {number}" for number in range(2, devices))]
    names = list(product(numbers, _FITTINGS, _ROOMS))[:devices]
    things = [Device(f"{room.title()} {one}{n}", room, _FITTINGS[one]) for n, one, room in names]
    floors = cycle([Floor("downstairs"), Floor("upstairs")])
    with TemporaryDirectory() as folder:
        config, house = Config(data_dir=Path(folder)), House(_ROOMS, things)
        house.take_rooms("", map(Room, _ROOMS, floors))
        services = dry_services(config, load_language(), house, lambda: datetime.now(UTC))
        responder = build_responder(asyncio.run(services), embedder)
    for sentence in _SENTENCES:  # the names are indexed on first use
        responder.plan(sentence, ROOM)
    times: list[tuple[float, str]] = []
    for sentence in _SENTENCES * ROUNDS:
        began = time.thread_time()
        route = responder.plan(sentence, ROOM).route
        times.append((1000 * (time.thread_time() - began), route))

    def at(rank: int, *routes: str) -> float:
        some = [ms for ms, route in times if not routes or route in routes]
        return round(float(np.percentile(some, rank)), 1)

    return {"plan_ms_p50": at(50), "plan_ms_p95": at(95), "grammar_ms_p50": at(50, "grammar")}


def fits_its_label(text: str, plan: Plan, house: House) -> bool:
    """The intent is the label's, and the targets are those that the text names, if it does."""
    said = text.lower()
    intents = next((some for key, some in _SETTINGS["labels"] if re.search(key, said)), "")
    if not plan.is_whole or any(step.intent not in intents.split() for step in plan.steps):
        return False
    named = {one.name for one in house.devices if one.name.lower() in said}
    named = named or {one.name for one in house.lights if one.room in said}
    targets = {name for step in plan.steps for name in step.targets}
    acts_on_devices = plan.steps[0].intent.startswith(("lights.", "device.", "scene."))
    return not acts_on_devices or not named or targets == named


async def _spoken(recordings: Sequence[Recording], far: bool) -> dict[str, Any]:
    devices = {key: value for key, value in _SETTINGS.items() if key != "labels"}
    config = Config.model_validate({"timezone": "UTC", **devices})
    wake_word = await asyncio.to_thread(Person().saying, "hey jarvis")
    typed, heard = [], []
    async with private_hub(config) as hub, home_around(hub) as home:
        room = await home.add_room(ROOM, Acoustics() if far else Acoustics(reverb_s=DRY_REVERB_S))
        plans = [hub.responder.plan(one.text, ROOM) for one in recordings]
        for recording, plan in zip(recordings, plans, strict=True):
            await home.house.settle(BETWEEN_COMMANDS_S)
            clip = staging.addressed(wake_word, recording.clip.from_first_word())
            turns = (await staging.trial(home, room, clip)).turns
            steps = [step for turn in turns for step in turn.steps]
            expected = [step.as_json() for step in plan.steps]
            typed.append(fits_its_label(recording.text, plan, hub.house))
            heard.append(typed[-1] and does_as_expected(steps, expected))
            if not heard[-1]:
                fault = "Misheard" if typed[-1] else f"Even when typed, {expected} for"
                staging.explain(f"{fault} {recording.text!r}", turns)
    return {"clips": len(heard), "right_typed": staging.share(typed), "right": staging.share(heard)}

"""Whether the right command is heard the first time, in noise, and no other.

A synthetic `crowd` says the sentences of hearing.toml, in rooms with 0.25 to 0.5 s of
reverberation. With --language they are those of hearing.de.toml or hearing.fr.toml.
Each clip is heard as `roomtone ask --audio` hears it. The noise is a real kitchen's
and a cafe's, 4 to 10 dB below the speech at their loudest, or a reader's voice, 10 dB below.
With `--orders`, real people's `coffee` orders are heard too, with noise 6 to 24 dB below.
With `--house`, the real `home` recordings take the crowd's place: as recorded, with the kitchen
10 dB below, and with the reader 10 dB below.

A command is `right` if it gives the steps that the typed words do, and an order if it has the
labelled slots. It is `asked` if those are behind a "Did you mean", `wrong` if it changes anything
else, and `cut_off` if its turn ended before its speech did. `rescued_ms` is the time from the start
of Whisper's last pass to the plan, for commands that were first misheard.
"""

import math
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks import staging
from benchmarks.clips import load_recordings
from benchmarks.crowd import Voices, talker
from benchmarks.report import percentile, report
from benchmarks.scripts import LanguageOption, crowd_in, script_in
from roomtone.dry_run import DryRun
from roomtone_hub.config import Config, load_config
from roomtone_hub.turn.recording import Ending
from roomtone_hub.understanding.confirmation import is_to_be_confirmed
from roomtone_hub.understanding.plan import BY_SOUND, Plan, is_query
from roomtone_models.audio import RATE, Audio, from_float
from roomtone_models.audio_file import write_wav
from roomtone_sim.acoustics import at_distance, convolve, synthetic_response
from roomtone_sim.people import Clip
from roomtone_sim.sound import Wave

LOUDEST_OVER = 2048  # samples

TARGETS = {
    "quiet.right": ">= 0.96",
    "noise.right": ">= 0.85",
    "tv.right": ">= 0.65",
    "others.wrong": "0",
    "orders.right": ">= 0.98",
    "orders.cut_off": "<= 0.01",
    "rescued_ms_p95": "<= 700",
}
OTHER_LANGUAGES_TARGETS = {"quiet.right": ">= 0.85", "quiet.wrong": "<= 0.02", "others.wrong": "0"}

app = typer.Typer(add_completion=False)


Steps = list[dict[str, Any]]
Orders = Annotated[Path | None, typer.Option(help="A custom_sentences folder for coffee orders.")]
House = Annotated[Path | None, typer.Option(help="A config with the devices that `home` names.")]


@app.command()
def hearing(
    data: staging.DataFolder,
    orders: Orders = None,
    house: House = None,
    limit: staging.Limit = None,
    seed: staging.Seed = 0,
    language: LanguageOption = "en",
) -> None:
    """Say commands in noise, and sentences that only sound like commands."""
    figures = measure(data, orders, house, limit, seed, language)
    targets = TARGETS if language == "en" else OTHER_LANGUAGES_TARGETS
    report("Hearing the right command", figures, targets)


def measure(
    data: Path, orders: Path | None, house: Path | None, limit: int | None, seed: int, language: str
) -> dict[str, Any]:
    script = script_in(language)
    voices = crowd_in(language)
    noises = [load_recordings(data / "noise", name)[0].clip.wave for name in ("kitchen", "blanket")]
    conditions: dict[str, tuple[list[Wave], Sequence[float]]] = {
        "quiet": (noises, (math.inf if house else 25,)),
        "noise": (noises[:1], (10,)) if house else (noises, (4, 7, 10)),
        "tv": ([staging.television(data)], (10,)),
        "others": (noises, (15,)),
        "orders": (noises, range(6, 25, 3)),
    }
    if house:
        del conditions["others"]  # in another house, some of them are commands
    if not orders:
        del conditions["orders"]
    figures: dict[str, Any] = {"voices": "real" if house else ", ".join(map(" ".join, voices))}
    rescues_ms, ends = [], list[Ending]()
    with tempfile.TemporaryDirectory() as scratch:
        config = load_config(house) if house else Config(**script["house"])
        own = {"data_dir": Path(scratch, "data"), "custom_sentences": orders}
        config = config.model_copy(update=own)
        room = config.virtual_light[0].room
        dry, path = DryRun(config, room, datetime.now(UTC)), Path(scratch, "clip.wav")
        with dry.hearing(ends.append) as hear:
            for name, (sounds, below_db) in conditions.items():
                marks, cut_off, chance = Counter[str](), [], random.Random(f"{name} {seed}")
                texts = staging.spread(script["others" if name == "others" else "commands"], limit)
                said = _said(texts, voices, chance, None if name == "others" else dry)
                if house:
                    said = _recorded(data, limit, dry)
                trials = _orders(data, limit) if name == "orders" else said
                for text, clip, wanted in trials:
                    wave = _mixed(clip.wave, chance.choice(sounds), chance.choice(below_db), chance)
                    write_wav(path, Audio(from_float(wave), RATE))
                    plan = hear(str(path))
                    marks[mark := _mark(plan, wanted)] += 1
                    cut_off.append(ends[-1].heard_s < clip.speech.stop / RATE)
                    rescues_ms += [1000 * ends[-1].took_s] * (plan.route == BY_SOUND)
                    if mark == "wrong" or (wanted and mark != "right"):
                        print(f"{name}, {mark}: {text} => {plan.text}", file=sys.stderr)
                shown = ("wrong",) if name == "others" else ("right", "asked", "wrong")
                figures[name] = {mark: round(marks[mark] / marks.total(), 4) for mark in shown}
                figures[name]["cut_off"] = staging.share(cut_off)
    return figures | {f"rescued_ms_p{rank}": percentile(rescues_ms, rank) for rank in (50, 95)}


def _said(
    texts: Sequence[str], voices: Voices, chance: random.Random, dry: DryRun | None
) -> Iterator[tuple[str, Clip, Steps]]:
    """Each should give what `dry` plans for its text; with none, nothing."""
    for number, text in enumerate(texts, chance.randrange(100)):
        said = talker(number, [text], chance, voices).clip.trimmed().wave
        response = synthetic_response(chance.uniform(0.25, 0.5), np.random.default_rng(number))
        room = at_distance(response, direct_db=chance.uniform(2, 8))
        wave = convolve(np.pad(said, RATE // 2), room)
        wanted = _when_typed(text, dry) if dry else []
        yield text, Clip(wave, slice(RATE // 2, RATE // 2 + len(said))), wanted


def _recorded(data: Path, limit: int | None, dry: DryRun) -> Iterator[tuple[str, Clip, Steps]]:
    for one in staging.spread(load_recordings(data / "commands", "home"), limit):
        yield one.text, one.clip, _when_typed(one.text, dry)


def _when_typed(text: str, dry: DryRun) -> Steps:
    plan = dry.plan(text)
    return [step.as_json() for step in plan.steps] if plan.is_whole else []


def _orders(data: Path, limit: int | None) -> Iterator[tuple[str, Clip, Steps]]:
    for one in staging.spread(load_recordings(data / "commands", "coffee"), limit):
        wanted = {"intent": "custom.OrderDrink", "slots": one.label["slots"]}
        yield one.label["file"], one.clip, [wanted]


def _mixed(speech: Wave, noise: Wave, below_db: float, chance: random.Random) -> Wave:
    """The noise goes on after the speech."""
    speech = np.pad(speech, (0, 2 * RATE))
    noise = np.resize(np.roll(noise, chance.randrange(len(noise))), len(speech))
    ratio = _loudest(speech) / _loudest(noise) / 10 ** (below_db / 10)
    wave: Wave = speech + noise * np.float32(ratio**0.5)
    return wave / np.float32(2 * abs(wave).max())


def _loudest(wave: Wave) -> float:
    frames = wave[: len(wave) - len(wave) % LOUDEST_OVER].reshape(-1, LOUDEST_OVER)
    return float(np.square(frames).sum(axis=1).max())


def _mark(plan: Plan, wanted: Steps) -> str:
    asked = is_to_be_confirmed(plan)
    steps = [(replace(step, missing=None) if asked else step).as_json() for step in plan.steps]
    if wanted and steps == wanted:
        return "asked" if asked else "right"
    acts = any(not (step.missing or is_query(step.intent)) for step in plan.steps)
    return "wrong" if acts and not plan.only_stops else "refused"

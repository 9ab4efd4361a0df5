"""Whether the right command is heard the first time, in noise, and no other.

Synthetic voices say the sentences of hearing.toml, at three speeds, in a room with 0.35 s of
reverberation. With --language they are those of hearing.de.toml or hearing.fr.toml.
Each clip is heard as `roomtone ask --audio` hears it. The noise is a real kitchen's
and a cafe's, 4 to 10 dB below the speech at their loudest, or a reader's voice, 10 dB below.

A command is `right` if it gives the steps that the typed words do, `asked` if those are behind a
"Did you mean", and `wrong` if it changes anything else. `rescued_ms` is the time to hear a command
that was first misheard, from its whole recording, without the reply.
"""

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import typer

from benchmarks import staging
from benchmarks.clips import load_recordings
from benchmarks.report import percentile, report
from benchmarks.scripts import LanguageOption, script_in, voices_in
from roomtone.dry_run import DryRun
from roomtone_hub.config import Config
from roomtone_hub.understanding.confirmation import is_to_be_confirmed
from roomtone_hub.understanding.plan import BY_SOUND, Plan, is_query
from roomtone_models.audio import RATE, Audio, from_float
from roomtone_models.audio_file import write_wav
from roomtone_sim.acoustics import at_distance, convolve, synthetic_response
from roomtone_sim.people import Person
from roomtone_sim.sound import Wave

SPEEDS = (0.9, 1.0, 1.12)
LOUDEST_OVER = 2048  # samples

TARGETS = {
    "quiet.right": ">= 0.96",
    "noise.right": ">= 0.85",
    "tv.right": ">= 0.65",
    "others.wrong": "0",
    "rescued_ms_p95": "<= 700",
}
OTHER_LANGUAGES_TARGETS = {"quiet.right": ">= 0.85", "quiet.wrong": "<= 0.02", "others.wrong": "0"}

app = typer.Typer(add_completion=False)


@app.command()
def hearing(
    data: staging.DataFolder, limit: staging.Limit = None, language: LanguageOption = "en"
) -> None:
    """Say commands in noise, and sentences that only sound like commands."""
    targets = TARGETS if language == "en" else OTHER_LANGUAGES_TARGETS
    report("Hearing the right command", measure(data, limit, language), targets)


def measure(data: Path, limit: int | None = None, language: str = "en") -> dict[str, Any]:
    script, voices = script_in(language), voices_in(language)
    noises = [load_recordings(data / "noise", name)[0].clip.wave for name in ("kitchen", "blanket")]
    conditions = {
        "quiet": ("commands", noises, (60,)),
        "noise": ("commands", noises, (4, 7, 10)),
        "tv": ("commands", [staging.television(data)], (10,)),
        "others": ("others", noises, (15,)),
    }
    figures: dict[str, Any] = {"voices": ", ".join(voices)}
    rescues_ms = []
    with tempfile.TemporaryDirectory() as scratch:
        config = Config(data_dir=Path(scratch, "data"), **script["house"])
        room = config.virtual_light[0].room
        dry, path = DryRun(config, room, datetime.now(UTC)), Path(scratch, "clip.wav")
        with dry.hearing() as hear:
            for name, (kind, sounds, below_db) in conditions.items():
                marks: Counter[str] = Counter()
                texts = staging.spread(script[kind], limit)
                for text, wave in _clips(texts, voices, sounds, below_db):
                    write_wav(path, Audio(from_float(wave), RATE))
                    plan, took_ms = _timed(hear, str(path))
                    marks[mark := _mark(plan, dry.plan(text) if kind == "commands" else None)] += 1
                    rescues_ms += [took_ms] * (plan.route == BY_SOUND)
                    if mark == "wrong" or (kind == "commands" and mark != "right"):
                        print(f"{name}, {mark}: {text} => {plan.text}", file=sys.stderr)
                shown = ("right", "asked", "wrong") if kind == "commands" else ("wrong",)
                figures[name] = {mark: round(marks[mark] / marks.total(), 4) for mark in shown}
    return figures | {f"rescued_ms_p{rank}": percentile(rescues_ms, rank) for rank in (50, 95)}


def _clips(
    texts: Sequence[str], voices: Sequence[str], noises: Sequence[Wave], below_db: Sequence[float]
) -> Iterator[tuple[str, Wave]]:
    for number, text in enumerate(texts):
        random = np.random.default_rng(number)
        said = Person(voices[number % 3], SPEEDS[number // 3 % 3]).saying(text).wave
        room = at_distance(synthetic_response(0.35, random), direct_db=4)
        speech = convolve(np.pad(said, (RATE // 4, 2 * RATE)), room)
        noise = noises[number % len(noises)]
        noise = np.resize(np.roll(noise, random.integers(len(noise))), len(speech))
        ratio = _loudest(speech) / _loudest(noise) / 10 ** (random.choice(below_db) / 10)
        wave = speech + noise * np.float32(ratio**0.5)
        yield text, wave / (2 * abs(wave).max())


def _loudest(wave: Wave) -> float:
    frames = wave[: len(wave) - len(wave) % LOUDEST_OVER].reshape(-1, LOUDEST_OVER)
    return float(np.square(frames).sum(axis=1).max())


def _timed(hear: Callable[[str], Plan], path: str) -> tuple[Plan, float]:
    started = time.perf_counter()
    return hear(path), 1000 * (time.perf_counter() - started)


def _mark(plan: Plan, typed: Plan | None) -> str:
    asked = is_to_be_confirmed(plan)
    steps = [(replace(step, missing=None) if asked else step).as_json() for step in plan.steps]
    if typed and typed.is_whole and steps == [step.as_json() for step in typed.steps]:
        return "asked" if asked else "right"
    acts = any(not (step.missing or is_query(step.intent)) for step in plan.steps)
    return "wrong" if acts and not plan.only_stops else "refused"

"""The ESP32's listening: does it decide as the reference does, keep its heap, and fit the chip?

Agreement: each wake recording goes to the model of its own word, once as it is and once over
kitchen noise 10 dB below the word. The firmware's detector, on MicroPython, and pymicro-wakeword
hear the same samples, and agree if both wake or neither does.

Heap: 40 s of the "alexa" recordings in noise, then 20 s of the noise alone, go the whole way from
I2S samples to the speaker's block, and each wake gets a reply. That minute is played once, which
fills the core's memory of the room, and then ten times more. Sizes are the 64-bit unix port's; a
board's objects are about half as large.

Load: an estimate, for each built-in model, with the method in benchmarks/chip/load.py.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pymicro_wakeword
import typer

from benchmarks import staging
from benchmarks.chip.interpreter import on_micropython
from benchmarks.chip.load import as_i2s, estimate_load
from benchmarks.clips import Recording, load_recordings
from benchmarks.report import report
from roomtone_models.audio import RATE, Samples, from_float
from roomtone_models.chip_wake_word import convert
from roomtone_models.wake_word import MicroWakeWord
from roomtone_sim.people import Clip
from roomtone_sim.sound import Wave, gain, rms_db

NOISE_BELOW_DB = 10
MARGIN_SAMPLES = RATE // 2
HOP_SAMPLES = RATE // 100
TALK_S, LULL_S, HEAP_ROUNDS = 40, 20, 10
WORDS = sorted(model.value for model in pymicro_wakeword.Model)

TARGETS = {"agreement": ">= 0.98", "heap_growth_bytes": "<= 1024", "estimated_load": "< 0.45"}

app = typer.Typer(add_completion=False)


@app.command()
def esp32(data: staging.DataFolder, limit: staging.Limit = None) -> None:
    """Measure the ESP32 firmware's wake word on MicroPython, and estimate its load on a board."""
    with tempfile.TemporaryDirectory() as folder:
        report("Listening on an ESP32", measure(data, limit, Path(folder)), TARGETS)


def measure(data: Path, limit: int | None, folder: Path) -> dict[str, Any]:
    recordings = load_recordings(data / "wake")
    noise = load_recordings(data / "noise", "kitchen")[0].clip.wave
    models = {word: folder / f"{word}.bin" for word in WORDS}
    for word, path in models.items():
        path.write_bytes(convert(word))

    quiet, noisy = [], []
    for word, path in models.items():
        clips = staging.spread(_clips_of(word, recordings), limit)
        quiet += _peaks(word, path, [_staged(clip) for clip in clips])
        noisy += _peaks(word, path, _in_noise(clips, noise))

    alexas = _clips_of("alexa", recordings)
    speech = from_float(alexas[0].wave[alexas[0].speech])
    loads = {word: estimate_load(path, speech) for word, path in models.items()}
    return {
        **_agreement(quiet + noisy),
        "quiet": _agreement(quiet),
        "noisy": _agreement(noisy),
        **_heap(models["alexa"], alexas, noise),
        "estimated_load": max(load["total"] for load in loads.values()),
        "load": loads,
    }


def _clips_of(word: str, recordings: Sequence[Recording]) -> list[Clip]:
    """A bare "jarvis" counts too: it often scores near the threshold, where detectors differ."""
    name = word.split("_")[-1]
    return [each.clip for each in recordings if name in str(each.label.get("label"))]


def _staged(clip: Clip, noise: Wave | None = None) -> Samples:
    wave = np.pad(clip.wave, (MARGIN_SAMPLES, MARGIN_SAMPLES + -len(clip.wave) % HOP_SAMPLES))
    if noise is not None:
        noise = np.resize(noise, len(wave))
        louder_db = rms_db(clip.wave[clip.speech]) - NOISE_BELOW_DB - rms_db(noise)
        wave = wave + noise * np.float32(gain(louder_db))
    return from_float(wave)


def _in_noise(clips: Sequence[Clip], noise: Wave) -> list[Samples]:
    return [_staged(clip, np.roll(noise, -index * RATE)) for index, clip in enumerate(clips)]


def _peaks(word: str, model: Path, clips: Sequence[Samples]) -> list[tuple[float, float]]:
    """Return how far above the threshold each clip peaks, on the chip and in the reference."""
    audio = model.with_suffix(".raw")
    audio.write_bytes(b"".join(clip.tobytes() for clip in clips))
    ours = _call("print_peaks", str(model), str(audio), [clip.nbytes for clip in clips])
    reference, peaks = MicroWakeWord(word), []
    for clip, peak in zip(clips, ours, strict=True):
        reference.reset()
        peaks.append((peak - reference.threshold, reference.score(clip) - reference.threshold))
    return peaks


def _agreement(peaks: Sequence[tuple[float, float]]) -> dict[str, Any]:
    return {
        "agreement": staging.share([(ours > 0) == (theirs > 0) for ours, theirs in peaks]),
        "decisions": len(peaks),
        "reference_wakes": sum(theirs > 0 for _, theirs in peaks),
        "largest_score_gap": round(max(abs(ours - theirs) for ours, theirs in peaks), 3),
    }


def _heap(model: Path, clips: Sequence[Clip], noise: Wave) -> Any:
    talk = np.resize(np.concatenate(_in_noise(clips[:TALK_S], noise)), TALK_S * RATE)
    lull = from_float(np.resize(noise, LULL_S * RATE))
    audio = model.with_suffix(".raw")
    audio.write_bytes(as_i2s(np.concatenate([talk, lull])))
    return _call("print_heap", str(model), str(audio), TALK_S + LULL_S, HEAP_ROUNDS)


def _call(function: str, *arguments: object) -> Any:
    return on_micropython(f"from benchmarks.chip import listening; listening.{function}{arguments}")

"""Many synthetic talkers, made from few voices. They vary less than people do.

Ten voices take turns: three of Piper's, four of Flite's, and three of eSpeak NG's accents, each in
one of its twelve plain variants. Every talker then has a size, which moves pitch and formants
together by up to 15%, and a pace from 0.8 to 1.3 times the voice's own.
"""

import functools
import random
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import soxr

from roomtone.errors import Failure
from roomtone_models.audio import RATE, to_float
from roomtone_models.audio_file import read_audio
from roomtone_sim.people import Clip, Person
from roomtone_sim.sound import Wave

Voices = Sequence[tuple[str, str]]  # an engine, and its name for the voice

VOICES = (
    *(
        ("piper", name)
        for name in ("en_US-john-medium", "en_US-ljspeech-medium", "en_GB-cori-high")
    ),
    *(("flite", name) for name in ("slt", "rms", "awb", "kal16")),
    *(("espeak-ng", name) for name in ("en-us", "en-gb-x-rp", "en-gb-scotland")),
)
ESPEAK_VARIANTS = ("m1", "m2", "m3", "m4", "m5", "m6", "m7", "f1", "f2", "f3", "f4", "f5")
SIZES = (0.87, 1.15)
PACES = (0.8, 1.3)


@dataclass(frozen=True)
class Talker:
    engine: str
    clip: Clip


def crowd(spellings: Sequence[str], count: int, seed: int) -> list[Talker]:
    """Each says one of `spellings`, whose punctuation changes the tune."""
    chance = random.Random(seed)
    return [talker(number, spellings, chance) for number in range(count)]


def talker(
    number: int, spellings: Sequence[str], chance: random.Random, voices: Voices = VOICES
) -> Talker:
    engine, voice = voices[number % len(voices)]
    if engine == "espeak-ng":
        voice += f"+{chance.choice(ESPEAK_VARIANTS)}"
    size, pace = chance.uniform(*SIZES), chance.uniform(*PACES)
    wave = soxr.resample(_said(engine, voice, chance.choice(spellings)), RATE * size, RATE)
    return Talker(engine, Clip.of(_hurried(wave, pace / size)))


@functools.cache
def _said(engine: str, voice: str, text: str) -> Wave:
    if engine == "piper":
        return Person(voice).saying(text).wave
    if not shutil.which(engine):
        raise Failure(f"This benchmark needs {engine}. Install it with `apt install {engine}`.")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "said.wav"
        options = {
            "flite": ["-voice", voice, "-o", str(file), "-t", text],
            "pico2wave": ["-l", voice, "-w", str(file), text],
            "espeak-ng": ["-v", voice, "-w", str(file), text],
        }
        subprocess.run([engine, *options[engine]], check=True)
        return to_float(read_audio(file).samples)


def _hurried(wave: Wave, tempo: float) -> Wave:
    """Change the tempo, and leave the pitch."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono")
    graph.link_nodes(source, graph.add("atempo", str(tempo)), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(np.pad(wave, RATE // 5)[None], "flt", "mono")
    frame.sample_rate = RATE
    graph.push(frame)
    graph.push(None)
    pieces: list[Wave] = []
    while True:
        try:
            pulled = graph.pull()
        except av.EOFError:
            return np.concatenate(pieces).astype(np.float32)
        pieces.append(pulled.to_ndarray()[0])

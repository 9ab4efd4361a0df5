"""Whether the hub names the right person from 2 s of speech, and leaves strangers unnamed.

Each reader enrols with 15 s of their first recordings, and is probed with 2 s pieces of the others,
all with their pauses taken out. Every clip is said from another spot in the simulator's room, and
passes the hub's voice detector and recogniser. Noise is a real kitchen's, 10 dB under the voice.
Every four readers are a household in turn, and the others are its strangers.

`right_*` is the share of a member's probes that get their name. `strangers_named` and
`wrong_member` are over both quiet and noise. Two harder cases use a measured living room that rings
strongly: in `one_spot` all enrol and speak there from the very same place, and in `other_room` they
speak there after enrolling in the simulator's room.

`--fit` takes other readers, from `negatives`, and gives the threshold that names 1.5% of strangers.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks import staging
from benchmarks.clips import load_recordings
from benchmarks.report import report
from benchmarks.staging import share
from roomtone_hub.turn.utterance import speech_in
from roomtone_models.audio import RATE, Samples, from_float, to_float
from roomtone_models.talkers import THRESHOLD, TalkerRecogniser, named
from roomtone_models.vad import SileroVad
from roomtone_sim.acoustics import at_distance, convolve, synthetic_response
from roomtone_sim.air import Acoustics
from roomtone_sim.room import TALKER_DB
from roomtone_sim.sound import Wave, coloured_noise, gain, rms_db

ENROLMENT = 15 * RATE
PROBE = 2 * RATE
PROBES = 20  # for each reader
NOISE_UNDER_DB = 10
DIRECT_DB = 3  # over the reflections, as for the simulator's people
HOUSEHOLD = 4
FITTED_READERS, FITTED_PROBES, FITTED_SHARE = 48, 3, 0.015

TARGETS = {
    "right_quiet": ">= 0.95",
    "right_noise": ">= 0.80",
    "strangers_named": "<= 0.02",
    "wrong_member": "<= 0.005",
}

app = typer.Typer(add_completion=False)


@dataclass(frozen=True)
class Trial:
    reader: str
    is_noisy: bool
    scores: dict[str, float]


class Rig:
    def __init__(self, data: Path, seed: int) -> None:
        self._random, self._recogniser = np.random.default_rng(seed), TalkerRecogniser()
        self._kitchen = load_recordings(data / "noise", "kitchen")[0].clip.wave

    def enrol(self, speech: Mapping[str, Wave], room: Acoustics) -> list[tuple[str, bytes]]:
        heard = {reader: self._heard(wave, room, False) for reader, wave in speech.items()}
        learnt = ((reader, self._recogniser.voiceprint(one)) for reader, one in heard.items())
        return [(reader, voiceprint) for reader, voiceprint in learnt if voiceprint]

    def probe(
        self, probes: Mapping[str, list[Wave]], room: Acoustics, known: list[tuple[str, bytes]]
    ) -> list[Trial]:
        return [
            Trial(reader, noisy, self._recogniser.scores(self._heard(wave, room, noisy), known))
            for reader, waves in probes.items()
            for wave in waves
            for noisy in (False, True)
        ]

    def _heard(self, wave: Wave, room: Acoustics, is_noisy: bool) -> Samples:
        response = room.response
        if response is None:
            response = synthetic_response(room.reverb_s, self._random)
        voice = convolve(wave, at_distance(response, DIRECT_DB))[: len(wave)]
        floor = coloured_noise(len(wave) / RATE + 1, self._random)[: len(wave)]
        sounds = [(voice, TALKER_DB), (floor, room.floor_db)]
        if is_noisy:
            start = self._random.integers(len(self._kitchen) - len(wave))
            sounds.append((self._kitchen[start : start + len(wave)], TALKER_DB - NOISE_UNDER_DB))
        mix = np.sum([one * gain(level_db - rms_db(one)) for one, level_db in sounds], axis=0)
        return speech_in(from_float(mix), _vad())


@app.command()
def speakers(
    data: staging.DataFolder,
    limit: staging.Limit = None,
    seed: staging.Seed = 0,
    fit: Annotated[bool, typer.Option(help="Find the threshold, on other readers.")] = False,
) -> None:
    """Tell the members of a household apart."""
    data = data if (data / "speakers").is_dir() else data.resolve().parent
    readers, rig = defaultdict[str, list[Wave]](list), Rig(data, seed)
    for recording in load_recordings(data / "speakers"):
        readers[recording.label["label"]].append(recording.clip.wave)
    if fit:
        report("Threshold for voices", _fit(rig, data, measured=list(readers)), {})
        return
    enrolment, probes = {}, {}
    for reader, waves in readers.items():
        speech, first = map(_without_pauses, waves), np.zeros(0, np.float32)
        while len(first) < ENROLMENT:
            first = np.concatenate([first, next(speech)])
        enrolment[reader] = first[:ENROLMENT]
        pieces = [piece for wave in speech for piece in _pieces(wave)]
        probes[reader] = staging.spread(pieces, limit or PROBES)
    usual, ringing = Acoustics(), staging.living_room(data)
    known, fewer = rig.enrol(enrolment, usual), {one: some[::2] for one, some in probes.items()}
    figures = _figures(rig.probe(probes, usual, known)) | {
        "threshold": THRESHOLD,
        "one_spot": _figures(rig.probe(fewer, ringing, rig.enrol(enrolment, ringing))),
        "other_room": _figures(rig.probe(fewer, ringing, known)),
    }
    report("Voices", figures, TARGETS)


_one_vad = cache(SileroVad)


def _vad() -> SileroVad:
    _one_vad().reset()
    return _one_vad()


def _without_pauses(wave: Wave) -> Wave:
    return to_float(speech_in(from_float(wave), _vad()))


def _pieces(wave: Wave) -> list[Wave]:
    return [wave[start : start + PROBE] for start in range(0, len(wave) - PROBE + 1, PROBE)]


def _named_in_households(trials: Sequence[Trial]) -> Iterator[tuple[Trial, bool, str | None]]:
    """Each trial in each household, with whether its reader is a member, and who was named."""
    for members in itertools.combinations(sorted({one.reader for one in trials}), HOUSEHOLD):
        for trial in trials:
            scores = {one: score for one, score in trial.scores.items() if one in members}
            yield trial, trial.reader in members, named(scores)


def _figures(trials: Sequence[Trial]) -> dict[str, Any]:
    results = list(_named_in_households(trials))
    own = [(trial, name) for trial, is_member, name in results if is_member]
    return {
        "probes": len(trials),
        "right_quiet": share([name == one.reader for one, name in own if not one.is_noisy]),
        "right_noise": share([name == one.reader for one, name in own if one.is_noisy]),
        "strangers_named": share([name for _, is_member, name in results if not is_member]),
        "wrong_member": share([name not in (None, one.reader) for one, name in own]),
    }


def _fit(rig: Rig, data: Path, measured: Sequence[str]) -> dict[str, Any]:
    """A stranger has a chance with each member, so each gets a part of the share."""
    others = {
        one.label["speaker"]: one.clip.wave
        for one in load_recordings(data / "negatives", "librispeech")
        if one.label["speaker"] not in measured
    }
    longest = sorted(others, key=lambda reader: -len(others[reader]))[:FITTED_READERS]
    speech = {reader: _without_pauses(others[reader]) for reader in longest}
    probes = {one: staging.spread(_pieces(wave), FITTED_PROBES) for one, wave in speech.items()}
    trials = rig.probe(probes, Acoustics(), rig.enrol(speech, Acoustics()))
    scores = [score for one in trials for name, score in one.scores.items() if name != one.reader]
    threshold = np.quantile(scores, 1 - FITTED_SHARE / HOUSEHOLD)
    return {"readers": len(speech), "pairs": len(scores), "threshold": round(threshold, 3)}

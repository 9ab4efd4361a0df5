"""A little music, made on the spot, so that the demo needs no recordings."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

RATE = 44_100
BEAT_S = 0.5
SWING = 2 / 3  # of a beat, for the first of its two notes
BARS = 16

# Each chord is a root, as a MIDI note, and the semitones above it.
_MINOR, _SEVENTH, _MAJOR = (0, 3, 7, 10), (0, 4, 7, 10), (0, 4, 7, 11)
_TUNES = {
    "Kettle Blues": [(48, _SEVENTH), (53, _SEVENTH), (48, _SEVENTH), (55, _SEVENTH)],
    "Landing Light": [(50, _MINOR), (55, _SEVENTH), (48, _MAJOR), (45, _MINOR)],
}


def write_album(folder: Path) -> None:
    for number, (title, chords) in enumerate(_TUNES.items(), start=1):
        tags = {"title": title, "artist": "The Satellites", "album": "House Band", "genre": "Jazz"}
        wave = _tune(chords, np.random.default_rng(number))
        write_track(folder / f"{number:02} {title}.flac", wave, tags)


def write_track(
    path: Path, wave: NDArray[np.float64], tags: Mapping[str, str], rate: int = RATE
) -> None:
    """The file's suffix chooses the format."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as file:
        file.metadata.update(tags)
        stream = file.add_stream(file.default_audio_codec, rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(wave.astype(np.float32)[None], "flt", "mono")
        frame.rate = rate
        file.mux([*stream.encode(frame), *stream.encode(None)])


def _tune(
    chords: Sequence[tuple[int, tuple[int, ...]]], chance: np.random.Generator
) -> NDArray[np.float64]:
    """A walking bass, a chord to each bar, and a melody that wanders over the chord's notes."""
    wave = np.zeros(round((4 * BARS + 4) * BEAT_S * RATE))

    def pluck(beat: float, note: int, beats: float, level: float) -> None:
        time = np.arange(round(beats * BEAT_S * RATE)) / RATE
        phase = 2 * np.pi * 440 * 2 ** ((note - 69) / 12) * time
        envelope = np.minimum(1, time / 0.005) * (1 - time / time[-1]) ** 2
        start = round(beat * BEAT_S * RATE)
        wave[start : start + len(time)] += (
            level * envelope * np.sin(phase + envelope * np.sin(phase))
        )

    for beat in range(4 * BARS):
        root, steps = chords[beat // 4 % len(chords)]
        pluck(beat, root - 12 + steps[beat % 4], 1, 0.1)
        for step in steps[1:] if beat % 4 == 0 else ():
            pluck(beat, root + step, 3, 0.03)
        for offset in (0, SWING):
            if chance.random() < 0.7:
                pluck(beat + offset, root + 24 + int(chance.choice(steps)), 0.8, 0.05)
    return wave

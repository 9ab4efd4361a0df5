"""Sources of music for measuring with."""

import numpy as np
import soxr

from roomtone_hub.music import stream
from roomtone_models.audio import RATE, from_float
from roomtone_sim.sound import Wave, frame_levels_db, gain

_RULER_DB = -16
_RULER_BAND_HZ = (200, 3000)
_GAP_FRAME_S = 0.005
_GAP_BELOW_DB = 12


class Record:
    """A wave at the simulator's rate, over and over, or for so many seconds."""

    def __init__(self, wave: Wave, lasts_s: float | None = None) -> None:
        self.wave = wave
        self.frame = 0  # the next to be read; move it to skip
        self._samples = from_float(soxr.resample(wave, RATE, stream.RATE))
        self._end = None if lasts_s is None else round(lasts_s * stream.RATE)

    async def read(self, frames: int) -> bytes:
        count = frames if self._end is None else min(frames, self._end - self.frame)
        mono = self._samples.take(self.frame % len(self._samples) + np.arange(count), mode="wrap")
        self.frame += count
        return np.repeat(mono, 2).tobytes()


class Ruler(Record):
    """Steady noise, of which any snatch tells where in the loop it comes from."""

    def __init__(self, loop_s: int, lasts_s: float | None = None, seed: int = 0) -> None:
        white = np.fft.rfft(np.random.default_rng(seed).standard_normal(loop_s * RATE))
        pitches = np.arange(len(white)) / loop_s
        self._spectrum = white * (pitches > _RULER_BAND_HZ[0]) * (pitches < _RULER_BAND_HZ[1])
        wave = np.fft.irfft(self._spectrum)
        super().__init__((wave / wave.std() * gain(_RULER_DB)).astype(np.float32), lasts_s)
        self.loop_s = loop_s

    def place_s(self, snatch: Wave, rate: int) -> float:
        """Where the snatch begins. A tenth of a second is enough."""
        heard = np.fft.rfft(soxr.resample(snatch, rate, RATE), len(self.wave))
        return int(np.argmax(np.fft.irfft(self._spectrum * heard.conj()))) / RATE

    def spread_s(self, starts: list[float]) -> float:
        """How far apart the times are at which speakers began the loop, whichever round it was."""
        half = self.loop_s / 2
        return float(np.ptp((np.array(starts) - starts[0] + half) % self.loop_s))


def gaps(wave: Wave, rate: int, steady_db: float) -> int:
    """Count the times that a steady sound drops out, however briefly."""
    frame = round(_GAP_FRAME_S * rate)
    # The last frame overlaps the one before: filled up with silence, it would be a gap.
    whole = np.concatenate([wave[: len(wave) // frame * frame], wave[-frame:]])
    quiet = frame_levels_db(whole, frame) < steady_db - _GAP_BELOW_DB
    return int(np.count_nonzero(np.diff(quiet.astype(int), prepend=0) == 1))

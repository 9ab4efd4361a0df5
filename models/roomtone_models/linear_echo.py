"""Taking a speaker's sound out of its microphone, by subtraction alone.

WebRTC's canceller also turns down whatever it cannot subtract, which takes a talker's words too.
This is a Kalman filter for each pitch, which leaves a talker untouched. The speaker's clock and the
microphone's may differ, so the echo's delay is followed apart from the room's reverberation.
"""

import math

import numpy as np
from numpy.typing import NDArray

from roomtone_models.audio import RATE, Samples, from_float, to_float

Wave = NDArray[np.floating]
Spectrum = NDArray[np.complexfloating]

BLOCK = RATE // 50
PARTITIONS = 24  # blocks of echo: the sound card's delay, and then the room's reverberation
WANDER = 0.002  # of the echo path's power, for each block: people move
FIRST_DOUBT = 0.1
LEAST_DOUBT = 1e-7
NOISE_MEMORY = 0.7
_FLOOR = 1e-7
_RADIANS = np.pi * np.arange(BLOCK + 1) / BLOCK  # for each sample, at each pitch
# A room's echo dies away. Expecting that, the filter learns the room in a third of the time.
_FALL_DB = 1.2 * np.maximum(np.arange(PARTITIONS) - 3, 0)
_MOST_DOUBT = (FIRST_DOUBT * 10 ** (-_FALL_DB / 10)).astype(np.float32)[:, None]

DRIFT = 50e-6 * BLOCK  # samples in each block, between two ordinary crystals
JITTER = np.diag([1e-3, 1e-10])  # how much the delay and the drift vary in a block, squared
FORESEEN_BLOCKS = 500  # over a longer silence, a small error in the drift would add up
MATCH_MEMORY = 0.8
GOOD_MATCH = 0.5  # a correlation

LEAK_STEP_DB = 0.3  # for each block, so that a talker's first words hardly move the estimate
FIRST_LEAK_STEP_DB = 8
LEAK_MARGIN_DB = 12  # the most that is left, over the usual
SMALL_LEAK_DB = -6
ECHO_MEMORY = 0.6
SPREAD = 0.3  # a small loudspeaker's distortion puts echo at pitches that were not played
AUDIBLE = 1e-5  # the power of an echo at -50 dBFS


class EchoSubtractor:
    """Learns the room from what is played, so keep one for as long as the speaker stays put."""

    def __init__(self) -> None:
        shape = (PARTITIONS, BLOCK + 1)
        self._played = np.zeros(2 * BLOCK, np.float32)
        self._spectra = np.zeros(shape, np.complex64)  # of what was played, newest first
        self._powers = np.zeros(shape, np.float32)
        self._path = np.zeros(shape, np.complex64)
        self._doubt = np.ones(shape, np.float32) * _MOST_DOUBT
        self._noise = np.zeros(BLOCK + 1, np.float32)
        self._delay = _Delay()
        self._silent_blocks = PARTITIONS + 1
        self.residue = Residue()

    def clean(self, microphone: Samples, played: Samples) -> Samples:
        """Both are one `BLOCK` at 16 kHz. `played` must not lag its echo."""
        self._silent_blocks = 0 if played.any() else self._silent_blocks + 1
        if self._silent_blocks < FORESEEN_BLOCKS:
            self._delay.pass_block()
        if self._silent_blocks > PARTITIONS:
            self._delay.rest()
            self.residue.doubt()
            return microphone
        self._played = np.concatenate([self._played[BLOCK:], to_float(played)])
        self._spectra[1:], self._powers[1:] = self._spectra[:-1], self._powers[:-1]
        self._spectra[0] = np.fft.rfft(self._played)
        self._powers[0] = np.abs(self._spectra[0]) ** 2

        heard = to_float(microphone)
        self._move(self._delay.whole_samples())
        echo = self._echo()
        if jump := self._delay.jump(heard, _wave(echo * self._delay.turn)):
            self._move(jump)
            self.residue.doubt()
            echo = self._echo()
        self._delay.follow(heard, echo, self._noise)
        turn = self._delay.turn
        expected = _wave(echo * turn)
        left = heard - expected
        error, unlearnt = _spectrum(left), (self._doubt * self._powers).sum(axis=0)
        self.residue.weigh(np.abs(error) ** 2, expected, unlearnt)
        self._learn(error * turn.conj(), unlearnt)
        return from_float(left)

    def distrust(self) -> None:
        """The echo's delay has changed, and must be learnt again."""
        self._doubt[:] = _MOST_DOUBT
        self.residue = Residue()

    def _echo(self) -> Spectrum:
        return np.asarray((self._path * self._spectra).sum(axis=0))

    def _move(self, samples: int) -> None:
        if samples:
            response = np.roll(np.fft.irfft(self._path)[:, :BLOCK], samples)
            self._path[:] = np.fft.rfft(response, 2 * BLOCK)

    def _learn(self, error: Spectrum, unlearnt: Wave) -> None:
        """A talker counts as noise, which slows the learning instead of misleading it."""
        self._noise += (1 - NOISE_MEMORY) * (np.abs(error) ** 2 - self._noise)
        step = self._doubt / (unlearnt + 2 * self._noise + _FLOOR)
        path = np.fft.irfft(self._path + step * self._spectra.conj() * error)
        self._path[:] = np.fft.rfft(path[:, :BLOCK], 2 * BLOCK)
        self._doubt *= 1 - step * self._powers / 2
        self._doubt += WANDER * np.abs(self._path) ** 2 + LEAST_DOUBT
        np.minimum(self._doubt, FIRST_DOUBT, out=self._doubt)


class _Delay:
    """How much later the echo comes than the learnt path has it, and how fast that changes."""

    def __init__(self) -> None:
        self._state = np.zeros(2)  # in samples, and samples for each block
        self._doubt = np.diag([0, DRIFT**2])
        self.rest()

    @property
    def turn(self) -> Spectrum:
        """What delays a spectrum by that much."""
        return np.asarray(np.exp(-1j * _RADIANS * self._state[0]), np.complex64)

    def pass_block(self) -> None:
        onwards = np.array([[1, 1], [0, 1]])
        self._state = onwards @ self._state
        self._doubt = onwards @ self._doubt @ onwards.T + JITTER

    def rest(self) -> None:
        self._match, self._energies = np.zeros(2 * BLOCK), np.zeros(2)

    def whole_samples(self) -> int:
        """Take them off the delay, for the path to be moved by."""
        samples = round(float(self._state[0]))
        self._state[0] -= samples
        return samples

    def jump(self, heard: Wave, expected: Wave) -> int:
        """Return how far off the echo is, if that is too far to follow, as after a long silence."""
        match = np.fft.irfft(_spectrum(heard) * _spectrum(expected).conj())
        self._match = MATCH_MEMORY * self._match + match
        self._energies = MATCH_MEMORY * self._energies + [heard @ heard, expected @ expected]
        best = int(self._match.argmax())
        least = max(GOOD_MATCH * math.sqrt(self._energies.prod()), 1.1 * self._match[0])
        if self._match[best] <= max(least, AUDIBLE * BLOCK):
            return 0
        self._match = np.roll(self._match, -best)
        self._doubt = np.diag([1, self._doubt[1, 1]])
        return (best + BLOCK) % (2 * BLOCK) - BLOCK

    def follow(self, heard: Wave, echo: Spectrum, noise: Wave) -> None:
        """An echo that comes a little late leaves its own slope behind."""
        echo = echo * self.turn
        error, slope = _spectrum(heard - _wave(echo)), _spectrum(_wave(-1j * _RADIANS * echo))
        weighed = slope.conj() / (np.maximum(noise, np.abs(error) ** 2 / 2) + _FLOOR)
        certainty = (weighed @ slope).real
        gain = self._doubt[0] / (1 + certainty * self._doubt[0, 0])
        self._state += gain * (weighed @ error).real
        self._doubt -= certainty * np.outer(gain, self._doubt[0])


class Residue:
    """What subtraction leaves of the echo, and so how much of the rest is something else."""

    def __init__(self) -> None:
        self.leak_db = 0.0  # the usual share that is left, at the echo's strongest pitches
        self.doubt()

    @property
    def is_small(self) -> bool:
        return self.leak_db <= SMALL_LEAK_DB

    def doubt(self) -> None:
        """Much may have changed, so expect the whole echo until the next blocks show otherwise."""
        self.leak_db = max(self.leak_db, -LEAK_MARGIN_DB)
        self.other_share = 1.0  # of the latest block's power
        self._echo: Wave = np.zeros(BLOCK + 1)
        self._blocks = 0

    def weigh(self, left: Wave, expected: Wave, unlearnt: Wave) -> None:
        """`left` and `unlearnt` are the power at each pitch."""
        echo = np.abs(_spectrum(expected)) ** 2
        if expected @ expected > AUDIBLE * BLOCK:
            self._blocks += 1
            step_db = max(LEAK_STEP_DB, FIRST_LEAK_STEP_DB / self._blocks)
            leak_db = 10 * math.log10(left @ echo / (echo @ echo) + _FLOOR)
            self.leak_db += min(max(leak_db - self.leak_db, -step_db), step_db)
        self._echo = np.maximum(echo, ECHO_MEMORY * self._echo)
        leak = 10 ** ((self.leak_db + LEAK_MARGIN_DB) / 10)
        most = leak * (self._echo + SPREAD * self._echo.mean()) + unlearnt
        self.other_share = float(np.maximum(left - most, 0).sum() / (left.sum() + _FLOOR))


def _spectrum(block: Wave) -> Spectrum:
    return np.fft.rfft(np.concatenate([np.zeros_like(block), block]))


def _wave(spectrum: Spectrum) -> Wave:
    return np.fft.irfft(spectrum)[BLOCK:]

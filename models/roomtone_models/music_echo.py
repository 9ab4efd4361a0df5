"""Taking a speaker's music out of its microphone, by subtraction alone.

WebRTC's canceller also turns down whatever it cannot subtract. Music never pauses, so that takes
the wake word too. This is a Kalman filter for each pitch, which leaves a talker untouched.
"""

import numpy as np

from roomtone_models.audio import RATE, Samples, from_float, to_float

BLOCK = RATE // 50
PARTITIONS = 24  # blocks of echo: the sound card's delay, and then the room's reverberation
WANDER = 0.01  # of the echo path's power, for each block: crystals drift and people move
FIRST_DOUBT = 0.1
LEAST_DOUBT = 1e-7
NOISE_MEMORY = 0.7
_FLOOR = 1e-7


class MusicCanceller:
    """Learns the room from what is played, so keep one for as long as the speaker stays put."""

    def __init__(self) -> None:
        shape = (PARTITIONS, BLOCK + 1)
        self._played = np.zeros(2 * BLOCK, np.float32)
        self._spectra = np.zeros(shape, np.complex64)  # of what was played, newest first
        self._powers = np.zeros(shape, np.float32)
        self._path = np.zeros(shape, np.complex64)
        self._doubt = np.full(shape, FIRST_DOUBT, np.float32)
        self._noise = np.zeros(BLOCK + 1, np.float32)

    def clean(self, microphone: Samples, played: Samples) -> Samples:
        """Both are one `BLOCK` at 16 kHz. `played` must not lag its echo."""
        self._played = np.concatenate([self._played[BLOCK:], to_float(played)])
        self._spectra[1:], self._powers[1:] = self._spectra[:-1], self._powers[:-1]
        self._spectra[0] = np.fft.rfft(self._played)
        self._powers[0] = np.abs(self._spectra[0]) ** 2
        echo = np.fft.irfft((self._path * self._spectra).sum(axis=0))[BLOCK:]
        left = (to_float(microphone) - echo).astype(np.float32)
        self._learn(np.fft.rfft(np.concatenate([np.zeros_like(left), left])))
        return from_float(left)

    def distrust(self) -> None:
        """The echo's delay has changed, and must be learnt again."""
        self._doubt[:] = FIRST_DOUBT

    def _learn(self, error: np.ndarray) -> None:
        """A talker counts as noise, which slows the learning instead of misleading it."""
        self._noise += (1 - NOISE_MEMORY) * (np.abs(error) ** 2 - self._noise)
        expected = (self._doubt * self._powers).sum(axis=0) + 2 * self._noise + _FLOOR
        step = self._doubt / expected
        path = np.fft.irfft(self._path + step * self._spectra.conj() * error)
        self._path[:] = np.fft.rfft(path[:, :BLOCK], 2 * BLOCK)
        self._doubt *= 1 - step * self._powers / 2
        self._doubt += WANDER * np.abs(self._path) ** 2 + LEAST_DOUBT
        np.minimum(self._doubt, FIRST_DOUBT, out=self._doubt)

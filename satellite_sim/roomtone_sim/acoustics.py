"""What a room, a wall and a small loudspeaker do to a sound.

Every impulse response here has unit energy, so that levels are set in one place: the room.
"""

import numpy as np

from roomtone_models.audio import RATE
from roomtone_sim.sound import Wave, gain

_FIRST_REFLECTION = RATE * 3 // 1000
_DIRECT_HALF_WIDTH = RATE // 1000
_WALL_CORNER_HZ = 1500


def synthetic_response(reverb_s: float, random: np.random.Generator) -> Wave:
    """Make a direct sound and a tail that falls 60 dB in `reverb_s`, its treble sooner."""
    time = np.arange(max(round(reverb_s * RATE), 2 * _FIRST_REFLECTION)) / RATE
    noise = random.standard_normal(len(time))
    bass = np.convolve(noise, np.ones(4) / 4, "same")
    decay = 10 ** (-3 * time / (len(time) / RATE))
    response = bass * decay + (noise - bass) * decay**1.5
    response[:_FIRST_REFLECTION] = 0
    response[0] = np.linalg.norm(response)
    return _unit(response.astype(np.float32))


def at_distance(response: Wave, direct_db: float) -> Wave:
    """Move the source until its direct sound is `direct_db` above the reflections.

    The response then starts at the direct sound, whatever silence its recording began with.
    """
    peak = int(np.abs(response).argmax())
    direct = _unit(response[max(peak - _DIRECT_HALF_WIDTH, 0) : peak + _DIRECT_HALF_WIDTH])
    reflections = _unit(response[peak + _DIRECT_HALF_WIDTH :])
    return _unit(np.concatenate([direct * np.float32(gain(direct_db)), reflections]))


def through_wall(response: Wave) -> Wave:
    """Muffle a room's response, and leave little but its reflections."""
    pole = np.exp(-2 * np.pi * _WALL_CORNER_HZ / RATE)
    return _unit(convolve(at_distance(response, -10), (pole ** np.arange(32)).astype(np.float32)))


def convolve(wave: Wave, response: Wave) -> Wave:
    length = len(wave) + len(response) - 1
    size = 1 << length.bit_length()
    result = np.fft.irfft(np.fft.rfft(wave, size) * np.fft.rfft(response, size), size)
    return result[:length].astype(np.float32)


def distort(wave: Wave, drive: float) -> Wave:
    """Round off the peaks as a small loudspeaker does; no linear filter can cancel that."""
    return (np.tanh(drive * wave) / drive).astype(np.float32) if drive else wave


class BlockConvolver:
    """Convolves a stream a block at a time (partitioned overlap-save), and rests in silence."""

    def __init__(self, response: Wave, block: int) -> None:
        parts = np.pad(response, (0, -len(response) % block)).reshape(-1, block)
        self._parts = np.fft.rfft(parts, 2 * block)
        self._spectra = np.zeros_like(self._parts)
        self._previous = np.zeros(block, np.float32)
        self._ringing_blocks = 0

    def process(self, block: Wave) -> Wave:
        if block.any():
            self._ringing_blocks = len(self._parts) + 2
        if not self._ringing_blocks:
            return block
        self._ringing_blocks -= 1
        self._spectra[1:] = self._spectra[:-1]
        self._spectra[0] = np.fft.rfft(np.concatenate([self._previous, block]))
        self._previous = block
        result = np.fft.irfft((self._spectra * self._parts).sum(axis=0))
        return result[len(block) :].astype(np.float32)


class ClockDrift:
    """A loudspeaker whose clock runs `ppm` slower than the microphone's.

    Its sound slides later and later, until the sound card's buffer slips back.
    """

    _TAPS = 32
    _SLIP = RATE // 50

    def __init__(self, ppm: float) -> None:
        self._rate = ppm / 1e6
        self._delay = self._SLIP / 2
        self._history = np.zeros(self._SLIP + self._TAPS, np.float32)

    def process(self, block: Wave) -> Wave:
        if not self._rate:
            return block
        self._delay = (self._delay + self._rate * len(block)) % self._SLIP
        whole, fraction = divmod(self._delay, 1)
        offsets = np.arange(self._TAPS) - self._TAPS // 2 - fraction
        kernel = np.sinc(offsets) * np.cos(np.pi * offsets / (self._TAPS + 2)) ** 2
        stream = np.concatenate([self._history, block])
        self._history = stream[len(block) :]
        end = len(stream) - int(whole)
        recent = stream[end - len(block) - self._TAPS + 1 : end]
        return np.convolve(recent, kernel, "valid").astype(np.float32)


def _unit(response: Wave) -> Wave:
    return response / np.float32(np.linalg.norm(response) or 1)

"""Raw sound in Wyoming's `audio-chunk` events."""

from collections.abc import Iterator

import numpy as np
import soxr
from numpy.typing import NDArray
from wyoming.audio import AudioChunk, AudioFormat, AudioStart

from roomtone_protocols.wire.framing import ProtocolError

Samples = NDArray[np.int16]

CHUNK_SAMPLES = 4096
_LIMITS = {"rate": (8_000, 192_000), "width": (1, 4), "channels": (1, 8)}


def audio_start(rate: int) -> AudioStart:
    return AudioStart(rate, width=2, channels=1)


def audio_chunk(samples: Samples, rate: int) -> AudioChunk:
    return AudioChunk(rate, width=2, channels=1, audio=samples.astype("<i2", copy=False).tobytes())


def audio_chunks(samples: Samples, rate: int) -> Iterator[AudioChunk]:
    for start in range(0, len(samples), CHUNK_SAMPLES):
        yield audio_chunk(samples[start : start + CHUNK_SAMPLES], rate)


def audio_format(event: AudioFormat) -> tuple[int, int, int]:
    """Return the rate, width and channels that an `audio-start` or `audio-chunk` declares."""
    for field, (lowest, highest) in _LIMITS.items():
        value = getattr(event, field)
        if type(value) is not int or not lowest <= value <= highest:
            raise ProtocolError(
                f"it sent audio whose {field} is {repr(value)[:24]}; set that to a whole number "
                f"from {lowest} to {highest} (rate 16000, width 2 and 1 channel are best)"
            )
    return event.rate, event.width, event.channels


class PcmConverter:
    """Turns one stream of chunks, in any sane format, into 16-bit mono at `to_rate`.

    As in WAV files and the `wyoming` package, 8-bit samples are unsigned and the others signed.
    """

    def __init__(self, to_rate: int) -> None:
        self._to_rate = to_rate
        self._format: tuple[int, int, int] | None = None
        self._resampler: soxr.ResampleStream | None = None
        self._split_frame = b""

    def convert(self, event: AudioChunk) -> Samples:
        """Return the samples that are ready, which may be none, and may be read-only."""
        declared = rate, width, channels = audio_format(event)
        if self._format not in (None, declared):
            return np.concatenate([self.flush(), self.convert(event)])
        if self._format is None:
            self._format = declared
            if rate != self._to_rate:
                # "LQ" still has 96 dB of range, and holds back the least audio.
                self._resampler = soxr.ResampleStream(rate, self._to_rate, 1, quality="LQ")

        sound = self._split_frame + event.audio
        whole = len(sound) - len(sound) % (width * channels)
        self._split_frame = sound[whole:]
        samples = _mono(sound[:whole], width, channels)
        return self._resampled(samples, last=False)

    def flush(self) -> Samples:
        """Return what the resampler still holds, and be ready for another stream."""
        rest = self._resampled(np.zeros(0, np.int16), last=True)
        self._format, self._resampler, self._split_frame = None, None, b""
        return rest

    def _resampled(self, samples: Samples, last: bool) -> Samples:
        if self._resampler is None:
            return samples
        # In floats, as soxr dithers integers and silence would not stay silent.
        wave = self._resampler.resample_chunk(samples.astype(np.float32), last=last)
        resampled: Samples = np.clip(np.rint(wave), -32768, 32767).astype(np.int16)
        return resampled


def _mono(sound: bytes, width: int, channels: int) -> Samples:
    samples: Samples
    if width == 1:
        samples = (np.frombuffer(sound, np.uint8).astype(np.int16) - 128) << 8
    elif width == 2:
        samples = np.frombuffer(sound, "<i2")
    else:
        top_bytes = np.frombuffer(sound, np.uint8).reshape(-1, width)[:, -2:]
        samples = top_bytes.copy().view("<i2").ravel()
    if channels > 1:
        samples = samples.reshape(-1, channels).mean(axis=1).astype(np.int16)
    return samples

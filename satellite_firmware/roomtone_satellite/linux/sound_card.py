"""A microphone and a speaker by name, through PortAudio, at any rate and channel count."""

import asyncio
import contextlib
import time
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import soxr

from roomtone_models.audio import RATE, Samples
from roomtone_satellite.linux.errors import SetupError
from roomtone_satellite.linux.hearing import BLOCK
from roomtone_satellite.linux.speaker_queue import SpeakerQueue

try:
    import sounddevice
except OSError as error:
    raise SetupError("PortAudio is missing. Run: sudo apt install libportaudio2") from error

Kind = Literal["input", "output"]

PERIOD_S = 0.02
BUFFER_S = 0.04
_NOUNS = {"input": "microphone", "output": "speaker"}


def device_names(kind: Kind) -> dict[int, str]:
    devices = sounddevice.query_devices()
    return {each["index"]: each["name"] for each in devices if each[f"max_{kind}_channels"]}


def require_devices(microphone: str, speaker: str) -> None:
    _find("input", microphone)
    _find("output", speaker)


def rescan() -> None:
    """PortAudio lists devices only as it starts. Every stream must be closed first."""
    with contextlib.suppress(sounddevice.PortAudioError):
        sounddevice._terminate()
    with contextlib.suppress(sounddevice.PortAudioError):  # opening a stream then says why
        sounddevice._initialize()


class _Stream:
    """Opening and closing block, so do them in a thread."""

    def __init__(self, kind: Kind, name: str, rate: int) -> None:
        self._kind = kind
        self._slipped = False
        self.last_called = time.monotonic()
        try:
            device = _find(kind, name)
            self.name: str = device["name"]
            self._stream = _open(kind, device, rate, self._on_period)
        except sounddevice.PortAudioError as error:
            raise SetupError(
                f"Cannot open the {_NOUNS[kind]} {name or '(the default one)'}: {error.args[0]}. "
                "Is it plugged in and free? `roomtone satellite check` lists the devices."
            ) from error
        self.rate, self.channels = round(self._stream.samplerate), self._stream.channels
        self.latency_s: float = self._stream.latency
        rates = (self.rate, rate) if kind == "input" else (rate, self.rate)
        self._resampler = None if self.rate == rate else soxr.ResampleStream(*rates, 1, "int16")

    def has_slipped(self) -> bool:
        """Has sound been lost or held up since this was last asked?"""
        slipped, self._slipped = self._slipped, False
        return slipped

    def close(self) -> None:
        self._stream.close(ignore_errors=True)

    def _start(self) -> None:
        try:
            self._stream.start()
        except sounddevice.PortAudioError as error:
            self.close()
            raise SetupError(f"Cannot start the {_NOUNS[self._kind]}: {error.args[0]}.") from error
        self.last_called = time.monotonic()

    def _on_period(self, frames: Samples, _count: int, _time: object, trouble: object) -> None:
        if trouble:
            self._slipped = True
        self.last_called = time.monotonic()
        self._transfer(frames)

    def _transfer(self, frames: Samples) -> None:
        raise NotImplementedError

    def _resampled(self, samples: Samples) -> Samples:
        return self._resampler.resample_chunk(samples) if self._resampler else samples


class Microphone(_Stream):
    """Calls `on_block` on the event loop with each `BLOCK` of samples at 16 kHz."""

    def __init__(
        self, name: str, loop: asyncio.AbstractEventLoop, on_block: Callable[[Samples], None]
    ) -> None:
        self._loop, self._on_block = loop, on_block
        self._unsent = np.zeros(0, np.int16)
        super().__init__("input", name, RATE)
        self._start()

    def _transfer(self, frames: Samples) -> None:
        # On an array with more than two channels, the first is the processed one.
        mono = frames.mean(axis=1).astype(np.int16) if frames.shape[1] == 2 else frames[:, 0]
        samples = np.concatenate([self._unsent, self._resampled(mono)])
        while len(samples) >= BLOCK:
            self._loop.call_soon_threadsafe(self._on_block, samples[:BLOCK])
            samples = samples[BLOCK:]
        self._unsent = samples


class Speaker(_Stream):
    def __init__(self, name: str, rate: int) -> None:
        super().__init__("output", name, rate)
        self.queue = SpeakerQueue(self.rate)
        self._start()

    def wait_s(self) -> float:
        """How long a block that is written now takes to be heard."""
        held = self._resampler.delay() if self._resampler else 0
        return float(self.queue.wait_s(time.monotonic()) + held / self.rate + self.latency_s)

    def write(self, samples: Samples, expendable: bool = False) -> None:
        self._slipped |= self.queue.put(self._resampled(samples), time.monotonic(), expendable)

    def _transfer(self, frames: Samples) -> None:
        frames[:] = self.queue.take(len(frames), time.monotonic())[:, None]


def _find(kind: Kind, wanted: str) -> Any:
    if not wanted:
        try:
            return sounddevice.query_devices(kind=kind)
        except sounddevice.PortAudioError:
            raise SetupError(
                f"There is no default {_NOUNS[kind]}. Plug one in, or choose one with "
                f"--{_NOUNS[kind]}; `roomtone satellite check` lists them."
            ) from None
    names = device_names(kind)
    exact = [index for index, name in names.items() if name.lower() == wanted.lower()]
    found = exact or [index for index, name in names.items() if wanted.lower() in name.lower()]
    if len(found) == 1:
        return sounddevice.query_devices(found[0])
    choices = "; ".join(names[index] for index in found or names)
    raise SetupError(
        f"{'More than one' if found else 'No'} {_NOUNS[kind]} has {wanted!r} in its name. "
        + (f"Choose from: {choices}" if choices else "None is plugged in and free.")
    )


def _open(kind: Kind, device: Any, rate: int, callback: Callable[..., None]) -> Any:
    """Prefer our own format, as resampling delays the sound by up to 40 ms."""
    stream = sounddevice.InputStream if kind == "input" else sounddevice.OutputStream
    most_channels = device[f"max_{kind}_channels"]
    formats = [
        (each_rate, channels)
        for each_rate in (rate, round(device["default_samplerate"]), 48_000)
        for channels in (1, min(2, most_channels), most_channels)
    ]
    for each_rate, channels in dict.fromkeys(formats):
        try:
            period = round(each_rate * PERIOD_S)
            return stream(
                each_rate, period, device["index"], channels, "int16", BUFFER_S, callback=callback
            )
        except sounddevice.PortAudioError as error:
            refusal = error
    raise refusal

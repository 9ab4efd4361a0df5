"""The satellite's own sounds, generated at start-up."""

import math
import struct

WAKE_HZ = 1568


def wake(rate: int) -> bytes:
    """One short, pure note, which hides almost none of a command that is spoken over it."""
    return _notes(rate, (WAKE_HZ,), note_ms=120, loudness=0.15)


def hub_away(rate: int) -> bytes:
    return _notes(rate, (659, 523, 392), note_ms=180, loudness=0.3)


def alarm(rate: int) -> bytes:
    return _notes(rate, (1047, 1319, 1047, 1319), note_ms=110, loudness=0.8)


def call(rate: int) -> bytes:
    return _notes(rate, (784, 1047), note_ms=160, loudness=0.4)


def hang_up(rate: int) -> bytes:
    return _notes(rate, (1047, 784), note_ms=80, loudness=0.2)


def _notes(rate: int, pitches_hz: "tuple[int, ...]", note_ms: int, loudness: float) -> bytes:
    length = rate * note_ms // 1000
    sound = bytearray(2 * length * len(pitches_hz))
    for note, hz in enumerate(pitches_hz):
        for i in range(length):
            swell = math.sin(math.pi * i / length) ** 2  # no click at either end
            sample = 32767 * loudness * swell * math.sin(2 * math.pi * hz * i / rate)
            struct.pack_into("<h", sound, 2 * (note * length + i), int(sample))
    return bytes(sound)

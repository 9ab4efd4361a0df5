"""Sounds for the kernels, and a way to play them to MicroPython."""

import numpy as np

from benchmarks.chip.interpreter import on_micropython


def extremes(count):
    """The inputs that take each sum furthest, by name."""
    at, random = np.arange(count), np.random.default_rng(1)

    def square(period):
        return np.where(at % period < period / 2, 32767, -32768)

    hann = np.sin(np.pi * (at % 480 + 0.5) / 480) ** 2
    waves = {
        "silence": 0 * at,
        "lowest": 0 * at - 32768,
        "fastest square": square(2),
        "7 kHz square": square(16 / 7),
        "250 Hz square": square(64),
        "noise": random.choice([-32768, 32767], count),
        "flat once windowed": np.clip(square(8) / 130 / hann, -32768, 32767),
        "bang after silence": square(16) * (at > count / 2),
    }
    return {name: wave.astype("<i2") for name, wave in waves.items()}


def saved(samples, folder):
    samples.tofile(path := folder / "audio")
    return str(path)


def unix(function, *arguments):
    """Call one of the probe's functions on the real interpreter."""
    call = f"probe.{function}{arguments}"
    return on_micropython(
        f"import json; from {__package__} import probe; print(json.dumps({call}))"
    )

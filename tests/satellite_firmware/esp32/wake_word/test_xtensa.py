"""The board's own machine code, on an emulator that faults at any 32-bit overflow."""

import math
from array import array
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import roomtone_satellite
from benchmarks.chip.mpy import viper_code
from benchmarks.chip.xtensa import Fault, Function
from tests.satellite_firmware.esp32.wake_word.signals import extremes, saved, unix

BOARD = Path(roomtone_satellite.__file__).parent / "esp32"
EXTREMES = extremes(800)  # three windows, which are one step of a model


@pytest.mark.parametrize(
    "source", [BOARD / "dsp.py", *sorted(BOARD.glob("wake_word/*.py"))], ids=lambda path: path.name
)
def test_it_compiles_for_the_board(source):
    assert len(viper_code(source)) == source.read_text().count("@micropython.viper")


@pytest.mark.needs("micropython")
@pytest.mark.parametrize("name", EXTREMES)
def test_extreme_audio_gives_the_same_values_as_on_the_unix_port(name, probe, converted, tmp_path):
    arguments = converted("okay_nabu"), saved(EXTREMES[name], tmp_path)
    values = probe.every_value(*arguments)
    assert any(values)
    assert values == unix("every_value", *arguments)


@given(st.integers(0, 2**42 - 1))
@example(2**42 - 1)
def test_a_root_is_rounded_to_the_nearest(probe, energy):
    bands = array("I", [0] * 40)
    probe.band_kernels.roots(array("I", [0, 0, *divmod(energy, 4096)] + [0] * 78), bands, 0)
    assert bands[0] == (math.isqrt(4 * energy) + 1) // 2


@pytest.mark.parametrize("loudness", [0, 2**21 - 1])
def test_no_noise_that_a_room_can_leave_overflows_a_band(loudness, probe, converted):
    frontend = probe.Frontend(probe.ModelFile(converted("alexa")))
    bands, features = array("I", [loudness] * 40), bytearray(40)
    noise = array("I", [(1 << min(octave, 31)) - 1 >> 10 << 10 for octave in range(40)])
    probe.band_kernels.subtract_noise(bands, noise)
    probe.band_kernels.level(bands, noise, frontend._gains)
    probe.band_kernels.compress(bands, frontend._logs, features)
    assert features[0] == (255 if loudness else 0)


@pytest.mark.parametrize(
    ("expression", "fault"),
    [
        ("words[0] * words[0]", "overflows"),
        ("words[0] << 15", "overflows"),
        ("1 >> words[0]", "shifts by"),
        ("words[1]", "unsigned"),
        ("words[2]", "outside"),
        ("ptr32(int(words) + 2)[0]", "misaligned"),
        ("words[0] // 3", "calls MicroPython"),
    ],
)
def test_the_emulator_catches_what_the_unix_port_hides(expression, fault, tmp_path):
    source = tmp_path / "faulty.py"
    source.write_text(f"@micropython.viper\ndef f(words: ptr32) -> int:\n    return {expression}")
    with pytest.raises(Fault, match=fault):
        Function(viper_code(source)[0], returns_int=True)(array("i", [1 << 16, -1]))

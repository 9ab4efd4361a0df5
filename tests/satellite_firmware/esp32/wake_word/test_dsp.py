import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomtone_models.audio import RATE, level_db
from tests.satellite_firmware.esp32.wake_word.signals import saved, unix

on_micropython = pytest.mark.needs("micropython")


def samples_of(byte_values):
    return np.frombuffer(bytes(byte_values), "<i2")


@on_micropython
@pytest.mark.parametrize("gain_db", [-6, 0, 24, 60])
def test_the_microphone_is_amplified_without_its_offset(gain_db, tmp_path):
    tone = np.sin(np.arange(RATE // 4) * 2 * np.pi / 16) * 10 ** ((-20 - gain_db) / 20)
    raw = ((tone - 0.2) * 2**31).astype("<i4")
    settled = samples_of(unix("conditioned", saved(raw, tmp_path), gain_db))[-1600:]
    assert abs(settled.mean()) < 2
    assert level_db(settled) == pytest.approx(-23, abs=0.2)


@on_micropython
@pytest.mark.parametrize("gain_db", [-20, 0, 60])
def test_a_full_swing_saturates_and_never_wraps(gain_db, probe, tmp_path):
    raw = np.repeat([-(2**31), 2**31 - 1, -(2**31)], [2400, 2400, 160]).astype("<i4")
    out = probe.conditioned(audio := saved(raw, tmp_path), gain_db)
    assert out == unix("conditioned", audio, gain_db)
    swing = min(32767, 65536 * 10 ** (gain_db / 20))
    assert samples_of(out)[[2400, 4800]] == pytest.approx([swing, -swing], rel=0.02)


@on_micropython
@pytest.mark.parametrize("gain", [0, 0.0001, 0.49, 0.99999, 1, 7.94, 31])
def test_scaling_is_a_rounded_product_within_full_scale(gain, probe, tmp_path):
    samples = np.linspace(-32768, 32767, 500).astype("<i2")
    out = probe.scaled(audio := saved(samples, tmp_path), gain)
    assert out == unix("scaled", audio, gain)
    expected = np.clip(samples * float(gain), -32768, 32767)
    assert samples_of(out) == pytest.approx(expected, abs=1.5, rel=0.001)


@given(st.lists(st.integers(-32768, 32767), max_size=40), st.integers(0, 15))
def test_the_level_is_the_hosts(probe, values, quieter):
    samples = np.array(values, "<i2") >> quieter
    expected = max(-100, level_db(samples))
    assert probe.dsp.level_db(samples.tobytes()) == pytest.approx(expected, abs=0.55)


@on_micropython
def test_the_longest_and_loudest_block_has_a_level(probe, tmp_path):
    audio = saved(np.full(probe.dsp.MAX_LEVEL_BYTES // 2, -32768, "<i2"), tmp_path)
    assert probe.level(audio) == unix("level", audio) == 0


def test_what_would_overrun_or_overflow_is_refused(probe):
    dsp = probe.dsp
    for cause, call in {
        "too short": lambda: dsp.Conditioner(0).convert(bytes(8), bytearray(3)),
        "-20 to 60 dB": lambda: dsp.Conditioner(61),
        "0 to 31": lambda: dsp.scale(bytearray(2), 32),
        "at most": lambda: dsp.level_db(bytes(dsp.MAX_LEVEL_BYTES + 2)),
    }.items():
        with pytest.raises(ValueError, match=cause):
            call()


@on_micropython
@pytest.mark.parametrize("loudness", [0.05, 1])
def test_a_voice_passes_the_vad_and_a_fan_soon_does_not(loudness, spoken, tmp_path):
    words = spoken("Stop, that is enough.")
    sound = np.random.default_rng(1).normal(0, 200, 6 * RATE + len(words))
    sound[:RATE] /= 20  # the fan starts after a second
    sound[5 * RATE : -RATE] += words
    heard = np.array(unix("likelihoods", saved((sound * loudness).astype("<i2"), tmp_path)))
    assert heard[:50].max() == heard[160:250].max() == heard[-30:-1].max() == 0
    assert (heard[250:-50] > 0.3).mean() > 0.5

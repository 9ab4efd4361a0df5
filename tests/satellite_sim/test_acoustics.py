import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomtone_models.audio import RATE
from roomtone_sim import acoustics
from roomtone_sim.people import Clip
from roomtone_sim.sound import coloured_noise, gain, rms_db, silence


def noise(seconds, seed=0):
    return 0.1 * coloured_noise(seconds, np.random.default_rng(seed))


def tone(hertz):
    return np.sin(2 * np.pi * hertz * np.arange(RATE) / RATE).astype(np.float32)


def streamed(playback, wave, block=160):
    return np.concatenate([playback.process(part) for part in wave.reshape(-1, block)])


ROOM = acoustics.synthetic_response(0.4, np.random.default_rng(0))


@given(taps=st.integers(1, 900), sounding=st.lists(st.booleans(), min_size=1, max_size=30))
def test_block_convolution_is_plain_convolution_across_silences(taps, sounding):
    wave = noise(len(sounding) / 100) * np.repeat(sounding, 160)
    result = streamed(acoustics.BlockConvolver(ROOM[:taps], 160), wave)
    assert np.allclose(result, np.convolve(wave, ROOM[:taps])[: len(wave)], atol=1e-5)


def test_a_room_rings_for_its_reverberation_time():
    fallen_db = rms_db(ROOM[400:1200]) - rms_db(ROOM[3600:4400])  # over half of it
    assert fallen_db == pytest.approx(33, abs=4)


def test_a_measured_response_starts_at_its_direct_sound():
    near = acoustics.at_distance(np.concatenate([silence(0.1), ROOM]), direct_db=10)
    assert np.abs(near).argmax() <= 16
    assert np.sum(near[:32] ** 2) / np.sum(near[32:] ** 2) == pytest.approx(10, rel=0.01)


def test_a_wall_passes_bass_better_than_treble():
    spectrum = np.abs(np.fft.rfft(acoustics.through_wall(ROOM), RATE))
    assert rms_db(spectrum[100:600]) > rms_db(spectrum[4000:]) + 10


def test_distortion_adds_harmonics():
    spectrum = np.abs(np.fft.rfft(acoustics.distort(0.8 * tone(400), drive=1)))
    assert 0.02 < spectrum[1200] / spectrum[400] < 0.1


@pytest.mark.parametrize("ppm", [500, -500])
def test_a_drifting_clock_shifts_the_pitch_and_keeps_the_level(ppm):
    drifted = streamed(acoustics.ClockDrift(ppm), np.tile(tone(4000), 11))[RATE:]
    assert np.abs(np.fft.rfft(drifted)).argmax() / 10 == pytest.approx(4000 - ppm / 250, abs=0.1)
    assert rms_db(drifted) == pytest.approx(-3, abs=0.1)


@pytest.mark.parametrize("floor_db", [-90, -40])
def test_speech_is_found_above_any_noise_floor(floor_db):
    wave = np.concatenate([silence(0.5), noise(1), silence(0.5)]) + noise(2, 1) * gain(
        floor_db + 20
    )
    assert Clip.of(wave).speech == slice(8000, 24000)


def test_a_pause_between_clips_is_from_word_to_word():
    clip = Clip.of(np.concatenate([silence(0.5), noise(1), silence(0.5)]))
    assert clip.then(clip, pause_s=0.25).speech == slice(8000, 44000)

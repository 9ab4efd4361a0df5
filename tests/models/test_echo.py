"""The echo canceller in a simulated room, with noise that comes and goes as syllables do."""

import numpy as np
import pytest

from roomtone_models.audio import RATE, from_float, to_float
from roomtone_models.echo import EchoCanceller, training_chime
from roomtone_sim.air import Acoustics, Air
from roomtone_sim.sound import coloured_noise, gain, rms_db, silence

BLOCK = RATE // 50
HIGH_ENOUGH = slice(300, None)  # in Hz, for the canceller's high-pass filter


def babble(seconds, seed, level_db):
    syllables = np.sin(np.pi * 3 * np.arange(seconds * RATE) / RATE + seed) ** 2
    wave = coloured_noise(seconds, np.random.default_rng(seed)) * syllables
    return (wave * gain(level_db - rms_db(wave))).astype(np.float32)


class Room:
    def __init__(self, **acoustics):
        self.air = Air(Acoustics(**acoustics), BLOCK, np.random.default_rng(0))
        self.canceller = EchoCanceller()
        self.play(to_float(training_chime(RATE)))
        self.play(babble(2, 1, -20))

    def play(self, wave, talker=None):
        """Return what is left, and how often that might have been taken for a person."""
        if talker is not None:
            self.air.add(talker)
        left, believed = [], 0
        for block in wave.reshape(-1, BLOCK):
            heard = self.air.microphone(block, 0 * block)
            left.append(self.canceller.clean(from_float(heard), from_float(block), speech=True))
            is_loud = rms_db(to_float(self.canceller.without_residue(left[-1]))) > -50
            believed += is_loud and self.canceller.person_probability(1) > 0
        return to_float(np.concatenate(left)), believed


def likeness(one, other):
    """The correlation of two sounds of one second, whatever a filter did to their phase."""
    one, other = (np.abs(np.fft.rfft(each))[HIGH_ENOUGH] for each in (one, other))
    return np.corrcoef(one, other)[0, 1]


@pytest.mark.parametrize("drift_ppm", [-50, 0, 35])
@pytest.mark.parametrize(("talker_db", "least"), [(-30, 0.9), (-40, 0.8)])
def test_a_talker_comes_through_a_reply_whole(drift_ppm, talker_db, least):
    talker = babble(1, 3, talker_db)
    left, believed = Room(drift_ppm=drift_ppm).play(babble(1, 2, -20), talker)
    assert likeness(left, talker) > least
    assert believed


@pytest.mark.parametrize("drift_ppm", [-50, 0, 35])
def test_the_echo_is_found_again_after_a_silence(drift_ppm):
    room = Room(drift_ppm=drift_ppm)
    room.play(silence(60))
    left, believed = room.play(babble(1, 2, -20))
    assert rms_db(left) < -50  # 20 dB under the echo
    assert not believed
    talker = babble(1, 3, -30)
    assert likeness(room.play(babble(1, 4, -20), talker)[0], talker) > 0.9


def test_a_loudspeaker_that_distorts_badly_is_not_taken_for_a_person():
    left, believed = Room(distortion=8).play(babble(3, 2, -14))
    assert rms_db(left) < -45
    assert not believed

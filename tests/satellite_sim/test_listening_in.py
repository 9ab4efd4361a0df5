"""The simulator's own ears and air, with no satellite."""

import numpy as np
import pytest

from roomtone_sim.air import Acoustics, Air
from roomtone_sim.playback import Listener
from roomtone_sim.sound import coloured_noise, gain, rms_db, silence

NOISE = coloured_noise(2, np.random.default_rng(0)) * gain(-20)
QUIET = silence(2)


def microphone(air, own=QUIET, next_door=QUIET):
    blocks = zip(own.reshape(-1, 320), next_door.reshape(-1, 320), strict=True)
    return np.concatenate([air.microphone(*pair) for pair in blocks])


def air(**settings):
    return Air(Acoustics(**settings), 320, np.random.default_rng(1))


def test_floor_echo_and_gain_are_at_the_levels_asked_for():
    assert rms_db(microphone(air(floor_db=-50))) == pytest.approx(-50, abs=0.5)
    assert rms_db(microphone(air(echo_db=-12), own=NOISE)) == pytest.approx(-32, abs=1)
    assert rms_db(microphone(air(microphone_gain_db=9))) == pytest.approx(-56, abs=0.5)


def test_the_same_seed_gives_the_same_sound():
    assert np.array_equal(microphone(air(), NOISE, NOISE), microphone(air(), NOISE, NOISE))


def test_a_sound_plays_once_and_a_background_over_and_over():
    once, again = air(), air()
    once.add(NOISE)
    again.add(NOISE, repeats=True)
    assert [rms_db(microphone(once)) > -30 for _ in range(2)] == [True, False]
    assert [rms_db(microphone(again)) > -30 for _ in range(2)] == [True, True]


def test_a_chime_is_no_reply_and_a_faint_lead_in_is_not_yet_audible():
    loud, nothing = np.full(320, 0.1, np.float32), silence(0.02)
    late = np.concatenate([loud[:160] / 100, loud[160:]])
    blocks = [(loud, False), (nothing, True), (late, True), (nothing, True), (loud / 100, True)]
    listener = Listener()
    for number, (block, speaking) in enumerate([*blocks, (nothing, False)]):
        listener.hear(block, number * 0.02, speaking)
    heard = [
        (each.is_reply, round(each.start, 3), round(each.end, 3)) for each in listener.playbacks
    ]
    assert heard == [(False, 0, 0.02), (True, 0.05, 0.1)]

import numpy as np
import pytest

from roomtone_satellite.linux.speaker_queue import SpeakerQueue

RATE, BLOCK = 16_000, 320


@pytest.mark.parametrize("ppm", [-300, 0, 300])
def test_a_drifting_speaker_neither_runs_dry_nor_falls_behind(ppm):
    """Left alone, the last two minutes would move the delay by 36 ms."""
    random, blocks = np.random.default_rng(0), 15_000
    puts = [(n * 0.02 + random.uniform(0, 0.008), n) for n in range(blocks)]
    takes = [(0.013 + n * 0.02 * (1 + ppm / 1e6), None) for n in range(blocks - 10)]
    queue, delays = SpeakerQueue(RATE), []
    for now, number in sorted(puts + takes, key=lambda each: each[0]):
        if number is not None:
            assert not queue.put(np.full(BLOCK, number + 1, np.int16), now)
        elif (played := queue.take(BLOCK, now)).any() and now > 180:
            assert played.all()
            into_block = BLOCK - np.count_nonzero(played == played[0])
            delays.append(now - (played[0] - 1) * 0.02 - into_block / RATE)
    assert np.ptp(delays) < 0.002


def test_the_backlog_after_a_stall_is_shed_in_silence():
    queue, silence = SpeakerQueue(RATE), np.zeros(BLOCK, np.int16)
    for _ in range(25):
        queue.put(silence, 0)
    for n in range(250):
        queue.take(BLOCK, n * 0.02)
        queue.put(silence, n * 0.02 + 0.01)
    queue.put(silence + 1, 5)
    assert np.flatnonzero(queue.take(RATE, 5))[0] / RATE < 0.1

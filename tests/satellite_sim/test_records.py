import pytest
import soxr

from roomtone_models.audio import RATE
from roomtone_sim.records import Ruler, gaps
from roomtone_sim.sound import rms_db


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_a_gap_is_counted_wherever_it_is_but_the_end_of_the_tape_is_none(rate):
    steady, gap = soxr.resample(Ruler(1).wave, RATE, rate), rate // 90
    for length in range(rate // 10, rate // 10 + gap):
        assert gaps(steady[:length], rate, rms_db(steady)) == 0
        for start in (0, length // 2, length - gap):
            broken = steady[:length].copy()
            broken[start : start + gap] = 0
            assert gaps(broken, rate, rms_db(steady)) == 1

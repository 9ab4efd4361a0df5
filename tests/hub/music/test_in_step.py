"""What leaves the loudspeakers of real satellites, around a real hub."""

import asyncio

import numpy as np
import pytest

from roomtone_hub.music.stream import StreamState
from roomtone_sim.records import Ruler, gaps
from roomtone_sim.rig import Hardware
from roomtone_sim.sound import rms_db
from tests.hub.music.conftest import hum
from tests.kit.rooms import clock, until

FAST = Hardware(clock_ppm=250, card_ppm=250, card_latency_s=0.02)
SLOW = Hardware(clock_ppm=-250, card_ppm=-250, card_latency_s=0.09, speaker_rate=44_100)


def place_s(ruler, rig, when):
    """Where in the ruler the loudspeaker was, at that very moment."""
    at, wave = rig.played(when, 0.1)
    return ruler.place_s(wave, rig.rate) - (at - when)


def apart_s(ruler, *rigs):
    return ruler.spread_s([place_s(ruler, rig, clock() - 0.2) for rig in rigs])


def gaps_since(ruler, rig, since):
    return gaps(rig.played(since, clock() - since)[1], rig.rate, rms_db(ruler.wave))


def sounding(rig):
    return rig.played(clock() - 0.02, 0.04)[1].any()


async def test_skewed_clocks_stay_in_step_through_jitter_and_stalls(home):
    rigs, ruler = [await home.rig("hall", FAST), await home.rig("den", SLOW)], Ruler(2)
    for rig in rigs:
        rig.wifi.jitter_ms = 50
    home.playback.play(ruler, ["hall", "den"])
    await asyncio.sleep(2)
    for turn in range(8):  # uncorrected, they would end 20 ms apart
        since = clock()
        rigs[turn % 2].wifi.drop_out(0.4)
        await asyncio.sleep(5)
        assert apart_s(ruler, *rigs) < 0.01
        assert [gaps_since(ruler, rig, since) for rig in rigs] == [0, 0]


async def test_neither_drift_nor_a_pause_clicks(home):
    rig = await home.rig("hall", Hardware(clock_ppm=250, card_ppm=-250))
    stream, since = home.playback.play(hum(), ["hall"]), clock()
    for change in (stream.pause, stream.resume, stream.flush, stream.stop):
        await asyncio.sleep(2.013)
        change()
    await asyncio.sleep(1)
    wave = rig.played(since, 30)[1]
    # One lost sample would bend the tone six times as sharply as it bends itself.
    assert np.abs(wave).max() > 0.49
    assert np.abs(np.diff(wave, 2)).max() < 1.5 * 0.5 * (2 * np.pi * 400 / rig.rate) ** 2


async def test_rooms_join_leave_and_reconnect_without_disturbing_the_others(home):
    hall, ruler = await home.rig("hall", FAST), Ruler(4)
    stream = home.playback.play(ruler, ["hall", "den"])
    await asyncio.sleep(1)
    since = clock()
    den, study = await home.rig("den", SLOW), await home.rig("study")
    await asyncio.sleep(1)
    assert apart_s(ruler, hall, den) < 0.005
    assert not sounding(study)

    stream.regroup(["hall", "study"])
    await asyncio.sleep(1)
    assert apart_s(ruler, hall, study) < 0.005
    assert not sounding(den)

    study.wifi.drop_out(7)
    await until(lambda: not study.device.connected)
    await until(lambda: study.device.connected)
    await asyncio.sleep(1.5)
    assert apart_s(ruler, hall, study) < 0.005
    assert gaps_since(ruler, hall, since) == 0


async def test_a_room_that_fell_behind_comes_back_in_step(home):
    hall, den, ruler = await home.rig("hall"), await home.rig("den"), Ruler(8)
    home.playback.play(ruler, ["hall", "den"])
    await asyncio.sleep(2)
    since = clock()
    den.wifi.drop_out(3)
    await asyncio.sleep(4.5)
    assert apart_s(ruler, hall, den) < 0.005
    assert [gaps_since(ruler, rig, since) for rig in (hall, den)] == [0, 1]


@pytest.mark.parametrize("by_button", [False, True])
async def test_a_pause_is_at_once_and_loses_nothing(home, by_button):
    hall, den, ruler = await home.rig("hall"), await home.rig("den"), Ruler(8)
    hall.wifi.delay_ms = 40
    stream = home.playback.play(ruler, ["hall", "den"])
    await asyncio.sleep(3)
    paused_at = clock()
    hall.device.press_button() if by_button else stream.pause()
    await asyncio.sleep(0.2)
    assert not sounding(hall)
    assert not sounding(den)
    assert stream.state is StreamState.PAUSED
    got_to_s = place_s(ruler, hall, paused_at - 0.1) + 0.1

    await asyncio.sleep(15)
    stream.resume()
    await until(lambda: sounding(hall), within_s=0.6)
    resumed_at = clock()
    await asyncio.sleep(0.5)
    assert got_to_s - 0.3 < place_s(ruler, hall, resumed_at + 0.04) - 0.04 <= got_to_s
    assert apart_s(ruler, hall, den) < 0.005


async def test_the_button_silences_its_room_while_the_link_is_stalled(home):
    hall = await home.rig("hall")
    stream = home.playback.play(hum(), ["hall"])
    await asyncio.sleep(2)
    hall.wifi.drop_out(1)
    pressed_at = clock()
    hall.device.press_button()
    await asyncio.sleep(3)
    assert not hall.played(pressed_at + 0.15, 3)[1].any()
    assert stream.state is StreamState.PAUSED


async def test_a_skip_drops_what_was_sent_ahead(home):
    hall, ruler = await home.rig("hall"), Ruler(16)
    stream = home.playback.play(ruler, ["hall"])
    await asyncio.sleep(3)
    ruler.frame, skipped_at = 10 * 44_100, clock()
    stream.flush()
    await asyncio.sleep(1)
    assert 10 <= place_s(ruler, hall, skipped_at + 0.4) < 10.1


async def test_a_short_piece_is_heard_to_its_end(home):
    hall = await home.rig("hall")
    stream, since = home.playback.play(hum(lasts_s=1), ["hall"]), clock()
    await stream.ended()
    await asyncio.sleep(0.5)
    heard = np.flatnonzero(hall.played(since, 5)[1])
    assert np.ptp(heard) / hall.rate > 0.92
    assert home.playback.streams() == []

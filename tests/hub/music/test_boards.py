import asyncio
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.chip.emulated import EmulatedChip
from benchmarks.chip.interpreter import MICROPYPATH
from roomtone_hub.music.stream import StreamState
from roomtone_hub.satellites.own.echo_canceller import HubEchoCanceller
from roomtone_models.audio import RATE, from_float, level_db
from roomtone_models.echo import EchoCanceller
from roomtone_satellite.bundle import build_files
from roomtone_satellite.core.ring import Ring
from roomtone_satellite.linux.mixing import mix
from roomtone_sim.air import Acoustics, Air
from roomtone_sim.esp32.install import Firmware
from roomtone_sim.house import simulated_house
from roomtone_sim.records import Ruler
from roomtone_sim.rig import rigged
from tests.hub.music.conftest import hum
from tests.hub.music.test_in_step import apart_s
from tests.kit.mqtt_home import Estate
from tests.kit.rooms import until

gains = st.sampled_from([0, 1, 3277, 32767, 32768])


@pytest.fixture(scope="module")
def board_mix():
    return EmulatedChip().load("roomtone_satellite.esp32.mixing").mix


@settings(max_examples=25)
@given(st.integers(0, 399), st.sampled_from([319, 320, 321]), gains, gains, st.booleans())
def test_the_boards_machine_code_mixes_as_the_pi_does(board_mix, start, taken, was, to, extreme):
    chance = np.random.default_rng(start)
    sound = chance.choice([-32768, 32767], 720) if extreme else chance.integers(-9000, 9000, 720)
    ring = Ring(800)
    ring.write(sound[:400].astype("<i2").tobytes())
    ring.start = 2 * start
    blocks = [bytearray(sound[400:].astype("<i2").tobytes()) for _ in range(2)]
    for mixer, block in zip((mix, board_mix), blocks, strict=True):
        mixer(memoryview(block), ring, taken, was, to)
    pi, board = (np.frombuffer(block, "<i2").astype(int) for block in blocks)
    # The board's step between samples is rounded, by up to a 200th of one over the block.
    assert np.abs(pi - board).max() <= (4 if taken == 320 else 330)


@pytest.mark.needs("micropython")
def test_playing_allocates_nothing_on_micropython():
    script = Path(__file__).with_name("on_a_board.py")
    environment = os.environ | {"MICROPYPATH": MICROPYPATH}
    printed = subprocess.check_output(["micropython", script], env=environment, text=True)
    assert list(map(int, printed.split())) == [0] * 4 + [-10_000] * 86 + [-1000] * 10


@pytest.mark.real_time
@pytest.mark.needs("micropython")
@pytest.mark.parametrize("music_wake", ["chip", "hub"])
async def test_a_board_plays_streams_only_if_set_to_and_pauses(home, monkeypatch, music_wake):
    overheard = []
    monkeypatch.setattr(
        HubEchoCanceller, "clean", lambda _, block: overheard.append(block) or block.sound
    )
    firmware = Firmware(build_files(compiled=False), {"music_wake": music_wake})
    async with simulated_house() as house:
        hall = await house.add_room("hall", await home.hub.pairing.invite("hall"), None, firmware)
        await until(home.playback.rooms)
        assert not overheard
        stream = home.playback.play(hum(), ["hall"])
        await until(lambda: hall.speaker.max() > 0.24)
        if music_wake == "hub":
            await until(lambda: any(block.played is not None for block in overheard))
        else:
            await asyncio.sleep(1)
        with_music = [block for block in overheard if block.played is not None]
        assert bool(overheard) == bool(with_music) == (music_wake == "hub")
        hall.device.press_button()
        await until(lambda: stream.state is StreamState.PAUSED and not hall.speaker.any())


@pytest.mark.real_time
@pytest.mark.needs("mosquitto")
async def test_a_room_on_the_broker_is_in_step_with_one_on_the_direct_link(tmp_path):
    async with (
        Estate(tmp_path) as estate,
        rigged(await estate.invite("hall")) as hall,
        rigged(await estate.hub.pairing.invite("den"), seed=1) as den,
    ):
        estate.hub.switchboard.playback.play(ruler := Ruler(4), ["hall", "den"])
        await asyncio.sleep(2)
        await until(lambda: hall.device.music.any() and apart_s(ruler, hall, den) < 0.01)


def test_music_is_taken_from_the_microphone_and_a_talker_is_left_whole():
    music = Ruler(8).wave.reshape(-1, RATE // 50)
    talker = Ruler(8, seed=1).wave.reshape(music.shape) / 3
    talker[:300] = 0
    air, canceller = Air(Acoustics(), RATE // 50, np.random.default_rng(0)), EchoCanceller()
    left = [
        canceller.clean(
            from_float(air.microphone(played, 0 * said) + said), from_float(played), True
        )
        for played, said in zip(music, talker, strict=True)
    ]
    wanted = from_float(talker[300:].ravel())
    assert level_db(np.concatenate(left[300:]) - wanted) < level_db(wanted) - 10

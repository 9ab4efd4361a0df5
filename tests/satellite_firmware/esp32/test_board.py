"""The firmware on MicroPython, against a scripted hub, with audio passed a block at a time."""

import asyncio
import contextlib
import json

import numpy as np
import pytest

from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite.esp32.pins import DEFAULT_PINS
from roomtone_sim.esp32 import SimulatedBoard
from roomtone_sim.esp32.install import Firmware
from tests.kit.toy_hub import ToyHub, until

pytestmark = [pytest.mark.real_time, pytest.mark.needs("micropython")]

BLOCK = 320


def noise(seconds, peak=3000):
    return np.random.default_rng(0).integers(peak // 10, peak, round(seconds * 16_000), np.int16)


class Bench:
    def __init__(self, folder, files):
        self.hub, self.folder, self.files = ToyHub(folder / "hub"), folder / "board", files

    def switch_on(self, settings=None, invitation=None, **how):
        Firmware(self.files, settings or {}).install(
            self.folder, invitation or self.hub.invitation()
        )
        self.board = SimulatedBoard(self.folder, **how)
        return self.board

    @contextlib.asynccontextmanager
    async def connected(self, settings=None):
        """No audio passes but through `hear`."""
        async with self.switch_on(settings, in_a_room=True):
            await until(lambda: self.hub.fields("status"))
            await self.hear(noise(0.2))
            yield self.board

    async def hear(self, sound):
        """Return what was played meanwhile."""
        played = []
        for block in sound.reshape(-1, BLOCK):
            played.append(self.board.exchange(block))
            await asyncio.sleep(0)
        return np.concatenate(played)

    async def in_touch(self):
        """Wait until each side has had all that the other sent."""
        answers = len(self.hub.fields("update-state"))
        self.hub.send("update-query")
        await until(lambda: len(self.hub.fields("update-state")) > answers)

    def append_to(self, module, code):
        path = f"slot_a/roomtone_satellite/esp32/{module}.py"
        self.files = self.files | {path: self.files[path] + f"\n{code}\n".encode()}

    def logged(self, words):
        return any(words in line for line in self.board.log)


@pytest.fixture
def bench(tmp_path, quick_files):
    @contextlib.asynccontextmanager
    async def ready():
        bench = Bench(tmp_path, quick_files)
        async with bench.hub:
            yield bench

    return ready()


@pytest.mark.parametrize(("stall_ms", "lost_ms"), [(200, 0), (600, 300)])
async def test_the_microphone_loses_nothing_in_a_stall_that_its_buffer_covers(
    bench, stall_ms, lost_ms
):
    sound = noise(2)
    async with bench.connected() as board:
        board.press_button()
        await bench.hear(noise(0.2))
        await bench.in_touch()
        bench.hub.received.clear()
        await bench.hear(sound[:8000])
        board.stall(stall_ms)
        await bench.hear(sound[8000:])
        await bench.in_touch()
    sent = bench.hub.uploaded()
    assert len(sound) - len(sent) == 16 * lost_ms
    assert np.corrcoef(sent[-16_000:], sound[-16_000:])[0, 1] > 0.99
    assert np.corrcoef(sent[:8000], sound[:8000])[0, 1] > 0.99


async def test_a_stall_costs_a_reply_no_sound_and_leaves_its_echo_as_late_as_before(bench):
    speech = noise(1.5)
    async with bench.connected() as board:
        bench.hub.send("settings", volume=100)
        bench.hub.say(speech, talk_over=True)
        await bench.in_touch()
        before = await bench.hear(noise(0.5))
        board.stall(200)
        played = np.concatenate([before, await bench.hear(noise(2))])
        await bench.in_touch()
    assert np.array_equal(played[played != 0], speech)
    told = bench.hub.fields("overheard")
    assert any(each["slipped"] for each in told)
    in_the_air = np.flatnonzero(played) // BLOCK
    positions = [each["samples"] for each in told]
    delays = {in_the_air[at - 1] - positions.index(at) for at in (BLOCK, len(speech))}
    assert len(delays) == 1


@pytest.mark.parametrize(
    ("talk_over", "muted", "wake", "streams"),
    [
        (True, False, "chip", True),
        (False, False, "chip", False),
        (True, True, "chip", False),
        (False, False, "hub", True),
        (True, True, "hub", False),
    ],
)
async def test_when_sound_leaves_the_board(bench, talk_over, muted, wake, streams):
    async with bench.connected({"wake": wake}) as board:
        board.set_muted(muted)
        await bench.hear(noise(0.1))
        await bench.in_touch()
        bench.hub.received.clear()
        bench.hub.say(noise(0.5), talk_over=talk_over)
        await bench.in_touch()
        assert (await bench.hear(noise(1))).any()
        await bench.in_touch()
        assert bench.hub.uploaded().any() == streams
        bench.hub.received.clear()
        await bench.hear(noise(0.5))
        await bench.in_touch()
        assert bench.hub.uploaded().any() == (streams and wake == "hub")


async def test_a_board_that_the_hub_wakes_names_the_hubs_wake_word(bench):
    async with bench.connected({"wake": "hub"}):
        bench.hub.send("wake-heard", wake_word="alexa")
        await bench.in_touch()
        await bench.hear(noise(0.1))
        await bench.in_touch()
    assert bench.hub.fields("hello")[0]["spot"]
    assert [each["wake_word"] for each in bench.hub.fields("listening")] == ["alexa"]


async def test_the_end_of_its_own_reply_is_no_voice_but_a_later_sound_is(bench):
    hiss, loud = noise(1, peak=30), noise(0.3, peak=9000)
    async with bench.connected():
        for _ in range(8):
            await bench.hear(hiss)
        bench.hub.say(noise(0.2), talk_over=True, then="linger")
        await bench.in_touch()
        await bench.hear(np.concatenate([hiss[:1600], loud, loud, hiss]))
        await bench.in_touch()
        assert bench.hub.fields("listening") == []
        await bench.hear(loud)
        await bench.in_touch()
    assert [each["cause"] for each in bench.hub.fields("listening")] == ["voice"]


async def test_a_hand_stops_a_reply(bench):
    async with bench.switch_on() as board:
        await until(lambda: len({each["quantity"] for each in bench.hub.fields("reading")}) == 5)
        await asyncio.sleep(2)  # a hand is something that was not there before
        bench.hub.send("audio-start", reply=1)
        await until(lambda: board.light == "speaking")
        board.world.hand_cm = 5
        await until(lambda: bench.hub.fields("played"), within_s=15)


async def test_another_certificate_is_sent_nothing(bench):
    stranger = Invitation("ab" * 32, "5e" * 16, "127.0.0.1", bench.hub.port)
    async with bench.switch_on(invitation=stranger):
        await until(lambda: bench.logged("is not this board's hub"))
    assert bench.hub.received == []


DIAL_THRICE = """
import asyncio, gc, socket, sys
sys.path.insert(0, "slot_a")
from roomtone_satellite.esp32.channel import Channel
gc.disable()
for _ in range(3):
    try:
        asyncio.run(Channel("%s").open("127.0.0.1", %d))
    except Exception as error:
        lowest_free = socket.socket()
        print(type(error).__name__, lowest_free.fileno())
        lowest_free.close()
"""


async def test_a_failed_handshake_gives_its_socket_back(bench):
    async with bench.switch_on(command=DIAL_THRICE % ("ab" * 32, bench.hub.port)) as board:
        await until(lambda: board.at_the_prompt)
    assert board.log[0].startswith("Refused")
    assert board.log == board.log[:1] * 3


async def test_it_waits_for_wifi_and_needs_no_sensors(bench):
    bench.append_to("wifi", "START_AFRESH_AFTER_S = 2")
    board = bench.switch_on()
    board.world.wifi = board.world.sensors = False
    async with board:
        await until(lambda: bench.logged("there is no Wi-Fi") and bench.logged("No SHT4x"))
        board.world.wifi = True
        await until(lambda: bench.hub.fields("status"))
    assert bench.hub.fields("status")[0]["fault"] is None


async def test_it_redials_a_hub_that_falls_silent(bench):
    bench.append_to("channel", "link.SILENT_LINK_MS = 2000")
    bench.hub.answers_pings = False
    async with bench.switch_on() as board:
        await until(lambda: len(bench.hub.fields("hello")) == 2)
    assert board.starts == ["power"]


async def test_a_moved_pin_is_used_and_a_dead_microphone_is_reported(bench):
    async with bench.connected({"pins": {"microphone_sd": 2}}):
        await bench.hear(noise(17))
        await bench.in_touch()
    assert "GPIO 2." in bench.hub.fields("status")[-1]["fault"]


async def test_a_slow_wake_word_is_a_fault_and_no_reason_to_stream(bench):
    bench.append_to("headroom", "WakeWord.score = lambda self, block: time.sleep_ms(16) or 0")
    async with bench.connected():
        await bench.in_touch()
    status = bench.hub.fields("status")[0]
    assert status["headroom"] < 30
    assert 'set wake to "hub"' in status["fault"]
    assert not bench.hub.uploaded().size


async def test_the_watchdog_restarts_a_board_whose_audio_has_stopped(bench):
    bench.append_to("board", "WATCHDOG_MS = 1500")
    async with bench.switch_on(in_a_room=True) as board:
        await until(lambda: len(board.starts) == 2)
    assert board.starts[1] == "watchdog"


CHECK = (
    "import sys; sys.path.insert(0, 'slot_a'); "
    "from roomtone_satellite.esp32 import check; check.run()"
)


@pytest.mark.parametrize(
    ("loose", "shorted", "failures"),
    [
        (None, None, {}),
        ("microphone_ws", "light", {"microphone": 5, "speaker": 7, "light": 21}),
        ("speaker_din", "i2c_scl", {"speaker": 7, "sensors": 9}),
    ],
)
async def test_the_check_names_the_suspect_pin(bench, loose, shorted, failures):
    board = bench.switch_on(command=CHECK)
    board.world.wiring.pop(loose, None)
    board.world.grounded = {DEFAULT_PINS[shorted]} if shorted else set()
    async with board:
        await until(lambda: board.at_the_prompt, within_s=60)
    results = {each["part"]: each for each in map(json.loads, board.log)}
    assert {"microphone", "speaker", "light", "LD2410"} <= set(results)
    assert {part for part, each in results.items() if not each["ok"]} == set(failures)
    for part, pin in failures.items():
        assert f"(GPIO {pin})" in results[part]["detail"]

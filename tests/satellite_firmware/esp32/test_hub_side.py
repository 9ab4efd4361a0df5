"""What the hub does for a board."""

import asyncio

import numpy as np
import pytest

from roomtone_hub.satellites.own.echo_canceller import BLOCK, HubEchoCanceller, Overheard
from roomtone_hub.satellites.own.link import PairedLink
from roomtone_models.audio import from_float, level_db
from roomtone_models.wake_word import OpenWakeWord
from roomtone_protocols.wire.framing import Event, ProtocolError
from roomtone_sim.people import Person
from roomtone_sim.sound import silence

FIELDS = {"reply": 0, "samples": 0, "speaker_gain": 0.5, "gain_db": 0, "slipped": False}


def overhear(canceller, reply, speech, microphone):
    canceller.begin_reply(reply)
    canceller.note_sent(reply, speech)
    for at in range(0, len(speech) - BLOCK, BLOCK):
        block = Overheard(microphone[at : at + BLOCK], reply, at, 0.5, 0, False)
        yield canceller.clean(block), canceller.voice()


def test_the_echo_is_taken_out_of_a_reply_and_of_the_pre_roll():
    speech = from_float(Person().saying("showers will spread from the west by the evening").wave)
    echo = np.pad(speech // 4, (5 * BLOCK, 0))
    canceller = HubEchoCanceller()
    for reply in (1, 2, 3):
        left, voices = zip(*overhear(canceller, reply, speech, echo), strict=True)
    assert level_db(np.concatenate(left)) < level_db(echo) - 20
    assert not any(voices)

    canceller.expect_pre_roll(pre_roll_ms=500, overheard_ms=240)
    chunks = [canceller.without_echo(np.ones(1600, np.int16)) for _ in range(6)]
    expected = [np.ones(13 * BLOCK), *left[-12:], np.ones(1600)]
    assert np.array_equal(np.concatenate(chunks), np.concatenate(expected))


class Wire:
    def __init__(self, model="hey_jarvis", **hello):
        self.up, self.down = asyncio.Queue(), asyncio.Queue()
        self.receive, self.send = self.up.get, self.down.put_nowait
        hello = Event("hello", {"speaker_rate": 16_000, "echo": "hub"} | hello)
        self.link = PairedLink("one", "hall", self, hello, lambda: OpenWakeWord(model))

    async def __aenter__(self):
        self._reading = asyncio.create_task(self.link.run(print))
        return self

    async def __aexit__(self, *_):
        self._reading.cancel()
        await asyncio.wait([self._reading])

    def overhear(self, sound):
        for at in range(0, len(sound) - BLOCK, BLOCK):
            self.up.put_nowait(Event("overheard", FIELDS, sound[at : at + BLOCK].tobytes()))


async def test_the_hub_spots_its_own_wake_word_for_a_board_that_asks():
    sound = np.concatenate([silence(1), Person().saying("hey mycroft").wave, silence(1)])
    async with Wire("hey_mycroft", spot="hub") as wire:
        wire.overhear(from_float(sound))
        heard = await wire.down.get()
    assert (heard.type, heard.data) == ("wake-heard", {"wake_word": "hey mycroft"})


async def test_a_wake_word_that_the_hub_lacks_is_a_fault():
    async with Wire("computer", spot="hub") as wire:
        wire.overhear(from_float(silence(0.5)))
        await asyncio.sleep(2)
        assert "no wake word 'computer'" in wire.link.fault


@pytest.mark.parametrize(
    ("fields", "size"), [({}, 2), ({"samples": -1}, 640), ({"speaker_gain": "loud"}, 640)]
)
async def test_nonsense_ends_the_link(fields, size):
    wire = Wire()
    wire.up.put_nowait(Event("overheard", FIELDS | fields, bytes(size)))
    with pytest.raises(ProtocolError, match="overheard"):
        await wire.link.run(print)

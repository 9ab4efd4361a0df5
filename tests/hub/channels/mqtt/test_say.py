"""The bounds on `say`, on virtual time."""

import asyncio

import pytest

from roomtone_hub.channels.mqtt.client import MqttMessage
from roomtone_hub.channels.mqtt.say import (
    GIVE_UP_AFTER_S,
    MAX_CHARACTERS,
    MAX_WAITING,
    MqttAnnouncer,
)
from roomtone_hub.home.speakers import Silence


class House:
    """Both the broker and the speakers."""

    def __init__(self):
        self.said, self.silent, self.takes_s = [], {}, 1

    def subscribe(self, topics, handler):
        self._handler = handler

    def send(self, payload, topic="roomtone/room/kitchen/say"):
        self._handler(MqttMessage(topic, payload))

    def silence(self, room):
        return self.silent.get(room)

    async def announce(self, room, text):
        await asyncio.sleep(self.takes_s)
        self.said.append((room, text))

    async def __aenter__(self):
        self._sayer = MqttAnnouncer(
            self, self, lambda: {"kitchen", "den/+"}, lambda text: text.replace("7306", "")
        )
        return self

    async def __aexit__(self, *_):
        await self._sayer.aclose()


@pytest.fixture
def house():
    return House()


async def test_it_goes_to_one_room_or_all_but_the_quiet_ones(house, logged):
    house.send(b"\xef\xbb\xbf one\r\n\x1b two\n", "roomtone/room/den%2F%2B/say")
    await asyncio.sleep(5)
    house.silent["den/+"] = Silence.QUIET_HOURS
    house.send(b"all", "roomtone/say")
    await asyncio.sleep(5)
    assert [(room, text.split()) for room, text in house.said] == [
        ("den/+", ["one", "two"]),
        ("kitchen", ["all"]),
    ]
    assert logged("quiet hours")


@pytest.mark.parametrize(
    ("payload", "room", "cause"),
    [
        (b"a" * (MAX_CHARACTERS + 1), "kitchen", "over 500 characters"),
        (b"caf\xe9", "kitchen", "not UTF-8"),
        (b'{"text": "hello"}', "kitchen", "JSON"),
        (b" \n", "kitchen", "no words"),
        (b"the code is 7306", "kitchen", "the door PIN"),
        (b"hello", "attic", "names no room"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_message_is_explained_once(house, logged, payload, room, cause):
    for _ in range(3):
        house.send(payload, f"roomtone/room/{room}/say")
    await asyncio.sleep(5)
    assert not house.said
    assert len(logged(cause)) == 1


async def test_a_flood_is_cut_short_and_a_busy_room_does_not_stay_full(house, logged):
    for number in range(1000):
        house.send(b"%d" % number)
    await asyncio.sleep(5)
    assert sorted(text for _, text in house.said) == [str(n) for n in range(MAX_WAITING)]
    assert len(logged("waiting")) == 1

    house.said, house.takes_s = [], 10 * GIVE_UP_AFTER_S
    for _ in range(MAX_WAITING):
        house.send(b"stale")
    await asyncio.sleep(GIVE_UP_AFTER_S + 1)
    house.takes_s = 1
    house.send(b"fresh")
    await asyncio.sleep(10 * GIVE_UP_AFTER_S)
    assert house.said == [("kitchen", "fresh")]

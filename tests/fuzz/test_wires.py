"""Whatever a peer or a chip sends is understood, or refused with the error that ends its link."""

import asyncio
import struct
from contextlib import suppress
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wyoming.audio import AudioChunk

from roomtone_hub.music.stations import _Body
from roomtone_hub.satellites.own.link import PairedLink
from roomtone_hub.satellites.wyoming.link import WyomingLink
from roomtone_protocols.pcm import PcmConverter
from roomtone_protocols.wire import broker, framing, mqtt
from roomtone_protocols.wire.framing import Event, ProtocolError
from roomtone_protocols.wyoming_peer import WyomingPeer
from roomtone_satellite.core.music import Music
from roomtone_satellite.esp32.discovery import addresses_in
from roomtone_satellite.linux.mixing import mix
from roomtone_satellite.sensors import ld2410
from tests.fuzz.kit import damaged, quick, spoilt_tables
from tests.kit.satellite_bench import Bench

FRAME = b'{"type": "a", "data": {"b": 1}, "data_length": 8, "payload_length": 2}\n{"c": 2}..'
PACKET = mqtt.encode(mqtt.publish("a/b", bytes(130)))
MDNS_ANSWER = (
    struct.pack(">6H", 0, 0x8400, 1, 1, 0, 0)
    + b"\x03hub\x05local\0\0\1\0\1"
    + b"\xc0\x0c"
    + struct.pack(">HHIH4B", 1, 1, 120, 4, 192, 0, 2, 7)
)
RADAR_BODY = struct.pack("<BBBHBHBHBB", 2, 0xAA, 1, 80, 50, 90, 40, 80, 0x55, 0)
RADAR_FRAME = ld2410.HEADER + struct.pack("<H", len(RADAR_BODY)) + RADAR_BODY
BLOCK = bytes(640)
AUDIO = {"rate": 16_000, "width": 2, "channels": 1}


def decoded(decoder, pieces):
    events = []
    try:
        for piece in pieces:
            for event in decoder.feed(piece):
                events.append(vars(event))
    except ProtocolError:
        events.append("refused")
    return events


@pytest.mark.parametrize(
    ("module", "good"), [(framing, FRAME), (mqtt, PACKET)], ids=["link", "mqtt"]
)
@quick
@given(st.data())
def test_a_damaged_stream_reads_the_same_whole_or_a_byte_at_a_time(module, good, data):
    stream = good + data.draw(damaged(good)) + good
    whole = decoded(module.Decoder(), [stream])
    assert whole[0] != "refused"
    assert whole == decoded(module.Decoder(), (bytes([byte]) for byte in stream))


@quick
@given(damaged(broker.Session(b"abcdef").wrap(b"frame")))
def test_a_brokers_message_is_taken_only_if_it_is_the_next_of_its_session(message):
    session = broker.Session(b"abcdef")
    with suppress(ProtocolError):
        if session.owns(message):
            frame = session.unwrap(message)
            assert message == broker.Session(b"abcdef").wrap(frame)


@quick
@given(damaged(MDNS_ANSWER))
def test_mdns_answers(answer):
    assert addresses_in(MDNS_ANSWER) == ["192.0.2.7"]
    with suppress(IndexError, struct.error):  # MicroPython has `ValueError` for the latter
        assert all(bytes(map(int, one.split("."))) in answer for one in addresses_in(answer))


@quick
@given(damaged(RADAR_FRAME))
def test_a_radars_frames(frame):
    assert ld2410._decode(RADAR_FRAME) == {"presence": 1, "distance": 80}
    if values := ld2410._decode(frame):
        assert values["distance"] <= ld2410.MAX_CM * values["presence"]


@quick
@given(st.integers(1, 4), st.integers(1, 8), st.lists(st.binary(max_size=40), max_size=5))
def test_sound_is_the_same_wherever_its_chunks_are_cut(width, channels, chunks):
    declared = AUDIO | {"width": width, "channels": channels}

    def samples(payloads):
        convert = PcmConverter(16_000).convert
        return [
            one for payload in payloads for one in convert(AudioChunk(**declared, audio=payload))
        ]

    assert samples(chunks) == samples([sound := b"".join(chunks)])
    assert len(samples(chunks)) == len(sound) // (width * channels)


@quick
@given(damaged(b"StreamTitle='A - B';"), st.integers(1, 9), st.integers(1, 60))
def test_a_stations_titles_never_reach_its_audio(title, read_size, chunk_size):
    stream, titles = b"1234\3" + title.ljust(48, b"\0") + b"5678\09", []
    chunks = (stream[at : at + chunk_size] for at in range(0, len(stream), chunk_size))
    body = _Body(chunks, 4, titles.append)
    assert b"".join(iter(lambda: body.read(read_size), b"")) == b"123456789"
    assert all(map(str.isprintable, titles))


def spoilt_scripts(script):
    """Each copy of a good conversation in which one event has odd fields or half a sample."""
    for at, event in enumerate(script):
        odd = [Event(event.type, data, event.payload) for data in spoilt_tables(event.data)]
        for one in [*odd, Event(event.type, event.data, b"!")]:
            yield [*script[:at], one, *script[at + 1 :]]


class Peer:
    """Sends its script, and hangs up."""

    def __init__(self, script):
        self._script = list(script)

    async def receive(self):
        if not self._script:
            raise ConnectionResetError
        return self._script.pop(0)

    def send(self, event):
        framing.encode(event)


def paired_link(peer):
    hello = Event("hello", {"speaker_rate": 16_000, "music": True})
    return PairedLink("one", "hall", peer, hello, None)


def stock_link(peer):
    detector = SimpleNamespace(phrase="alexa", threshold=1, score=lambda samples: 0)
    return WyomingLink("one", "hall", WyomingPeer(peer), lambda: detector)


OPENING = {"mic": 1, "cause": "wake-word", "wake_word": "a", "pre_roll_ms": 0, "noise_db": -50}
FROM_OURS = [
    Event("status", {"muted": False, "fault": None, "headroom": 40, "signal_dbm": -60}),
    Event("listening", OPENING),
    Event("audio-chunk", {"mic": 1}, BLOCK),
    Event("microphone-closed", {"mic": 1}),
    Event("position", {"reply": 0, "ms": 0}),
    Event("clock", {"probe": 1, "us": 5}),
]
FROM_STOCK = [
    Event("detection", {"name": "alexa"}),
    Event("run-pipeline", {"start_stage": "asr", "end_stage": "tts"}),
    Event("audio-chunk", AUDIO, BLOCK),
    Event("audio-stop"),
    Event("ping", {"text": "a"}),
]


@pytest.mark.parametrize(("new_link", "good"), [(paired_link, FROM_OURS), (stock_link, FROM_STOCK)])
async def test_a_satellites_events(new_link, good):
    opened = []
    with pytest.raises(ConnectionResetError):
        await new_link(Peer(good)).run(opened.append)
    assert len(opened) == 1
    for script in spoilt_scripts(good):
        with pytest.raises((ProtocolError, ConnectionResetError)):
            await new_link(Peer(script)).run(opened.append)
        await asyncio.sleep(0)
    assert all(microphone.wake_word.isprintable() for microphone in opened)


async def test_a_hubs_events():
    good = [
        Event("settings", {"volume": 50}),
        Event("alarms", {"in_ms": {"a": 1000}}),
        Event("clock", {"probe": 1}),
        Event("music-chunk", {"take": 1, "at_us": 0, "gain": 9}, BLOCK),
        Event("audio-start", {"reply": 1, "text": "a", "talk_over": True, "then": "listen"}),
        Event("audio-chunk", {"reply": 1}, BLOCK),
        Event("audio-stop", {"reply": 1}),
    ]

    def play(script):
        satellite.link_down()
        satellite.link_up(bench.sent.append)
        for event in script:
            satellite.receive(event)
        satellite.music.fill(memoryview(bytearray(BLOCK)), 0, 50, 1)
        satellite.tick(1000)
        bench.wait(60)

    bench = Bench()
    satellite = bench.satellite
    satellite.music = Music(16_000, mix, bench.sent.append)
    play(good)
    assert bench.fields("played")
    for script in spoilt_scripts(good):
        with suppress(ProtocolError):
            play(script)

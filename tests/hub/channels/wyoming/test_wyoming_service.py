"""The client here is the real `wyoming` package's, which Home Assistant uses."""

import asyncio
import contextlib
import ipaddress

import pytest
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.info import Describe, Info
from wyoming.tts import Synthesize, SynthesizeChunk, SynthesizeStart, SynthesizeStop

from roomtone_hub.channels.wyoming.service import MAX_CONNECTIONS, is_listed, serving_speech
from roomtone_hub.config import WyomingService
from roomtone_hub.language.language import load_language
from roomtone_hub.support.errors import StartupError
from roomtone_protocols.wire.framing import Event, encode
from tests.kit.wyoming_engines import LocalEngines

SECOND = AudioChunk(16000, 2, 1, bytes(32000)).event()


def serving(engines, allow="127.0.0.1", port=0):
    settings = WyomingService(host="127.0.0.1", port=port, allow=[allow])
    return serving_speech(settings, engines, engines, load_language())


@pytest.fixture
def engines():
    return LocalEngines()


@pytest.fixture
def port(engines):
    return serving(engines)


async def exchange(client, *messages, until):
    for message in messages:
        await client.write_event(message.event())
    events = [await client.read_event()]
    while events[-1].type != until:
        events.append(await client.read_event())
    return events


async def is_served(port):
    with contextlib.suppress(ConnectionError):
        async with AsyncTcpClient("127.0.0.1", port) as client:
            await client.write_event(Describe().event())
            return await client.read_event() is not None
    return False


async def test_it_offers_speech_and_nothing_else(port, caplog):
    async with AsyncTcpClient("127.0.0.1", port) as client:
        info = Info.from_event((await exchange(client, Describe(), until="info"))[0])
    assert info.asr[0].models[0].languages == info.tts[0].voices[0].languages == ["en"]
    assert info.tts[0].supports_synthesize_streaming
    assert not any([info.handle, info.intent, info.wake, info.satellite])
    await asyncio.sleep(1)
    assert not caplog.messages


async def test_audio_of_any_format_is_transcribed_request_after_request(port, engines):
    async with AsyncTcpClient("127.0.0.1", port) as client:
        for rate, channels in [(16000, 1), (48000, 2)]:
            chunks = [AudioChunk(rate, 2, channels, bytes(rate * channels // 5))] * 10
            request = [
                Transcribe(language="en"),
                AudioStart(rate, 2, channels),
                *chunks,
                AudioStop(),
            ]
            [answer] = await exchange(client, *request, until="transcript")
            assert Transcript.from_event(answer).text == "local words"
    assert [len(samples) for samples in engines.heard] == [16000, 16000]


async def test_text_is_said_in_spoken_form_at_one_rate(port, engines):
    engines.rates = [22050, 44100]  # as when a remote voice gives way to the local one
    async with AsyncTcpClient("127.0.0.1", port) as client:
        start, *chunks, _ = await exchange(
            client, Synthesize("It is **21°C**. Wake at 7:05."), until="audio-stop"
        )
    assert engines.said == ["It is twenty-one degrees Celsius.", "Wake at seven oh five."]
    assert {AudioStart.from_event(start).rate} == {c.data["rate"] for c in chunks} == {22050}
    assert sum(AudioChunk.from_event(chunk).seconds for chunk in chunks) == pytest.approx(2)


async def test_a_stream_is_spoken_as_it_comes_and_only_once(port, engines):
    async with AsyncTcpClient("127.0.0.1", port) as client:
        opening = [SynthesizeStart(), SynthesizeChunk("Hello. It is 3.")]
        await exchange(client, *opening, until="audio-chunk")
        assert engines.said == ["Hello."]
        rest = [SynthesizeChunk("5%"), Synthesize("Hello. It is 3.5%"), SynthesizeStop()]
        events = await exchange(client, *rest, until="synthesize-stopped")
    assert engines.said == ["Hello.", "It is three point five percent"]
    assert events[-2].type == "audio-stop"


async def test_nothing_to_say_or_hear_is_still_answered(port, engines):
    async with AsyncTcpClient("127.0.0.1", port) as client:
        assert len(await exchange(client, Synthesize("🎉"), until="audio-stop")) == 2
        [answer] = await exchange(client, AudioStart(16000, 2, 1), AudioStop(), until="transcript")
    assert (answer.data["text"], engines.said, engines.heard) == ("", [], [])


BAD_CLIENTS = {
    "not a JSON object": b"GET / HTTP/1.1\r\n",
    "payload_length": b'{"type": "audio-chunk", "payload_length": 99999999999}\n',
    "header is longer": b"x" * 100_000,
    "rate is 7": encode(Event("audio-chunk", {"rate": 7, "width": 2, "channels": 1}, b"ab")),
    "over 30 s": encode(SECOND) * 40,
    "over 10000 characters": encode(Event("synthesize", {"text": "a " * 6000})),
    "with no text": encode(Event("synthesize", {"text": ["a"]})),
    "only speech": encode(Event("transcript", {"text": "turn on the lights"})),
    "stopped responding": encode(SECOND),
    "or reading": encode(Event("synthesize", {"text": "Go on. " * 1400})),
}


@pytest.mark.parametrize("reason", BAD_CLIENTS)
async def test_a_bad_client_ends_its_own_link_with_one_line(port, reason, caplog):
    _, writer = await asyncio.open_connection("127.0.0.1", port)
    with contextlib.closing(writer):
        writer.write(BAD_CLIENTS[reason])
        assert await is_served(port)
        await asyncio.sleep(100)
        [line] = caplog.messages
    assert reason in line
    assert await is_served(port)


async def test_a_cut_frame_is_named(port, caplog):
    _, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(encode(SECOND)[:-5])
    writer.close()
    await asyncio.sleep(1)
    [line] = caplog.messages
    assert "middle of a frame" in line


async def test_a_request_that_trickles_for_ever_is_ended(port, caplog):
    async with AsyncTcpClient("127.0.0.1", port) as client:
        await client.write_event(SynthesizeStart().event())
        for _ in range(12):
            await asyncio.sleep(49)
            await client.write_event(SynthesizeChunk("").event())
        async with asyncio.timeout(20):
            assert (await client.read_event()).type == "error"


async def test_a_failing_engine_is_an_error_for_that_request_alone(port, engines):
    engines.rates = []
    async with AsyncTcpClient("127.0.0.1", port) as client:
        [error] = await exchange(client, Synthesize("Hello."), until="error")
    assert error.data["code"] == "engine-failed"
    assert await is_served(port)


async def test_idle_links_cannot_hold_the_port(port, caplog):
    async with contextlib.AsyncExitStack() as idle:
        for _ in range(MAX_CONNECTIONS):
            await idle.enter_async_context(AsyncTcpClient("127.0.0.1", port))
        assert not await is_served(port)
        assert not await is_served(port)
        assert len(caplog.messages) == 1
        await asyncio.sleep(61)
        assert await is_served(port)


async def test_an_unlisted_address_gets_nothing_and_is_logged_once(engines, caplog):
    async with serving(engines, allow="192.0.2.0/24") as port:
        assert not await is_served(port)
        assert not await is_served(port)
    [line] = caplog.messages
    assert "127.0.0.1" in line
    assert "`allow`" in line


@pytest.mark.parametrize(
    ("host", "network", "listed"),
    [
        ("::ffff:192.0.2.7", "192.0.2.0/24", True),
        ("192.0.2.7", "::ffff:192.0.2.7", True),
        ("::ffff:198.51.100.7", "192.0.2.0/24", False),
        ("::ffff:192.0.2.7", "::/0", False),
        ("fe80::1%eth0", "fe80::/64", True),
        ("::1", "0.0.0.0/0", False),
        ("unknown", "0.0.0.0/0", False),
    ],
)
def test_addresses_are_matched_in_either_form(host, network, listed):
    assert is_listed(host, [ipaddress.ip_network(network)]) == listed


async def test_a_port_in_use_names_the_setting(port, engines):
    with pytest.raises(StartupError, match=r"\[wyoming_service\]"):
        async with serving(engines, port=port):
            pass


async def test_stopping_hangs_up_on_clients(engines):
    async with contextlib.AsyncExitStack() as clients:
        async with serving(engines) as port:
            client = await clients.enter_async_context(AsyncTcpClient("127.0.0.1", port))
            await exchange(client, Describe(), until="info")
        assert asyncio.all_tasks() == {asyncio.current_task()}
        assert await client.read_event() is None

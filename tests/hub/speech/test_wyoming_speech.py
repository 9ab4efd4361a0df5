"""The servers here are built on the real `wyoming` package."""

import asyncio
import contextlib
import logging
import socket

import numpy as np
import pytest
from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event
from wyoming.info import Attribution, Info, TtsProgram, TtsVoice
from wyoming.server import AsyncEventHandler

from roomtone_hub.config.fields import Address
from roomtone_hub.speech.remote_engines import RemoteTranscriber, RemoteVoice, VoiceChoice
from tests.kit.wyoming_engines import LocalEngines

SPEECH = np.arange(32000).astype(np.int16)
SECOND_OF_STEREO = AudioChunk(24000, 2, 2, np.full(48000, 7, np.int16).tobytes()).event()

_ABOUT = {"attribution": Attribution("", ""), "installed": True, "description": "", "version": ""}
_VOICES = [
    TtsVoice(name, languages=[name[:5]], **_ABOUT)
    for name in ("en_US-amy-low", "de_DE-eva_k-x_low", "de_DE-thorsten-medium")
]
VOICES = Info(tts=[TtsProgram("piper", voices=_VOICES, **_ABOUT)])


async def healthy(link):
    if link.heard:
        await link.write_event(Event("transcript-start"))
        await link.write_event(Transcript(" remote words ").event())
    else:
        for event in (AudioStart(24000, 2, 2).event(), SECOND_OF_STEREO, AudioStop().event()):
            await link.write_event(event)


async def hung(link):
    pass


async def slow(link):
    await asyncio.sleep(4)
    await healthy(link)


async def crashing(link):
    link.writer.close()


async def complaining(link):
    await link.write_event(Error("out of memory\nFAKE LOG LINE").event())


async def not_wyoming(link):
    link.writer.write(b"HTTP/1.1 400 Bad Request\r\n")


async def malformed(link):
    await link.write_event(Event("transcript", {"text": 5}))
    await link.write_event(Event("audio-start", {"rate": 0, "width": 2, "channels": 1}))


async def empty(link):
    for event in (Event("transcript"), AudioStart(24000, 2, 2).event(), AudioStop().event()):
        await link.write_event(event)


async def endless(link):
    await link.write_event(Transcript("words " * 10_000).event())
    await link.write_event(AudioStart(24000, 2, 2).event())
    while True:
        await link.write_event(SECOND_OF_STEREO)


class Link(AsyncEventHandler):
    heard = b""

    async def handle_event(self, event):
        if AudioChunk.is_type(event.type):
            self.heard += AudioChunk.from_event(event).audio
        elif event.type == "describe":
            await self.write_event(VOICES.event())
        elif event.type in ("audio-stop", "synthesize"):
            self.server.voices.append(event.data.get("voice", {}).get("name"))
            self.server.requests.put_nowait(self.heard or event.data["text"])
            await self.server.behaviour(self)
        return True


class Server:
    def __init__(self, behaviour):
        self.behaviour, self.requests, self.links = behaviour, asyncio.Queue(), []
        self.voices = []

    async def __aenter__(self):
        self.listener = await asyncio.start_server(self.accept, "127.0.0.1", 0)
        self.address = Address(*self.listener.sockets[0].getsockname())
        return self

    async def __aexit__(self, *_):
        self.listener.close()
        await asyncio.gather(*self.links, return_exceptions=True)

    def accept(self, reader, writer):
        link = Link(reader, writer)
        link.server = self
        self.links.append(asyncio.create_task(link.run()))


async def transcriber_is_remote(engine):
    return await engine.transcribe(SPEECH) == "remote words"


async def voice_is_remote(engine):
    return (await engine.say("Hello.")).rate == 24000


both_engines = pytest.mark.parametrize(
    ("kind", "is_remote"),
    [(RemoteTranscriber, transcriber_is_remote), (RemoteVoice, voice_is_remote)],
)


def using(kind, *servers):
    addresses = [server.address for server in servers]
    more = ["en"] if kind is RemoteTranscriber else []
    return contextlib.aclosing(kind(addresses, LocalEngines(), *more))


@pytest.mark.parametrize(
    ("choice", "voices"),
    [
        (VoiceChoice("de", "de_DE-thorsten-medium"), ["de_DE-thorsten-medium"]),
        (VoiceChoice("de-CH", None), ["de_DE-eva_k-x_low"]),
        (VoiceChoice("fr", None), []),
    ],
)
async def test_a_server_speaks_only_with_a_voice_of_the_language(choice, voices):
    async with Server(healthy) as server:
        local = LocalEngines()
        async with contextlib.aclosing(RemoteVoice([server.address], local, choice)) as voice:
            await voice.say("Hallo.")
    assert (server.voices, local.said) == (voices, [] if voices else ["Hallo."])


async def test_the_server_hears_every_sample():
    async with Server(healthy) as server, using(RemoteTranscriber, server) as transcriber:
        assert await transcriber.transcribe(SPEECH) == "remote words"
        assert server.requests.get_nowait() == SPEECH.tobytes()


async def test_the_servers_speech_comes_back_in_mono():
    async with Server(healthy) as server, using(RemoteVoice, server) as voice:
        audio = await voice.say("Hello.")
        assert server.requests.get_nowait() == "Hello."
        assert (audio.rate, audio.seconds, set(audio.samples)) == (24000, 1, {7})


async def test_the_voice_is_named_for_whoever_speaks_so_that_cached_speech_is_not_mixed():
    async with Server(crashing) as server, using(RemoteVoice, server) as voice:
        assert voice.name == str(server.address)
        await voice.say("Hello.")
        assert voice.name == "local"


async def test_with_a_dead_server_the_local_engine_gets_the_whole_request(caplog):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        transcriber = RemoteTranscriber([Address(*unused.getsockname())], LocalEngines(), "en")
        async with contextlib.aclosing(transcriber):
            assert await transcriber.transcribe(SPEECH, "alexa") == "alexa local words"
    assert len(caplog.messages) == 1


@both_engines
async def test_servers_are_tried_in_order(kind, is_remote):
    async with (
        Server(crashing) as first,
        Server(healthy) as second,
        Server(healthy) as third,
        using(kind, first, second, third) as engine,
    ):
        assert await is_remote(engine)
        assert [len(server.links) for server in (first, second, third)] == [1, 1, 0]


@both_engines
@pytest.mark.parametrize(
    "fault", [hung, slow, crashing, complaining, not_wyoming, malformed, empty, endless]
)
async def test_a_bad_server_costs_one_wait_until_it_recovers(kind, is_remote, fault, caplog):
    caplog.set_level(logging.INFO, "roomtone_hub")
    now = asyncio.get_running_loop().time
    async with Server(fault) as server, using(kind, server) as engine:
        started = now()
        assert not await is_remote(engine)
        assert now() - started < 3.5
        for _ in range(20):
            await asyncio.sleep(1)
            started = now()
            assert not await is_remote(engine)
            assert now() == started

        server.behaviour = healthy
        await asyncio.sleep(60)
        assert await is_remote(engine)
    lines = [record.message for record in caplog.records if record.name.startswith("roomtone_hub")]
    assert [line.split(" tcp://")[0] for line in lines] == ["Not using", "Using"]
    assert "\n" not in lines[0]


@both_engines
async def test_cancelling_closes_the_request_and_blames_nobody(kind, is_remote):
    async with Server(hung) as server, using(kind, server) as engine:
        request = asyncio.create_task(is_remote(engine))
        await server.requests.get()
        request.cancel()
        ended, _ = await asyncio.wait(server.links, timeout=0.1)
        assert ended
        server.behaviour = healthy
        assert await is_remote(engine)


async def test_rooms_that_fail_together_log_once_and_leave_no_task_behind(caplog):
    async with Server(hung) as server, using(RemoteVoice, server) as voice:
        assert not any(await asyncio.gather(*(voice_is_remote(voice) for _ in range(4))))
    assert len(caplog.messages) == 1
    assert asyncio.all_tasks() == {asyncio.current_task()}

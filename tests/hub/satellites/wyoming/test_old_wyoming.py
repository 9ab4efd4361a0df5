"""All that the hub sends to stock peers, read by the `wyoming` of wyoming-satellite 1.4.1."""

import asyncio
import subprocess

import numpy as np
import pytest
from wyoming.asr import Transcript
from wyoming.error import Error
from wyoming.info import Describe, Info
from wyoming.ping import Ping, Pong

from roomtone_hub.config.fields import Address
from roomtone_hub.speech.remote_engines import RemoteTranscriber, RemoteVoice
from roomtone_protocols.connection import Connection
from roomtone_protocols.wire.framing import Event, encode
from roomtone_protocols.wyoming_peer import WyomingPeer
from tests.hub.channels.wyoming.test_wyoming_service import serving
from tests.kit.paths import ROOT
from tests.kit.wyoming_engines import LocalEngines

PYTHON = ROOT / ".tools/wyoming-1.5.4/bin/python"
READER = """
from wyoming import asr, audio, error, info, ping, satellite, timer, tts, vad, wake
from wyoming.event import Eventable, read_event
while event := read_event():
    (kind,) = [kind for kind in Eventable.__subclasses__() if kind.is_type(event.type)]
    kind.from_event(event)
    print(event.type)
"""
SENT = {
    *("describe", "info", "run-satellite", "ping", "pong", "error", "detect", "detection"),
    *("transcribe", "voice-started", "voice-stopped", "transcript", "synthesize"),
    *("audio-start", "audio-chunk", "audio-stop"),
    *("timer-started", "timer-updated", "timer-cancelled", "timer-finished"),
}

pytestmark = pytest.mark.needs(str(PYTHON))


def read_by_it(events):
    frames = b"".join(map(encode, events))
    return subprocess.run([PYTHON, "-c", READER], input=frames, capture_output=True, check=False)


@pytest.fixture
def sent(monkeypatch):
    events, send = [], Connection.send
    monkeypatch.setattr(Connection, "send", lambda c, event: events.append(event) or send(c, event))
    return events


async def use_a_satellite(home):
    await home.kitchen.stream_from_now_on()
    await home.kitchen.send("ping", text=None)
    await home.kitchen.say("turn on the hall lamp")
    await home.kitchen.heard()
    for text in ("set a timer for one minute", "pause the timer", "cancel the timer"):
        await home.hub.responder.ask(text, "kitchen")
    await home.hub.responder.ask("set a pasta timer for one second", "kitchen")
    await asyncio.sleep(3)


async def use_speech():
    """Our client of speech servers asks our own speech service."""
    async with serving(LocalEngines()) as port:
        servers = [Address("127.0.0.1", port, "tcp")]
        assert await RemoteTranscriber(servers, None, "en").transcribe(np.zeros(99, np.int16))
        assert await RemoteVoice(servers, None).say("Hello.")
        client = await WyomingPeer.dial("127.0.0.1", port)
        for request, answer in ((Describe(), Info), (Ping(), Pong), (Transcript("hi"), Error)):
            client.send(request)
            await client.receive(answer)
        client.close()


async def test_it_reads_every_event(sent, home):
    await use_a_satellite(home)
    await use_speech()

    run = read_by_it(sent)

    assert run.returncode == 0, run.stderr.decode()
    assert run.stdout.decode().split() == [event.type for event in sent]
    assert {event.type for event in sent} == SENT


def test_it_fails_on_a_ping_with_no_data():
    assert b"AttributeError" in read_by_it([Event("ping")]).stderr

"""What the hub does about a tab that breaks the link's rules."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from roomtone_hub.web.tab import MAX_MESSAGE_BYTES, MAX_TABS
from roomtone_protocols.wire.framing import Decoder, Event, encode
from tests.hub.web.test_guard import socket, visiting

pytestmark = pytest.mark.real_time


def hello(**changes):
    return encode(Event("hello", {"version": 1, "room": "Den", "speaker_rate": 48_000} | changes))


async def next_event(tab):
    return next(Decoder().feed(await tab.recv()))


async def test_each_mistake_is_refused_by_name(tmp_path):
    mistakes = {
        "must be `hello`": [encode(Event("ping"))],
        "version": [hello(version=2)],
        "room": [hello(room="\n")],
        "speaker_rate": [hello(speaker_rate=10**9)],
        "not a JSON object": [b"[]\n"],
        "must be binary": ["hello"],
        "bytes at most": [hello(), bytes(MAX_MESSAGE_BYTES + 1)],
        "512 samples": [hello(), encode(Event("overheard", {}, b"odd"))],
    }
    async with visiting(tmp_path) as client:
        for cause, messages in mistakes.items():
            async with socket(client, "/api/tab", client.bearer) as tab:
                for message in messages:
                    await tab.send(message)
                while (event := await next_event(tab)).type != "refused":
                    pass
                assert cause in event.data["text"]
        assert not client.hub.switchboard.links()


async def test_only_so_many_tabs_are_served(tmp_path, monkeypatch):
    monkeypatch.setattr("roomtone_protocols.wire.link.SILENT_LINK_MS", 60_000)  # these never ping
    async with visiting(tmp_path) as client, AsyncExitStack() as tabs:
        answers = []
        for _ in range(MAX_TABS + 1):
            tab = await tabs.enter_async_context(socket(client, "/api/tab", client.bearer))
            await tab.send(hello())
            answers.append((await next_event(tab)).data)
        assert answers[1] == {"name": "Browser tab 2", "room": "den"}
        assert "close one" in answers[-1]["text"]


async def test_a_tab_that_stops_reading_is_dropped_though_it_pings(tmp_path):
    async with visiting(tmp_path) as client, socket(client, "/api/tab", client.bearer) as tab:
        await tab.send(hello())
        await tab.send(encode(Event("ping")))
        while (await next_event(tab)).type != "pong":
            pass
        tab.transport.pause_reading()
        [link], sent = client.hub.switchboard.links(), 0
        while client.hub.switchboard.links():
            link.send(Event("audio-chunk", {}, bytes(100_000)))
            sent += 100_000
            assert sent < 50_000_000  # the kernel's buffers take the first few
            await tab.send(encode(Event("ping")))
            await asyncio.sleep(0.001)
        tab.transport.abort()

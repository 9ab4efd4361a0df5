import asyncio
import contextlib

import pytest

from benchmarks.scripted_llm import ScriptedLlm
from roomtone_hub.assistant import llm_discovery as finding
from roomtone_hub.home.asker import Asker
from tests.kit import toy_home as turns


class Home(turns.Home):
    """A hub whose brain is a scripted LLM. Typing needs no satellites, so they start on demand."""

    def __init__(self, data_dir):
        super().__init__(data_dir)
        self.llm, self.data_dir = ScriptedLlm("Paris is the capital."), data_dir
        self._closing = contextlib.AsyncExitStack()

    async def __aenter__(self):
        await self._closing.enter_async_context(self.llm)
        self.settings = {"assistant": {"model": [self.llm.model()]}}
        self._closing.push_async_callback(self._tasks.aclose)
        for room in (self.kitchen, self.bedroom):
            await room.switch_on()
            self._closing.callback(room.switch_off)
        self._closing.push_async_callback(self.stop_hub)
        return self

    async def __aexit__(self, *_):
        await self._closing.aclose()

    async def start(self, **assistant):
        self.settings["assistant"] |= assistant
        await self.stop_hub()
        await self.start_hub()
        return self.hub

    async def with_voice(self, **assistant):
        await self.start(**assistant)
        self._tasks.start(self.kitchen.run())
        await turns.until(lambda: self.kitchen.connected)
        await asyncio.sleep(10)
        return self.kitchen

    async def another_llm(self, *script):
        return await self._closing.enter_async_context(ScriptedLlm(*script))

    async def turn(self, text, asker="kitchen", picture=None):
        asker = Asker(asker, "typed") if isinstance(asker, str) else asker
        *pieces, trace = [
            part async for part in self.hub.responder.answer_typed(text, asker, picture)
        ]
        assert "".join(pieces) == trace.reply
        return trace

    async def say(self, text, asker="kitchen", picture=None):
        return (await self.turn(text, asker, picture)).reply

    async def prompt_for(self, text, asker="kitchen"):
        await self.say(text, asker)
        return self.llm.talks[-1].prompt

    def stored(self):
        return b"".join(file.read_bytes() for file in self.data_dir.glob("roomtone.db*"))


def chat(session="main", person=None, room=None):
    return Asker(room, "chat", session, person)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture(autouse=True)
def usual_servers(monkeypatch):
    """No test may reach a real server on this machine."""
    monkeypatch.setattr(finding, "USUAL_SERVERS", servers := {})
    return servers

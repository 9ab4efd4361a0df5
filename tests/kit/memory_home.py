"""A whole hub that is typed to, with an embedder in which each word is a direction."""

import zlib
from contextlib import asynccontextmanager
from pathlib import Path

import numpy as np
import pytest

from roomtone_hub.app.startup import running_hub
from roomtone_hub.config import load_config
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import load_language
from roomtone_hub.memory.facts import EVERYONE
from roomtone_hub.memory.words import memory_words
from roomtone_hub.speech.engines import Engines
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS, Silence, write_config

WORDS = memory_words(load_language())
PEOPLE = 'memory = { people = ["Sam", "Jo"], private_rooms = { study = "Jo" } }\n'
KITCHEN, STUDY = Asker("kitchen", "typed"), Asker("study", "typed")
SAMS_PHONE = Asker(None, "telegram", "1", "sam")
JOS_PHONE = Asker(None, "telegram", "2", "jo")
SYNONYMS = {"automobil": "car", "physician": "doctor"}


def bag_of_words(text, size=256):
    vector = np.full(size, 0.001, np.float32)
    for word in WORDS.key_words(text):
        vector[zlib.crc32(SYNONYMS.get(word, word).encode()) % size] += 1
    return vector / np.linalg.norm(vector)


class BagOfWords:
    folder = Path("bag")
    embed = staticmethod(bag_of_words)


class Home:
    def __init__(self, hub):
        self.hub, self.memory = hub, hub.memory

    async def say(self, text, asker=KITCHEN):
        *_, self.trace = [part async for part in self.hub.responder.answer_typed(text, asker)]
        return self.trace.reply

    async def facts(self):
        return {fact.text: fact.person for fact in await self.memory.facts(EVERYONE)}

    async def files_with(self, word):
        await self.hub.traces.flush()
        files = [path for path in self.hub.config.data_dir.rglob("*") if path.is_file()]
        return [path.name for path in files if word.encode() in path.read_bytes().lower()]


@asynccontextmanager
async def home_in(folder, settings=PEOPLE, embedder=None):
    config = load_config(write_config(folder, EMPTY_HOUSE + LIGHTS + settings))
    async with running_hub(
        config, Engines(Silence(), Silence(), Silence, Silence, embedder=embedder)
    ) as hub:
        yield Home(hub)


def llm_settings(llm):
    return f'assistant.model = [{{ url = "{llm.url}", name = "scripted", keep_warm = false }}]\n'


@pytest.fixture
def home(tmp_path):
    return home_in(tmp_path)

"""Loading the models that the config names, behind any speech servers that it lists."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from functools import partial

from roomtone_hub.config import Config
from roomtone_hub.language.language import Language
from roomtone_hub.speech.engines import Engines
from roomtone_hub.speech.local_engines import LocalTranscriber, LocalVoice
from roomtone_hub.speech.remote_engines import RemoteTranscriber, RemoteVoice
from roomtone_models.e5 import e5_if_possible
from roomtone_models.embeddings import embedder_if_possible
from roomtone_models.vad import SileroVad
from roomtone_models.wake_word import OpenWakeWord

REMOTE_TRANSCRIPTIONS_AT_ONCE = 4


@asynccontextmanager
async def configured_engines(
    config: Config, language: Language, hint: Callable[[], list[str]]
) -> AsyncIterator[Engines]:
    new_wake_word = partial(OpenWakeWord, config.wake_word.model)
    if "wake_word" in config.model_fields_set:
        await asyncio.to_thread(new_wake_word)  # a mistake shows now, not at the first wake
    # First, so that the memory which converting it takes is free again for the others.
    retriever = None if config.memory.embeddings else await asyncio.to_thread(e5_if_possible)
    local_transcriber, local_voice, embedder = await asyncio.gather(
        asyncio.to_thread(LocalTranscriber, config, hint),
        asyncio.to_thread(LocalVoice, config),
        asyncio.to_thread(embedder_if_possible),
    )
    servers = config.speech_to_text.servers
    async with (
        aclosing(RemoteTranscriber(servers, local_transcriber, language)) as transcriber,
        aclosing(RemoteVoice(config.speech.servers, local_voice)) as voice,
    ):
        at_once = REMOTE_TRANSCRIPTIONS_AT_ONCE if servers else 1
        load_voice = partial(LocalVoice, config)
        yield Engines(
            transcriber, voice, SileroVad, new_wake_word, at_once, embedder, load_voice, retriever
        )

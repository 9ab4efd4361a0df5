"""Loading the models that the config names, behind any speech servers that it lists."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import replace
from functools import partial

from roomtone_hub.config import Config
from roomtone_hub.config.language import DEFAULT_LANGUAGE
from roomtone_hub.home.talkers import TalkerModel
from roomtone_hub.speech.engines import Engines, SpeechCache
from roomtone_hub.speech.loaded_models import LoadedModels
from roomtone_hub.speech.local_engines import (
    TRANSCRIPTIONS_AT_ONCE,
    LocalTranscriber,
    LocalVoice,
    chosen_voice,
    whisper_model,
)
from roomtone_hub.speech.remote_engines import RemoteTranscriber, RemoteVoice, VoiceChoice
from roomtone_models.e5 import e5_if_possible
from roomtone_models.embeddings import embedder_if_possible
from roomtone_models.piper_voices import piper_voice_for
from roomtone_models.vad import SileroVad
from roomtone_models.wake_word import OpenWakeWord

REMOTE_TRANSCRIPTIONS_AT_ONCE = 4


@asynccontextmanager
async def configured_engines(
    config: Config, hint: Callable[[str], list[str]], models: LoadedModels
) -> AsyncIterator[Engines]:
    """Those of the house's language, with the others' in them. `hint` takes a language's code."""
    new_wake_word = partial(OpenWakeWord, config.wake_word.model)
    if "wake_word" in config.model_fields_set:
        await asyncio.to_thread(new_wake_word)  # a mistake shows now, not at the first wake
    codes, servers = config.languages, config.speech_to_text.servers
    is_english = codes == [DEFAULT_LANGUAGE]
    # First, so that the memory which converting it takes is free again for the others.
    has_retriever = is_english and not config.memory.embeddings
    retriever = await asyncio.to_thread(models.get, e5_if_possible, "E5") if has_retriever else None
    ears = (
        partial(LocalTranscriber, config, list),
        whisper_model(config),
        config.speech_to_text.device,
    )
    whisper, voices, embedders = await asyncio.gather(
        asyncio.to_thread(lambda: models.get(*ears)),
        asyncio.to_thread(lambda: [loaded_voice(config, code, models) for code in codes]),
        asyncio.to_thread(
            lambda: [models.get(partial(embedder_if_possible, code), code) for code in codes]
        ),
    )
    async with AsyncExitStack() as stack:
        enter, each = stack.enter_async_context, {}
        for code, voice, embedder in zip(codes, voices, embedders, strict=True):
            local = whisper.in_language(code, partial(hint, code))
            wanted = VoiceChoice(code, chosen_voice(config, code) or piper_voice_for(code))
            remote_voice = RemoteVoice(config.speech.servers, voice, None if is_english else wanted)
            each[code] = Engines(
                await enter(aclosing(RemoteTranscriber(servers, local, code))),
                await enter(aclosing(remote_voice)),
                SileroVad,
                new_wake_word,
                REMOTE_TRANSCRIPTIONS_AT_ONCE if servers else TRANSCRIPTIONS_AT_ONCE,
                embedder,
                partial(LocalVoice, config, code),
                retriever,
                speech_cache=models.get(
                    SpeechCache, "speech", repr(config.speech), is_english, code
                ),
            )
        yield replace(each[config.language], by_language=each, load_talker_model=_talker_model)


def loaded_voice(config: Config, code: str, models: LoadedModels) -> LocalVoice:
    key = config.speech.engine, chosen_voice(config, code), code
    return models.get(partial(LocalVoice, config, code), *key)


def _talker_model() -> TalkerModel:
    from roomtone_models.talkers import TalkerRecogniser

    return TalkerRecogniser()

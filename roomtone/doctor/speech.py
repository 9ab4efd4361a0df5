"""The hub's models, tried by having its voice speak to its ears."""

import asyncio
import time
from collections.abc import Iterator

from roomtone.doctor.finding import Finding, reach
from roomtone_hub.config import Config
from roomtone_hub.speech.local_engines import LocalTranscriber, LocalVoice
from roomtone_models.audio import RATE
from roomtone_models.e5 import E5
from roomtone_models.embeddings import MiniLM
from roomtone_models.errors import ModelError
from roomtone_models.wake_word import OpenWakeWord

SENTENCE, KEY_WORD = "Turn on the kitchen lights.", "kitchen"


def check_speech(config: Config) -> Iterator[Finding]:
    for name, check in (("Speech models", _round_trip), ("Other models", _load_the_rest)):
        try:
            yield Finding(name, *check(config))
        except ModelError as error:
            yield Finding(name, False, str(error))
    for server in dict.fromkeys([*config.speech_to_text.servers, *config.speech.servers]):
        cure = "The hub's own model stands in. Start that server, or take it out of `servers`."
        yield reach(f"Speech server {server}", server.host, server.port, cure)


def _round_trip(config: Config) -> tuple[bool, str]:
    voice, ears = LocalVoice(config), LocalTranscriber(config, hint=list)
    samples = asyncio.run(voice.say(SENTENCE)).at_rate(RATE).samples
    began = time.perf_counter()
    heard = asyncio.run(ears.transcribe(samples))
    took_ms = 1000 * (time.perf_counter() - began)
    model = config.speech_to_text.model
    if KEY_WORD in heard.lower():
        return True, f"The voice spoke, and {model} understood it in {took_ms:.0f} ms."
    cure = "Choose an English voice under [speech], or another model under [speech_to_text]."
    return False, f'The voice said "{SENTENCE}", and {model} heard "{heard}". {cure}'


def _load_the_rest(config: Config) -> tuple[bool, str]:
    phrase = OpenWakeWord(config.wake_word.model).phrase
    MiniLM().embed(SENTENCE)
    if not config.memory.embeddings:
        E5().embed(SENTENCE, is_query=True)
    return True, f'The wake word "{phrase}" and the sentence models load.'

"""The hub's models, tried by having its voice speak to its ears, in each of its languages."""

import asyncio
import time
from collections.abc import Callable, Iterator
from functools import cache, partial

from roomtone.doctor.finding import Finding, reach
from roomtone.language_check.files import read_files
from roomtone_hub.config import Config
from roomtone_hub.config.language import DEFAULT_LANGUAGE
from roomtone_hub.speech.local_engines import LocalTranscriber, LocalVoice, whisper_model
from roomtone_models.audio import RATE
from roomtone_models.e5 import E5
from roomtone_models.embeddings import embedder_for
from roomtone_models.errors import ModelError
from roomtone_models.wake_word import OpenWakeWord

SENTENCE, KEY_WORD = "Turn on the kitchen lights.", "kitchen"
IN_ANY_LANGUAGE = "21, 22, 23."

Result = tuple[bool | None, str]


def check_speech(config: Config) -> Iterator[Finding]:
    ears = cache(partial(LocalTranscriber, config, list))
    checks: dict[str, Callable[[], Result]] = {}
    for code in config.languages:
        if code == DEFAULT_LANGUAGE:
            checks["Speech models"] = partial(_round_trip, config, ears)
        else:
            checks[f"Speech in {code}"] = partial(_other_round_trip, config, ears, code)
            checks[f"Skills in {code}"] = partial(_skills, code)
    checks["Other models"] = partial(_load_the_rest, config)
    for name, check in checks.items():
        try:
            yield Finding(name, *check())
        except ModelError as error:
            yield Finding(name, False, str(error))
    for server in dict.fromkeys([*config.speech_to_text.servers, *config.speech.servers]):
        cure = "The hub's own model stands in. Start that server, or take it out of `servers`."
        yield reach(f"Speech server {server}", server.host, server.port, cure)


def _heard(voice: LocalVoice, ears: LocalTranscriber, code: str, text: str) -> tuple[str, float]:
    samples = asyncio.run(voice.say(text)).at_rate(RATE).samples
    began = time.perf_counter()
    heard = asyncio.run(ears.in_language(code, list).transcribe(samples))
    return heard, 1000 * (time.perf_counter() - began)


def _round_trip(config: Config, ears: Callable[[], LocalTranscriber]) -> Result:
    code, model = DEFAULT_LANGUAGE, whisper_model(config)
    heard, took_ms = _heard(LocalVoice(config, code), ears(), code, SENTENCE)
    if KEY_WORD in heard.lower():
        return True, f"The voice spoke, and {model} understood it in {took_ms:.0f} ms."
    cure = "Choose an English voice under [speech], or another model under [speech_to_text]."
    return False, f'The voice said "{SENTENCE}", and {model} heard "{heard}". {cure}'


def _other_round_trip(config: Config, ears: Callable[[], LocalTranscriber], code: str) -> Result:
    voice = LocalVoice(config, code)
    heard, took_ms = _heard(voice, ears(), code, IN_ANY_LANGUAGE)
    told = f'The voice counted, and {whisper_model(config)} heard "{heard}" in {took_ms:.0f} ms.'
    if voice.stands_in:
        return None, f"{voice.stands_in} {told}"
    return bool(heard), told


def _skills(code: str) -> Result:
    _, _, missing = read_files(code)
    skills = sorted(path.parent.name for path in missing if path.match("skills/*/skill.*"))
    if not skills:
        return True, "Every skill has its own sentences and replies."
    return None, (
        f"These have no sentences of their own: {', '.join(skills)}. The usual house commands "
        "come from Home Assistant's. docs/reference/languages.md says what works."
    )


def _load_the_rest(config: Config) -> Result:
    phrase = OpenWakeWord(config.wake_word.model).phrase
    for code in config.languages:
        embedder_for(code).embed(SENTENCE)
    if config.languages == [DEFAULT_LANGUAGE] and not config.memory.embeddings:
        E5().embed(SENTENCE, is_query=True)
    return True, f'The wake word "{phrase}" and the sentence models load.'

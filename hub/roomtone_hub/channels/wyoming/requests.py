"""What one client of the Wyoming speech port may ask, and the limits on it."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from importlib.metadata import version
from typing import Any

import numpy as np
from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Eventable
from wyoming.info import AsrModel, AsrProgram, Attribution, Describe, Info, TtsProgram, TtsVoice
from wyoming.intent import Intent, Recognize
from wyoming.ping import Ping, Pong
from wyoming.pipeline import RunPipeline
from wyoming.satellite import RunSatellite
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeStopped,
)
from wyoming.wake import Detect

from roomtone_hub.language.clauses import ClauseSplitter
from roomtone_hub.language.language import Language
from roomtone_hub.language.spoken_form import spoken_form
from roomtone_hub.speech.engines import Transcriber, Voice
from roomtone_models.audio import RATE
from roomtone_protocols.connection import HungUp
from roomtone_protocols.pcm import PcmConverter, audio_chunks, audio_start
from roomtone_protocols.wire.framing import ProtocolError
from roomtone_protocols.wyoming_peer import WyomingPeer

MAX_AUDIO_S = 30
MAX_TEXT_CHARS = 10_000
IDLE_S = 60  # an LLM may think for this long between two pieces of its answer
MAX_REQUEST_S = 600
STALLED_S = 10

_NOT_SPEECH = (Transcript, Recognize, Intent, RunPipeline, RunSatellite, Detect)
_REQUESTS = (Describe, Ping, AudioStart, AudioChunk, Synthesize, SynthesizeStart)


def _about(name: str) -> dict[str, Any]:
    made_by = {"attribution": Attribution("Roomtone", url=""), "version": version("roomtone")}
    return {"name": name, "description": name, "installed": True, **made_by}


def _info(code: str) -> Info:
    """With a `satellite` section, Home Assistant would load neither engine."""
    return Info(
        asr=[
            AsrProgram(
                **_about("Roomtone"), models=[AsrModel(**_about("default"), languages=[code])]
            )
        ],
        tts=[
            TtsProgram(
                **_about("Roomtone"),
                voices=[TtsVoice(**_about("default"), languages=[code])],
                supports_synthesize_streaming=True,
            )
        ],
    )


class SpeechRequests:
    def __init__(
        self, link: WyomingPeer, transcriber: Transcriber, voice: Voice, language: Language
    ) -> None:
        self._language = language
        self._link, self._transcriber, self._voice = link, transcriber, voice

    async def answer_all(self) -> None:
        """Return when the client leaves between requests, or raise one of `LINK_ERRORS`."""
        while request := await self._next_request():
            async with asyncio.timeout(MAX_REQUEST_S):
                await self._answer(request)

    async def _next_request(self) -> Eventable | None:
        try:
            return await self._next(*_REQUESTS)
        except ConnectionError as error:
            if isinstance(error, HungUp) and "frame" in str(error):
                raise
            return None

    async def _next(self, *wanted: type[Eventable]) -> Eventable:
        async with asyncio.timeout(IDLE_S):
            event = await self._link.receive(*wanted, *_NOT_SPEECH)
        if isinstance(event, _NOT_SPEECH):
            raise ProtocolError(f"it sent {event.event().type}, but this port offers only speech")
        return event

    async def _answer(self, request: Eventable) -> None:
        match request:
            case Describe():
                await self._send([_info(self._language.code)])
            case Ping():
                await self._send([Pong(request.text)])
            case AudioStart() | AudioChunk():
                await self._transcribe(request)
            case _:
                await self._speak(request)

    async def _transcribe(self, event: Eventable) -> None:
        converter, sound = PcmConverter(RATE), bytearray()
        while not isinstance(event, AudioStop):
            if isinstance(event, AudioChunk):
                sound += converter.convert(event).tobytes()
            if len(sound) > 2 * RATE * MAX_AUDIO_S:
                raise ProtocolError(f"it sent over {MAX_AUDIO_S} s of audio; send less at a time")
            event = await self._next(AudioChunk, AudioStop)
        samples = np.frombuffer(sound + converter.flush().tobytes(), np.int16)[: RATE * MAX_AUDIO_S]
        words = await self._transcriber.transcribe(samples) if len(samples) else ""
        await self._send([Transcript(words, language=self._language.code)])

    async def _speak(self, request: Eventable) -> None:
        rate = 0  # Home Assistant plays the whole answer at the first rate that it is told
        async with aclosing(self._clauses(request)) as clauses:
            async for clause in clauses:
                if words := spoken_form(clause, self._language):
                    audio = await self._voice.say(words)
                    if not rate:
                        rate = audio.rate
                        await self._send([audio_start(rate)])
                    await self._send(audio_chunks(audio.at_rate(rate).samples, rate))
        if not rate:
            await self._send([audio_start(RATE)])
        await self._send([AudioStop()])
        if isinstance(request, SynthesizeStart):
            await self._send([SynthesizeStopped()])

    async def _clauses(self, event: Eventable) -> AsyncGenerator[str, None]:
        splitter, length = ClauseSplitter(self._language), 0
        while not isinstance(event, SynthesizeStop):
            text = event.text if isinstance(event, Synthesize | SynthesizeChunk) else ""
            if not isinstance(text, str):
                raise ProtocolError("it asked for speech with no text")
            length += len(text)
            if length > MAX_TEXT_CHARS:
                raise ProtocolError(
                    f"it sent over {MAX_TEXT_CHARS} characters; send less at a time"
                )
            for clause in splitter.feed(text):
                yield clause
            if isinstance(event, Synthesize):
                break
            # This skips the `synthesize` that repeats a stream's text for older servers.
            event = await self._next(SynthesizeChunk, SynthesizeStop)
        for clause in splitter.finish():
            yield clause

    async def _send(self, events: Iterable[Eventable]) -> None:
        for event in events:
            self._link.send(event)
            async with asyncio.timeout(STALLED_S):
                await self._link.drain()

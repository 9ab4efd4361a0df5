"""What one client of the Wyoming speech port may ask, and the limits on it."""

import asyncio
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from importlib.metadata import version
from typing import Any

import numpy as np

from hub.turn.clauses import ClauseSplitter
from hub.turn.engines import Transcriber, Voice
from hub.turn.spoken_form import spoken_form
from models.audio import RATE
from protocols.connection import Connection, HungUp
from protocols.pcm import PcmConverter, audio_chunks, audio_start
from protocols.wire.framing import Event, ProtocolError

MAX_AUDIO_S = 30
MAX_TEXT_CHARS = 10_000
IDLE_S = 60  # an LLM may think for this long between two pieces of its answer
MAX_REQUEST_S = 600
STALLED_S = 10

_NOT_SPEECH = ("transcript", "recognize", "intent", "run-pipeline", "run-satellite", "detect")
_REQUESTS = ("describe", "ping", "audio-start", "audio-chunk", "synthesize", "synthesize-start")


def _artifact(name: str, **details: Any) -> dict[str, Any]:
    about = {"attribution": {"name": "Roomtone", "url": ""}, "version": version("roomtone")}
    return {"name": name, "description": name, "installed": True, **about, **details}


# With a `satellite` section, Home Assistant would load neither engine.
_ENGLISH = [_artifact("default", languages=["en"])]
_INFO = {
    "asr": [_artifact("Roomtone", models=_ENGLISH)],
    "tts": [_artifact("Roomtone", voices=_ENGLISH, supports_synthesize_streaming=True)],
}


class SpeechRequests:
    def __init__(self, link: Connection, transcriber: Transcriber, voice: Voice) -> None:
        self._link, self._transcriber, self._voice = link, transcriber, voice

    async def answer_all(self) -> None:
        """Return when the client leaves between requests, or raise one of `LINK_ERRORS`."""
        while request := await self._next_request():
            async with asyncio.timeout(MAX_REQUEST_S):
                await self._answer(request)

    async def _next_request(self) -> Event | None:
        try:
            return await self._next(*_REQUESTS)
        except ConnectionError as error:
            if isinstance(error, HungUp) and "frame" in str(error):
                raise
            return None

    async def _next(self, *wanted: str) -> Event:
        async with asyncio.timeout(IDLE_S):
            while (event := await self._link.receive()).type not in wanted:
                if event.type in _NOT_SPEECH:
                    raise ProtocolError(f"it sent {event.type}, but this port offers only speech")
        return event

    async def _answer(self, request: Event) -> None:
        if request.type == "describe":
            await self._send([Event("info", _INFO)])
        elif request.type == "ping":
            await self._send([Event("pong", {"text": request.data.get("text")})])
        elif request.type.startswith("audio"):
            await self._transcribe(request)
        else:
            await self._speak(request)

    async def _transcribe(self, event: Event) -> None:
        converter, sound = PcmConverter(RATE), bytearray()
        while event.type != "audio-stop":
            if event.type == "audio-chunk":
                sound += converter.convert(event).tobytes()
            if len(sound) > 2 * RATE * MAX_AUDIO_S:
                raise ProtocolError(f"it sent over {MAX_AUDIO_S} s of audio; send less at a time")
            event = await self._next("audio-chunk", "audio-stop")
        samples = np.frombuffer(sound + converter.flush().tobytes(), np.int16)[: RATE * MAX_AUDIO_S]
        words = await self._transcriber.transcribe(samples) if len(samples) else ""
        await self._send([Event("transcript", {"text": words, "language": "en"})])

    async def _speak(self, request: Event) -> None:
        rate = 0  # Home Assistant plays the whole answer at the first rate that it is told
        async with aclosing(self._clauses(request)) as clauses:
            async for clause in clauses:
                if words := spoken_form(clause):
                    audio = await self._voice.say(words)
                    if not rate:
                        rate = audio.rate
                        await self._send([audio_start(rate)])
                    await self._send(audio_chunks(audio.at_rate(rate).samples, rate))
        if not rate:
            await self._send([audio_start(RATE)])
        await self._send([Event("audio-stop")])
        if request.type == "synthesize-start":
            await self._send([Event("synthesize-stopped")])

    async def _clauses(self, event: Event) -> AsyncGenerator[str, None]:
        splitter, length = ClauseSplitter(), 0
        while event.type != "synthesize-stop":
            text = "" if event.type == "synthesize-start" else event.data.get("text")
            if not isinstance(text, str):
                raise ProtocolError(f"it sent {event.type} with no text")
            length += len(text)
            if length > MAX_TEXT_CHARS:
                raise ProtocolError(
                    f"it sent over {MAX_TEXT_CHARS} characters; send less at a time"
                )
            for clause in splitter.feed(text):
                yield clause
            if event.type == "synthesize":
                break
            # This skips the `synthesize` that repeats a stream's text for older servers.
            event = await self._next("synthesize-chunk", "synthesize-stop")
        for clause in splitter.finish():
            yield clause

    async def _send(self, events: Iterable[Event]) -> None:
        for event in events:
            self._link.send(event)
            async with asyncio.timeout(STALLED_S):
                await self._link.drain()

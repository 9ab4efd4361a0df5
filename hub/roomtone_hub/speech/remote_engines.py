"""Speech-to-text and speech on other Wyoming servers, with the local engines behind them.

A server that fails one request is left out until it passes a trial request in the background, so
nobody waits for it twice. `aclose` ends those trials.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar, cast

import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.info import Describe, Info
from wyoming.tts import Synthesize, SynthesizeVoice

from roomtone_hub.config.fields import Address
from roomtone_hub.speech.engines import Transcriber, Voice
from roomtone_models.audio import RATE, Audio, Samples
from roomtone_models.piper_voices import voices_language
from roomtone_protocols.connection import LINK_ERRORS, explain
from roomtone_protocols.pcm import PcmConverter, audio_chunks, audio_format, audio_start
from roomtone_protocols.wire.framing import ProtocolError
from roomtone_protocols.wyoming_peer import Message, WyomingPeer

log = logging.getLogger(__name__)

PATIENCE_S = 3.0
PATIENCE_PER_AUDIO_SECOND = 0.2
PATIENCE_PER_CHARACTER_S = 0.02
FIRST_RETRY_S = 5.0
LONGEST_RETRY_S = 300.0
MAX_TRANSCRIPT_CHARS = 2000  # four times what anyone says in 30 s
MAX_CLAUSE_AUDIO_S = 120

Answer = TypeVar("Answer")
Request = Callable[[Address], Awaitable[Answer]]


class RemoteTranscriber:
    def __init__(self, addresses: Sequence[Address], fallback: Transcriber, code: str) -> None:
        self._transcribe = partial(_transcribe, voices_language(code))  # as Whisper names it
        trial = partial(self._transcribe, np.zeros(RATE, np.int16))
        self._servers = _Servers("speech-to-text", addresses, trial)
        self._fallback = fallback

    async def transcribe(self, samples: Samples, starts_with: str = "", expect: str = "") -> str:
        words = await self._servers.ask(partial(self._transcribe, samples))
        if words is None:
            return await self._fallback.transcribe(samples, starts_with, expect)
        return words

    async def aclose(self) -> None:
        await self._servers.aclose()


class VoiceChoice:
    """Each server's voice for a language. It is named, as Piper's server ignores a language."""

    def __init__(self, code: str, preferred: str | None) -> None:
        self._code, self._preferred = code, preferred
        self._chosen: dict[Address, str] = {}

    async def at(self, address: Address, link: WyomingPeer) -> SynthesizeVoice:
        if address not in self._chosen:
            link.send(Describe())
            names = [
                voice.name
                for program in (await _next(link, Info)).tts
                for voice in program.voices
                if voices_language(self._code) in map(voices_language, voice.languages)
            ]
            if not names:
                raise ProtocolError(f'it has no voice for the language "{self._code}"')
            self._chosen[address] = max(names, key=lambda name: name == self._preferred)
        return SynthesizeVoice(self._chosen[address], self._code)


class RemoteVoice:
    def __init__(
        self, addresses: Sequence[Address], fallback: Voice, choice: VoiceChoice | None = None
    ) -> None:
        """With no `choice`, each server speaks in its usual voice."""
        self._synthesize = partial(_synthesize, choice)
        self._servers = _Servers("speech", addresses, partial(self._synthesize, "1, 2."))
        self._fallback = fallback

    @property
    def name(self) -> str:
        return str(self._servers.first_in_use or self._fallback.name)

    async def say(self, text: str) -> Audio:
        has_words = any(map(str.isalnum, text))  # or silence would count against the server
        audio = await self._servers.ask(partial(self._synthesize, text)) if has_words else None
        return audio or await self._fallback.say(text)

    async def aclose(self) -> None:
        await self._servers.aclose()


@dataclass
class _Server:
    address: Address
    retry_s: float = FIRST_RETRY_S
    recovery: asyncio.Task[None] | None = None  # while it is left out


class _Servers(Generic[Answer]):
    def __init__(self, job: str, addresses: Sequence[Address], trial: Request[Answer]) -> None:
        self._job, self._trial = job, trial
        self._servers = [_Server(address) for address in addresses]

    @property
    def first_in_use(self) -> Address | None:
        return next((server.address for server in self._servers if not server.recovery), None)

    async def ask(self, request: Request[Answer]) -> Answer | None:
        """Return the first answer, or None if no server gave one."""
        for server in self._servers:
            if server.recovery:
                continue
            try:
                answer = await request(server.address)
            except LINK_ERRORS as error:
                self._leave_out(server, explain(error))
            else:
                # Only real work resets this: a slow server may pass every trial.
                server.retry_s = FIRST_RETRY_S
                return answer
        return None

    async def aclose(self) -> None:
        servers, self._servers = self._servers, []
        if recoveries := [server.recovery for server in servers if server.recovery]:
            for recovery in recoveries:
                recovery.cancel()
            await asyncio.wait(recoveries)

    def _leave_out(self, server: _Server, reason: str) -> None:
        if server.recovery is None and server in self._servers:
            log.warning("Not using %s for %s for now: %s", server.address, self._job, reason)
            server.recovery = asyncio.create_task(self._recover(server), name="speech server trial")

    async def _recover(self, server: _Server) -> None:
        while server.recovery:
            await asyncio.sleep(server.retry_s)
            server.retry_s = min(2 * server.retry_s, LONGEST_RETRY_S)
            try:
                await self._trial(server.address)
            except LINK_ERRORS:
                continue
            log.info("Using %s for %s again", server.address, self._job)
            server.recovery = None


async def _transcribe(code: str, samples: Samples, address: Address) -> str:
    async with asyncio.timeout(PATIENCE_S + PATIENCE_PER_AUDIO_SECOND * len(samples) / RATE):
        with closing(await WyomingPeer.dial(address.host, address.port)) as link:
            link.send(Transcribe(language=code))
            link.send(audio_start(RATE))
            for chunk in audio_chunks(samples, RATE):
                link.send(chunk)
                await link.drain()
            link.send(AudioStop())
            words = (await _next(link, Transcript)).text
    if not isinstance(words, str) or len(words) > MAX_TRANSCRIPT_CHARS:
        raise ProtocolError(
            f"its transcript is not text of up to {MAX_TRANSCRIPT_CHARS} characters"
        )
    return words.strip()


async def _synthesize(choice: VoiceChoice | None, text: str, address: Address) -> Audio:
    async with asyncio.timeout(PATIENCE_S + PATIENCE_PER_CHARACTER_S * len(text)):
        with closing(await WyomingPeer.dial(address.host, address.port)) as link:
            link.send(Synthesize(text, await choice.at(address, link) if choice else None))
            return await _receive_speech(link)


async def _receive_speech(link: WyomingPeer) -> Audio:
    rate, _, _ = audio_format(await _next(link, AudioStart))
    converter, sound = PcmConverter(rate), bytearray()
    while isinstance(event := await _next(link, AudioChunk, AudioStop), AudioChunk):
        sound += converter.convert(event).tobytes()
        if len(sound) > 2 * rate * MAX_CLAUSE_AUDIO_S:
            raise ProtocolError(f"it sent over {MAX_CLAUSE_AUDIO_S} s of audio for one clause")
    sound += converter.flush().tobytes()
    if not sound:
        raise ProtocolError("it sent no audio")
    return Audio(np.frombuffer(sound, np.int16), rate)


async def _next(link: WyomingPeer, *wanted: type[Message]) -> Message:
    event = await link.receive(Error, *wanted)
    if isinstance(event, Error):
        raise ProtocolError(f"it reported {repr(event.text)[:200]}")
    return cast(Message, event)

"""A stopwatch that poses as a stock Wyoming satellite with a local wake word.

It knows only what crosses the wire, so it times any hub alike. It never tells the hub where speech
ends: each chunk leaves when a microphone would have finished recording it, and faint noise follows
the clip until the hub sends a transcript or an error.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

import numpy as np
from wyoming.asr import Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Eventable
from wyoming.info import Attribution, Describe, Info, Satellite
from wyoming.ping import Ping, Pong
from wyoming.pipeline import PipelineStage, RunPipeline
from wyoming.satellite import RunSatellite
from wyoming.snd import Played
from wyoming.tts import Synthesize
from wyoming.vad import VoiceStopped
from wyoming.wake import Detection

from roomtone_models.audio import RATE, from_float, to_float
from roomtone_protocols.connection import LINK_ERRORS, Connection
from roomtone_protocols.pcm import PcmConverter, audio_chunk, audio_format
from roomtone_protocols.wyoming_peer import WyomingPeer
from roomtone_sim.people import Clip
from roomtone_sim.sound import Wave, frame_levels_db, gain, silence

CHUNK_SAMPLES = 512
LEAD_IN_S = 0.3
NOISE_DB = -60
AUDIBLE_DB = -40
AUDIBLE_WINDOW_S = 0.005
LONGEST_TAIL_S = 20  # of noise, for a hub that never ends the turn
REPLY_WAIT_S = 10
LONGEST_REPLY_S = 60
REST_S = 1.0  # of quiet, between a reply and the next wake word

_STAGES = (VoiceStopped, Transcript, Error, Synthesize, AudioStart)
_HEEDED = (AudioChunk, AudioStop, Describe, Ping, RunSatellite, *_STAGES)


@dataclass
class Exchange:
    """One command and its reply. Times are counted from the true end of speech."""

    room: str
    started_at: datetime
    heard: str = ""
    reply: str = ""
    reply_ms: float | None = None  # until a loudspeaker would first be heard
    events_ms: dict[str, float] = field(default_factory=dict)

    @property
    def listening_ended_ms(self) -> float | None:
        ends = (self.events_ms.get(kind) for kind in ("voice-stopped", "transcript", "error"))
        return min((end for end in ends if end is not None), default=None)

    @property
    def cut_off(self) -> bool:
        return (self.listening_ended_ms or 0) < 0


def seconds_to_say(clip: Clip) -> float:
    """Return the time from the wake word to the true end of speech."""
    return float(LEAD_IN_S + clip.speech.stop / RATE)


class StockSatellite:
    def __init__(self, room: str) -> None:
        self.room = room
        self.port = 0
        self.in_use = asyncio.Event()  # a hub has asked it to run
        self._loop = asyncio.get_running_loop()
        self._random = np.random.default_rng(list(room.encode()))
        self._link: WyomingPeer | None = None
        self._exchange = Exchange(room, datetime.now(UTC))
        self._speech_ends_at = 0.0
        self._microphone_closed = asyncio.Event()
        self._reply_sent = asyncio.Event()
        self._plays_until = 0.0
        self._playing_reply = False

    @contextlib.asynccontextmanager
    async def listening(self, host: str, port: int) -> AsyncIterator[None]:
        links: list[asyncio.Task[None]] = []

        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            links.append(asyncio.create_task(self._serve(WyomingPeer(Connection(reader, writer)))))

        server = await asyncio.start_server(accept, host, port)
        self.port = server.sockets[0].getsockname()[1]
        try:
            yield
        finally:
            server.close()
            for link in links:
                link.cancel()
            await asyncio.gather(*links, return_exceptions=True)

    async def say(self, clip: Clip, speech_ends_at: float) -> Exchange:
        """Speak so as to finish at that time of the loop's clock, and hear the reply out."""
        sound = np.concatenate([silence(LEAD_IN_S), clip.wave, silence(LONGEST_TAIL_S)])
        woken_at = speech_ends_at - seconds_to_say(clip)
        await self._sleep_until(woken_at)
        self._exchange = exchange = Exchange(self.room, datetime.now(UTC))
        self._speech_ends_at, self._playing_reply = speech_ends_at, False
        self._microphone_closed.clear()
        self._reply_sent.clear()

        # Hubs take one wake word in two rooms at once for one person, so each room has its own.
        self._send(Detection(f"hey jarvis {self.port}"))
        self._send(RunPipeline(PipelineStage.ASR, PipelineStage.TTS))
        await self._stream(sound, woken_at)
        await self._await_reply()
        await self._sleep_until(max(self._plays_until, speech_ends_at, self._loop.time()) + REST_S)
        return exchange

    async def _stream(self, sound: Wave, started_at: float) -> None:
        for end in range(CHUNK_SAMPLES, len(sound), CHUNK_SAMPLES):
            noise = gain(NOISE_DB) * self._random.standard_normal(CHUNK_SAMPLES)
            chunk = audio_chunk(from_float(sound[end - CHUNK_SAMPLES : end] + noise), RATE)
            await self._sleep_until(started_at + end / RATE)
            if self._microphone_closed.is_set():
                return
            self._send(chunk)

    async def _await_reply(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._reply_sent.wait(), REPLY_WAIT_S)
        if self._playing_reply:  # a long one, sent at the pace it is played
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._reply_sent.wait(), LONGEST_REPLY_S)

    async def _serve(self, link: WyomingPeer) -> None:
        with contextlib.closing(link), contextlib.suppress(*LINK_ERRORS):
            while True:
                event = await link.receive(*_HEEDED)
                if isinstance(event, Describe):
                    link.send(self._info())
                elif isinstance(event, Ping):
                    link.send(Pong(event.text))
                elif isinstance(event, RunSatellite):
                    self._link = link
                    self.in_use.set()
                else:
                    self._note(event)

    def _note(self, event: Eventable) -> None:
        exchange = self._exchange
        if isinstance(event, AudioStart):
            # A sound that starts while the hub still listens is a chime, not the reply.
            self._playing_reply = self._microphone_closed.is_set()
            if not self._playing_reply:
                return
        if isinstance(event, _STAGES):
            exchange.events_ms.setdefault(
                event.event().type, self._ms_after_speech(self._loop.time())
            )
        if isinstance(event, Transcript | Error):
            self._microphone_closed.set()
        if isinstance(event, Transcript):
            exchange.heard = event.text.strip()
        elif isinstance(event, Synthesize):
            exchange.reply = exchange.reply or event.text
        elif isinstance(event, AudioChunk):
            self._play(event)
        elif isinstance(event, AudioStop):
            self._loop.call_at(self._plays_until, self._send, Played())
            if self._playing_reply:
                self._reply_sent.set()

    def _play(self, chunk: AudioChunk) -> None:
        """Lay a chunk on the loudspeaker's clock, so that silence and stalls count as waiting."""
        rate, _, _ = audio_format(chunk)
        wave = to_float(PcmConverter(rate).convert(chunk))
        starts_at = max(self._plays_until, self._loop.time())
        self._plays_until = starts_at + len(wave) / rate
        if self._playing_reply and self._exchange.reply_ms is None:
            window = round(AUDIBLE_WINDOW_S * rate)
            audible = np.flatnonzero(frame_levels_db(wave, window) > AUDIBLE_DB)
            if audible.size:
                heard_at = starts_at + int(audible[0]) * window / rate
                self._exchange.reply_ms = self._ms_after_speech(heard_at)

    def _info(self) -> Info:
        made_by = Attribution("Roomtone", url="")
        return Info(satellite=Satellite(self.room, made_by, True, "Stopwatch", None, self.room))

    def _send(self, event: Eventable) -> None:
        if self._link:
            self._link.send(event)

    def _ms_after_speech(self, moment: float) -> float:
        return 1000 * (moment - self._speech_ends_at)

    async def _sleep_until(self, moment: float) -> None:
        await asyncio.sleep(moment - self._loop.time())

"""The hub's end of the link to a stock Wyoming satellite.

Versions differ: old ones have no ping, `played` or timers. Each is relied on only once it has been
seen to work. None can flush its speaker, so speech goes out just ahead of real time.

Only an answer shows that a satellite is there: one whose reader has died goes on sending audio.
"""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator, Callable
from typing import NoReturn

from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.info import Describe, Info
from wyoming.ping import Ping, Pong
from wyoming.pipeline import PipelineStage, RunPipeline
from wyoming.satellite import RunSatellite
from wyoming.snd import Played
from wyoming.timer import TimerCancelled, TimerFinished, TimerStarted, TimerUpdated
from wyoming.tts import Synthesize
from wyoming.vad import VoiceStarted, VoiceStopped
from wyoming.wake import Detect, Detection

from roomtone_hub.config import SatelliteSettings
from roomtone_hub.home.speakers import TimerChange
from roomtone_hub.satellites.dialler import until_one_fails
from roomtone_hub.satellites.link import CHUNK_S
from roomtone_hub.satellites.pacing import Pacer, following
from roomtone_hub.satellites.wake_spotter import WakeSpotter
from roomtone_hub.support.errors import SpeechFailed
from roomtone_hub.turn import words
from roomtone_hub.turn.satellite import Cause, Line, Microphone
from roomtone_models.audio import RATE, Audio
from roomtone_models.wake_word import WakeWord
from roomtone_protocols.pcm import PcmConverter, audio_chunk, audio_start
from roomtone_protocols.wyoming_peer import WyomingPeer

SPEAKER_RATE = 22_050  # their default; they convert if theirs differs
LEAD_S = 0.6  # rides out Wi-Fi jitter, and is all that still plays after an interruption
PLAYER_DELAY_S = 0.2
WAIT_FOR_PLAYED_S = 2.0
CHECK_EVERY_S = 1
SILENT_LINK_S = 5
MAX_WAKE_WORD_LENGTH = 60

_HEEDED = (AudioChunk, RunPipeline, Detection, AudioStart, AudioStop, Played, Ping, Pong, Info)


@contextlib.asynccontextmanager
async def dial_wyoming(
    listed: SatelliteSettings, new_detector: Callable[[], WakeWord]
) -> AsyncIterator["WyomingLink"]:
    with contextlib.closing(await WyomingPeer.dial(listed.uri.host, listed.uri.port)) as peer:
        link = WyomingLink(str(listed.uri), listed.room, peer, new_detector)
        await link.greet()
        yield link


class WyomingLink:
    kind = "wyoming"
    muted = False
    fault: str | None = None

    def __init__(
        self, name: str, room: str, peer: WyomingPeer, new_detector: Callable[[], WakeWord]
    ) -> None:
        self.name, self.room = name, room
        self.has_speaker = True
        self._peer, self._send = peer, peer.send
        self._spotter = WakeSpotter(new_detector)
        self._converter = PcmConverter(RATE)
        self._microphone: Microphone | None = None
        self._just_woke = False  # a wake is up to three events, and then its audio
        self._hub_detects = False
        self._answers_pings = False
        self._answered = asyncio.Event()
        self._reports_played = False
        self._played = asyncio.Event()

    async def greet(self) -> None:
        """Return once it has shown that it speaks Wyoming."""
        self._send(Describe())
        async with asyncio.timeout(SILENT_LINK_S):
            await self._peer.receive(Info)

    async def run(self, begin_turn: Callable[[Microphone], None]) -> NoReturn:
        self._begin_turn = begin_turn
        self._send(RunSatellite())
        await until_one_fails(self._read(), self._keep_checking(), self._spotter.run(self._spotted))

    def confirm_wake(self, microphone: Microphone) -> None:
        """It never has doubts."""

    def speech_began(self, microphone: Microphone) -> None:
        self._send(VoiceStarted())

    def stop_listening(self, microphone: Microphone, words: str) -> None:
        if microphone is self._microphone:
            self._microphone, self._just_woke = None, False
            self._send(VoiceStopped())
            self._send(Transcript(words))  # only this stops every version's microphone

    async def play(self, line: Line, speech: AsyncIterator[Audio]) -> bool:
        if line.text:
            self._send(Synthesize(line.text))
        if not self.has_speaker:
            return True
        pacer = Pacer(LEAD_S, CHUNK_S)
        async with following(line, self._answers):
            self._send(audio_start(SPEAKER_RATE))
            try:
                async for audio in speech:
                    async for piece in pacer.pieces(audio.at_rate(SPEAKER_RATE)):
                        self._send(audio_chunk(piece.samples, SPEAKER_RATE))
            finally:
                self._send(AudioStop())
            self._played.clear()
            patience_s = WAIT_FOR_PLAYED_S if self._reports_played else PLAYER_DELAY_S
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(pacer.drained_at + patience_s):
                    await self._played.wait()
        if not self._played.is_set() and not await self._answers():
            raise SpeechFailed("the satellite stopped responding")
        return True

    def resume(self) -> None:
        """It never pauses."""

    def end_turn(self) -> None:
        if self._hub_detects and not self._microphone:
            self._send(Detect())

    def show_timer(self, change: TimerChange) -> None:
        match change.kind:
            case "started":
                self._send(TimerStarted(change.id, change.total_seconds, change.name))
            case "updated":
                self._send(TimerUpdated(change.id, change.is_active, change.seconds_left))
            case "cancelled":
                self._send(TimerCancelled(change.id))
            case "finished":
                self._send(TimerFinished(change.id))

    async def _read(self) -> NoReturn:
        while True:
            match event := await self._peer.receive(*_HEEDED):
                case AudioChunk():
                    self._on_audio(event)
                case RunPipeline():
                    self._on_pipeline(event)
                case Detection():
                    self._on_wake(spoken_wake_word(event.name))
                case AudioStart() if not self._hub_detects:
                    self._on_wake()
                case AudioStop() if self._microphone:
                    self._microphone.add(self._converter.flush())
                    self._microphone.finish()
                case Played():
                    self._reports_played = True
                    self._played.set()
                case Ping():
                    self._send(Pong(event.text))
                case Pong() | Info():
                    self._answers_pings |= isinstance(event, Pong)
                    self._answered.set()

    async def _keep_checking(self) -> NoReturn:
        self._send(Ping())
        while True:
            await asyncio.sleep(CHECK_EVERY_S)
            if not await self._answers():
                raise TimeoutError

    async def _answers(self) -> bool:
        """Every version answers `describe`, but a new one may stall 2 s on its wake service."""
        self._answered.clear()
        self._send(Ping() if self._answers_pings else Describe())
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(SILENT_LINK_S):
                return await self._answered.wait()
        return False

    def _on_audio(self, event: AudioChunk) -> None:
        self._just_woke = False
        if self._microphone:
            self._microphone.add(self._converter.convert(event))
        elif self._hub_detects:
            self._spotter.add(self._converter.convert(event))

    def _on_pipeline(self, event: RunPipeline) -> None:
        self.has_speaker = event.end_stage is PipelineStage.TTS
        self._hub_detects = event.start_stage is PipelineStage.WAKE
        if self._hub_detects:
            self._send(Detect())
        else:
            self._on_wake()

    def _on_wake(self, wake_word: str = "") -> None:
        if not self._just_woke:
            self._just_woke = True
            self._converter.flush()
            self._open(Microphone(Cause.WAKE_WORD, wake_word))

    def _spotted(self, microphone: Microphone) -> None:
        self._send(Detection(microphone.wake_word.replace(" ", "_")))
        self._open(microphone)

    def _open(self, microphone: Microphone) -> None:
        self._microphone = microphone
        self._send(Transcribe())
        self._begin_turn(microphone)


def spoken_wake_word(model_name: object) -> str:
    """Turn "ok_nabu_v0.1" into "okay nabu", as other satellites call it."""
    name = re.sub(r"_v\d.*", "", str(model_name or "")[:MAX_WAKE_WORD_LENGTH])
    return re.sub(r"^ok\b", "okay", words.plain(name.replace("_", " ")))
